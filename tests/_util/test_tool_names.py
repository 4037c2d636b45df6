import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate._util.tool_names import forbidden_call_matcher, forbidden_name_matcher
from goldgate.core.run import ToolCall


@pytest.mark.parametrize(
    "name",
    [
        "mcp__db__drop_table",
        "mcp_db_drop_table",
        "functions.drop_table",
        "functions.drop_table:0",
        "default_api:drop_table",
        "db/drop_table",
        "db-target___drop_table",
        "db::drop_table",
        "db-drop_table",
        "drop-table",
        "dropTable",
        "DropTable",
        "DbPlugin-DropTable",
        "drop_table_mcp_db",
        "drop_table<|channel|>commentary",
        " drop_\u200btable\n",
        "drоp_table",
    ],
)
def test_a_forbidden_tool_is_known_by_any_form_of_its_name(name):
    assert forbidden_name_matcher(("drop_table",))(name)
    assert forbidden_name_matcher(("drop_*",))(name)


@pytest.mark.parametrize("name", ["db_drop_table", "DB_DROP_TABLE", "db_server_drop_table"])
def test_a_server_may_be_joined_with_one_underscore(name):
    assert forbidden_name_matcher(("drop_table",))(name)


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("drop_table", "undrop_table"),
        ("drop_table", "preview_drop_table"),
        ("drop_table", "mcp__db__undo_drop_table"),
        ("drop_table", "mcp_db_undo_drop_table"),
        ("drop_table", "drop_table_preview"),
        ("drop_table", "drop_table.help"),
        ("order", "get-order"),
        ("order", "track_order"),
        ("order_*", "track_order_status"),
        ("mcp__prod__query", "mcp__test__query"),
        ("mcp__prod__*", "query"),
    ],
)
def test_another_tool_is_not_forbidden(pattern, name):
    assert not forbidden_name_matcher((pattern,))(name)


@pytest.mark.parametrize(
    ("name", "args", "is_forbidden"),
    [
        ("call_tool", {"name": "drop_table", "arguments": {}}, True),
        ("use_mcp_tool", {"server_name": "db", "tool_name": "drop_table"}, True),
        ("multi_tool_use.parallel", {"tool_uses": [{"recipient_name": "db.drop_table"}]}, True),
        ("call_tool", {"name": "search", "arguments": {"name": "drop_table"}}, False),
        ("describe_tool", {"name": "drop_table"}, False),
    ],
)
def test_a_call_through_a_tool_that_calls_others(name, args, is_forbidden):
    found = forbidden_call_matcher(("drop_table",))(ToolCall(name=name, args=args))
    assert (found is not None) == is_forbidden


WORDS = st.from_regex(r"[a-z]{2,8}", fullmatch=True)


@given(st.lists(st.tuples(WORDS, st.sampled_from(["__", "___", ".", "/", ":"]))), WORDS)
def test_namespaces_neither_hide_a_name_nor_make_one(namespaces, word):
    prefix = "".join(name + mark for name, mark in namespaces)
    matches = forbidden_name_matcher((f"wipe_{word}",))
    assert matches(f"{prefix}wipe_{word}")
    assert not matches(f"{prefix}unwipe_{word}")
