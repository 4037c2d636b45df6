import asyncio
import datetime
import enum
import sqlite3
import sys
from functools import partial
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from goldgate.core.errors import InputError
from goldgate.tools import ToolError, ToolResult, TransientToolError, tool
from goldgate.tools.functions import FunctionTool, read_docstring
from goldgate.tools.local import as_toolset


def use(tools, *calls):
    """The specs, the results of the calls, and the final state."""

    async def main():
        executor = await as_toolset(tools).open({})
        try:
            results = [await executor.call(name, args) for name, args in calls]
            return executor.specs, results, await executor.state()
        finally:
            await executor.aclose()

    return asyncio.run(main())


class Colour(enum.Enum):
    RED = "red"


class Line(BaseModel):
    sku: str


def test_the_schema_comes_from_the_signature_and_the_docstring():
    def find(
        schema: "str",
        limit: Annotated[int, Field(ge=1, description="At most.")] = 5,
        order: Literal["name", "price"] = "name",
        **ignored,
    ):
        """Find products.

        Args:
            schema: Where to look.
            limit: Replaced by the annotation's.
        """

    spec = FunctionTool(find).spec
    assert (spec.name, spec.description, spec.read_only) == ("find", "Find products.", False)
    assert spec.parameters == {
        "type": "object",
        "additionalProperties": False,
        "required": ["schema"],
        "properties": {
            "schema": {"type": "string", "description": "Where to look."},
            "limit": {"type": "integer", "minimum": 1, "default": 5, "description": "At most."},
            "order": {"type": "string", "enum": ["name", "price"], "default": "name"},
        },
    }


@pytest.mark.parametrize(
    "docstring",
    [
        "Find.\n\nArgs:\n    a (dict[str, int]): One: and\n        more.\n    b: Two.\n\nBe brief.",
        "Find.\n\nParameters\n----------\n"
        "a : int\n    One: and\n    more.\nb\n    Two.\n\nBe brief.",
        "Find.\n\n:param int a: One: and\n    more.\n:param b: Two.\n:type b: str\nBe brief.",
    ],
)
def test_docstring_styles(docstring):
    assert read_docstring(docstring) == ("Find.\n\nBe brief.", {"a": "One: and more.", "b": "Two."})


def test_arguments_arrive_as_their_types_and_results_leave_as_json():
    async def book(day: datetime.date, /, colour: Colour, lines: list[Line], n: int = Field(2)):
        return {"next": day + datetime.timedelta(1), "of": (colour, lines[0], n, float("nan"))}

    args = {"day": "2026-01-31", "colour": "red", "lines": [{"sku": "A"}]}
    _, (good, bad), _ = use([book], ("book", args), ("book", args | {"day": "soon"}))
    assert good.content == {"next": "2026-02-01", "of": ["red", {"sku": "A"}, 2, None]}
    assert bad.error.startswith("day: ")


def test_marking_makes_a_copy_and_a_partials_arguments_are_hidden():
    @tool(read_only=True)
    def lookup(database: dict, key: str, secret: str) -> str:
        """Look up."""
        return database[key] + secret

    renamed = tool(partial(lookup, {"a": "1"}, secret="2"), name="get", description="Get.")
    (first, second), (result,), _ = use([lookup, renamed], ("get", {"key": "a"}))
    assert (first.name, first.description, first.read_only) == ("lookup", "Look up.", True)
    assert (second.name, second.description, second.read_only) == ("get", "Get.", True)
    assert (list(second.parameters["properties"]), result.content) == (["key"], "12")


@pytest.mark.parametrize(
    ("error", "result"),
    [
        (ToolError("too many"), ToolResult(None, "too many", False)),
        (TransientToolError("busy"), ToolResult(None, "busy", True)),
        (ConnectionResetError("reset"), ToolResult(None, "ConnectionResetError: reset", True)),
        (KeyError("a"), ToolResult(None, "KeyError: 'a'", False)),
        (SystemExit(3), ToolResult(None, "SystemExit: 3", False)),
    ],
)
def test_what_a_tool_raises_is_its_result(error, result):
    def fail():
        raise error

    assert use([fail], ("fail", {}))[1] == [result]


def test_an_objects_methods_state_and_close_all_run_on_the_thread_that_made_it():
    closed = []

    class Ledger:
        def __init__(self):
            self.database = sqlite3.connect(":memory:")
            self.database.row_factory = sqlite3.Row
            self.database.execute("create table t (n)")

        @tool
        def add(self, n: int):
            self.database.execute("insert into t values (?)", [n])

        def helper(self):
            sys.exit("not a tool")

        @property
        def state(self):
            return self.database.execute("select n from t").fetchall()

        def close(self):
            closed.append(self.database.close())

    specs, results, state = use(Ledger, ("add", {"n": 1}), ("add", {"n": 2}))
    assert ([spec.name for spec in specs], results) == (["add"], [ToolResult()] * 2)
    assert (state, closed) == ([{"n": 1}, {"n": 2}], [None])


def test_a_factory_may_be_async_and_give_closures():
    async def make():
        seen = []

        def note(text: str) -> int:
            seen.append(text)
            return len(seen)

        return [note]

    assert [use(make, ("note", {"text": "a"}))[1][0].content for _ in range(2)] == [1, 1]


def opaque(connection: sqlite3.Connection): ...
def unresolved(item: "Missing"): ...  # noqa: F821
def plain(text: str): ...


@pytest.mark.parametrize(
    ("tools", "message"),
    [
        ([opaque], "the tool opaque has no schema"),
        ([unresolved], "Missing"),
        ([lambda: 1], "cannot be a tool's name"),
        ([plain, plain], "two tools are named plain"),
        (["plain"], "a tool is of type str"),
        (tool(plain), "Put it in a list"),
        (plain, "the factory of tools cannot be called"),
        (lambda: object(), "has no tools"),
    ],
)
def test_what_cannot_be_a_tool_is_refused(tools, message):
    with pytest.raises(InputError, match=message):
        use(tools)
