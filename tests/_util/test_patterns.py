import json
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

import goldgate
from goldgate._util import patterns
from goldgate._util.patterns import PatternTimeoutError, replace_pattern, search_pattern
from goldgate.core.errors import TargetError
from goldgate.core.tool_spec import ToolSpec
from goldgate.harness.validation import argument_problems

TEXT = "a" * 60 + "!"
ENDLESS = "(a|aa)+$"


@pytest.fixture(autouse=True)
def short_limit(monkeypatch):
    monkeypatch.setattr(patterns, "SEARCH_SECONDS", 0.1)


def graded(tmp_path, answer, **case):
    def target(query):
        return {"answer": answer, "tool_calls": [{"name": "find", "args": {"q": TEXT}}]}

    return goldgate.evaluate(target, [{"query": "q", **case}], folder=tmp_path)


def schema(**keywords):
    return {"checks": [{"json_schema": {"schema": keywords}}]}


@pytest.mark.parametrize(
    ("answer", "case"),
    [
        (TEXT, {"checks": [{"regex": ENDLESS}]}),
        (TEXT, {"checks": [{"regex": {"pattern": ENDLESS, "negate": True}}]}),
        (TEXT, {"expected_tools": [{"name": "find", "args": {"q": {"regex": ENDLESS}}}]}),
        (json.dumps(TEXT), schema(pattern=ENDLESS)),
        (json.dumps({TEXT: 1}), schema(patternProperties={ENDLESS: {"type": "string"}})),
        (
            json.dumps({TEXT: 1}),
            schema(additionalProperties=False, patternProperties={ENDLESS: {}}),
        ),
    ],
)
def test_a_pattern_that_never_ends_is_an_error_that_names_it(tmp_path, answer, case):
    result = graded(tmp_path, answer, **case)
    assert (result.verdict, ENDLESS in result.cases[0].error) == ("broken", True)


def test_a_nested_repeat_is_an_error_too(tmp_path):
    call = {"name": "find", "args": {"q": {"regex": "(a+)+$"}}}
    for case in ({"checks": [{"regex": "(a+)+$"}]}, {"expected_tools": [call]}):
        result = graded(tmp_path, TEXT, **case)
        assert (result.cases[0].status, "(a+)+$" in result.cases[0].error) == ("error", True)


@pytest.mark.parametrize("pattern", [ENDLESS, "a*" * 12 + "$x", "(?x)(a|aa) # why\n+$"])
def test_a_thread_is_held_to_the_limit_and_the_next_search_works(pattern):
    with ThreadPoolExecutor(4) as pool:
        with pytest.raises(PatternTimeoutError):
            pool.submit(search_pattern, pattern, TEXT).result()
        texts = [f"é\ud800\n{'ab' * n}" for n in range(1, 20)]
        masked = pool.map(partial(replace_pattern, "(ab)+", "<x>"), texts)
        assert set(masked) == {"é\ud800\n<x>"}


@pytest.mark.parametrize("others", ["additionalProperties", "unevaluatedProperties"])
def test_keys_by_pattern_are_still_validated(tmp_path, others):
    case = schema(patternProperties={"^n": {"type": "number"}}, **{others: False})
    answers = ['{"n1": 1}', '{"n1": "x"}', '{"other": 1}']
    statuses = [graded(tmp_path, answer, **case).cases[0].status for answer in answers]
    assert statuses == ["pass", "fail", "fail"]


def test_a_tool_schema_is_held_to_the_limit():
    parameters = {"properties": {"q": {"pattern": ENDLESS}}}
    with pytest.raises(TargetError, match=re.escape(ENDLESS)):
        argument_problems(ToolSpec("find", "", parameters), {"q": TEXT})


PIECES = ["a", "B", ".", r"\d", r"\w+", r"\b", "[a-c]*", "(a|1)", "^", "$", "(?=a)", "x{2}"]
PIECES += ["(a|x)+"]


@given(st.lists(st.sampled_from(PIECES), max_size=4).map("".join), st.text("aBx1 é", min_size=1))
def test_a_pattern_means_what_it_does_in_python(pattern, text):
    assert search_pattern(pattern, text) == bool(re.search(pattern, text))
