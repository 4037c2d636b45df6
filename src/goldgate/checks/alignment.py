"""Expected calls beside actual ones, by the rules that score them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from goldgate.checks.matching import BipartiteMatching, Fits, matches_trajectory
from goldgate.checks.tools import call_matcher, compared_calls, same_name
from goldgate.checks.values import find_field_mismatch
from goldgate.core.case import Case, ExpectedCall
from goldgate.core.run import Run, ToolCall
from goldgate.core.tool_names import name_matcher

Mark = Literal[
    "matched",
    "out_of_order",
    "wrong_arguments",
    "missing",
    "unexpected",
    "allowed",
    "ignored",
    "unchecked",
    "forbidden",
    "blocked",
    "invalid",
]


@dataclass(slots=True)
class AlignedCall:
    """A call with the expectation that it answers, or either alone."""

    mark: Mark
    call: ToolCall | None = None
    wanted: ExpectedCall | None = None
    position: int | None = None
    """The place of `wanted` among the expected calls, from 0."""
    difference: str | None = None


def align(case: Case, run: Run) -> list[AlignedCall]:
    """The calls in the order made, with each missing one where it was due."""
    expected, calls = compared_calls(case, run)
    fits = call_matcher(case)
    answered = _in_order(expected, calls, fits) or _in_any_order(expected, calls, fits)
    positions = {id(calls[index]): position for position, index in answered.items()}
    counted = set(map(id, calls))
    forbidden = name_matcher(case.must_not_call)
    rows = []
    for call in run.tool_calls or ():
        row = AlignedCall(_unpaired_mark(case, call, id(call) in counted), call)
        if (position := positions.get(id(call))) is not None:
            row = _paired(case, call, expected[position], position, fits)
        if case.must_not_call and call.status == "executed" and forbidden(call.name):
            row.mark = "forbidden"
        rows.append(row)
    if case.trajectory_match_mode in ("exact", "in_order_subset"):
        made = [(expected[position], calls[index]) for position, index in sorted(answered.items())]
        for test in (same_name, fits):
            met = [wanted for wanted, call in made if test(wanted, call)]
            if not matches_trajectory(met, calls, "in_order_subset", test):
                _mark_disorder(rows)
    _insert_missing(rows, expected)
    return rows


def _in_order(
    expected: Sequence[ExpectedCall], calls: Sequence[ToolCall], fits: Fits
) -> dict[int, int] | None:
    waiting = enumerate(calls)
    answered = {}
    for position, wanted in enumerate(expected):
        index = next((index for index, call in waiting if fits(wanted, call)), None)
        if index is None:
            return None
        answered[position] = index
    return answered


def _in_any_order(
    expected: Sequence[ExpectedCall], calls: Sequence[ToolCall], fits: Fits
) -> dict[int, int]:
    """As many as fit whole, and then the rest by name."""
    # Copies, since one object may be listed twice.
    wanted = [ExpectedCall(each.name, each.args) for each in expected]
    positions = {id(each): position for position, each in enumerate(wanted)}
    pairing = BipartiteMatching(calls, fits)
    left = [each for each in wanted if not pairing.add(each)]
    answered = {positions[id(each)]: index for index, each in pairing.paired().items()}
    for each in left:
        taken = set(answered.values())
        for index, call in enumerate(calls):
            if index not in taken and same_name(each, call):
                answered[positions[id(each)]] = index
                break
    return answered


def _paired(
    case: Case, call: ToolCall, wanted: ExpectedCall, position: int, fits: Fits
) -> AlignedCall:
    if fits(wanted, call):
        return AlignedCall("matched", call, wanted, position)
    if call.args is None:
        return AlignedCall("unchecked", call, wanted, position, "its arguments were not recorded")
    difference = find_field_mismatch(wanted.args or {}, call.args, case.args_match == "exact")
    return AlignedCall("wrong_arguments", call, wanted, position, str(difference))


def _unpaired_mark(case: Case, call: ToolCall, counted: bool) -> Mark:
    if call.status != "executed":
        return call.status
    if case.expected_tools is None:
        return "unchecked"
    if not counted:
        return "ignored"
    is_subset = case.expected_tools and case.trajectory_match_mode.endswith("subset")
    return "allowed" if is_subset else "unexpected"


def _mark_disorder(rows: list[AlignedCall]) -> None:
    latest = -1
    for row in rows:
        if row.position is not None:
            if row.position < latest and row.mark == "matched":
                row.mark = "out_of_order"
            latest = max(latest, row.position)


def _insert_missing(rows: list[AlignedCall], expected: Sequence[ExpectedCall]) -> None:
    at = 0
    for position, wanted in enumerate(expected):
        found = next((index for index, row in enumerate(rows) if row.position == position), None)
        if found is None:
            rows.insert(found := at, AlignedCall("missing", None, wanted, position))
        at = found + 1
