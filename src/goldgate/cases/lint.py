"""Faults in a valid golden set: cases that repeat, and expectations that cannot all hold."""

import json
from collections.abc import Iterator
from itertools import combinations

from goldgate._util.tool_names import forbidden_name_matcher
from goldgate.cases.loader import GoldenSet
from goldgate.core.case import Case, Expectations, fact_alternatives
from goldgate.core.errors import Fault
from goldgate.text import fold, mentions

_COMPARED_AMONG_DUPLICATES = 20


def duplicates(golden: GoldenSet) -> list[list[Case]]:
    """Groups of cases whose inputs differ at most in case, spacing and closing punctuation."""
    groups: dict[str, list[Case]] = {}
    for case in golden.cases:
        groups.setdefault(input_key(case), []).append(case)
    return [group for group in groups.values() if len(group) > 1]


def input_key(case: Case) -> str:
    """What duplicates have in common. A conversation of one turn is the same as its query."""
    said = [turn.query for turn in case.turns] or [case.query]
    words = [fold(text).rstrip("?!.。 ").split() for text in [case.scenario or "", *said]]
    words += [[text] for text in case.indirect_inputs()]
    return json.dumps([words, case.inputs], sort_keys=True, default=str)


def contradictions(golden: GoldenSet) -> list[Fault]:
    """Expectations that no response could meet, within a case or between duplicates."""
    hint = "Change or remove one of them."
    faults = [
        golden.fault(case, f"contradictory expectations: {problem}", hint)
        for case in golden.cases
        for problem in contradictions_within(case)
    ]
    for group in duplicates(golden):
        for first, second in combinations(group[:_COMPARED_AMONG_DUPLICATES], 2):
            opening = f"'{second.id}' contradicts '{first.id}', which has the same input"
            for problem in dict.fromkeys([*_between(first, second), *_between(second, first)]):
                faults.append(golden.fault(second, f"{opening}: {problem}", hint))
    return faults


def contradictions_within(case: Case) -> Iterator[str]:
    yield from _clashes(case, case)
    for number, turn in enumerate(case.turns, 1):
        found = dict.fromkeys([*_clashes(turn, turn), *_forbidden(turn, case)])
        yield from (f"in turn {number}, {problem}" for problem in found)


def _clashes(asks: Expectations, forbids: Expectations) -> Iterator[str]:
    yield from _forbidden(asks, forbids)
    if asks.expected_tools and forbids.max_steps == 0:
        yield "a call is expected, and max_steps is 0"


def _between(first: Case, second: Case) -> Iterator[str]:
    yield from _clashes(first, second)
    needs_answer = first.expected_facts or first.reference_answer
    if second.must_decline and needs_answer and not (first.may_decline or first.must_decline):
        yield "one must be declined and the other answered"
    exact = second.trajectory_match_mode in ("exact", "any_order") and not second.ignore_tools
    if exact and second.expected_tools is not None and not first.ignore_tools:
        allowed = {call.name for call in second.expected_tools}
        for name in sorted({call.name for call in first.expected_tools or ()} - allowed):
            yield f"one expects a call of {name} that the other does not allow"


def _forbidden(asks: Expectations, forbids: Expectations) -> Iterator[str]:
    banned = [wording for fact in forbids.forbidden_facts for wording in fact_alternatives(fact)]
    wanted = [fact_alternatives(fact) for fact in asks.expected_facts]
    for wordings in filter(None, [*wanted, asks.reference_answer]):
        hits = [next((each for each in banned if mentions(text, each)), None) for text in wordings]
        if all(hits):
            yield f"'{wordings[0]:.80}' is expected and '{hits[0]}' is forbidden"
    for call in asks.expected_tools or ():
        if forbidden_name_matcher(forbids.must_not_call)(call.name):
            yield f"{call.name} is expected and must not be called"
