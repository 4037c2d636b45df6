import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate._util.json_values import as_text
from goldgate.tools import Invocation, PayloadCap, Retry, ToolResult, ToolSpec

BUSY, GOOD = ToolResult(None, "busy", True), ToolResult("fine")


def through(wrapper, *results, **marks):
    """The wrapper's result, how many attempts it made, and what it noted."""
    left, notes = list(results), []

    async def proceed(invocation):
        return left.pop(0)

    invocation = Invocation(ToolSpec("t", **marks), {}, note=lambda kind, why: notes.append(why))
    return asyncio.run(wrapper(invocation, proceed)), len(results) - len(left), notes


@pytest.mark.parametrize("mark", ["read_only", "idempotent"])
def test_a_safe_tool_is_retried_a_bounded_number_of_times(mark):
    assert through(Retry(delay=0), BUSY, GOOD, GOOD, **{mark: True})[:2] == (GOOD, 2)
    assert through(Retry(delay=0), BUSY, BUSY, BUSY, GOOD, **{mark: True})[:2] == (BUSY, 3)


def test_neither_a_write_nor_a_lasting_error_is_retried():
    note = "not tried again: neither read-only nor idempotent"
    assert through(Retry(delay=0), BUSY, GOOD) == (BUSY, 1, [note])
    assert through(Retry(delay=0), ToolResult(error="no"), GOOD, read_only=True)[1] == 1


@pytest.mark.parametrize("form", [list, json.dumps, lambda items: {"items": items, "tags": [1]}])
def test_the_cap_keeps_as_many_whole_items_as_fit_and_says_so(form):
    items = [{"sku": f"A-{n:03}"} for n in range(500)]
    result, _, notes = through(PayloadCap(300), ToolResult(form(items)))
    kept = len(result.content["items"])
    assert result.content["items"] == items[:kept]
    assert result.content["truncated"] == f"showing the first {kept} of 500 items"
    assert 300 - len('{"sku": "A-000"}, ') <= len(as_text(result.content)) <= 300
    assert "cut to 300" in notes[0]


def test_the_cap_cuts_text_and_errors():
    result, _, _ = through(PayloadCap(100), ToolResult(None, "x" * 5000, True))
    assert result.error.endswith("x [truncated from 5,000 characters]")
    assert (len(result.error), result.transient) == (100, True)


data = st.recursive(
    st.text(max_size=200) | st.integers() | st.none(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=9), inner),
    max_leaves=12,
)


@given(data, st.integers(100, 200))
def test_nothing_passes_the_cap_and_what_fits_is_untouched(content, cap):
    result, _, _ = through(PayloadCap(cap), ToolResult(content))
    assert len(as_text(result.content)) <= cap
    assert (result.content == content) == (len(as_text(content)) <= cap)
