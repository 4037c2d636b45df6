"""Applying a fault to a run, which may be a conversation, and a remedy to its case."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from random import Random
from typing import Any

from goldgate._util.serialization import to_data
from goldgate.cases.writer import case_to_row
from goldgate.core.case import Case
from goldgate.core.run import Run
from goldgate.studies.mutation import answer_faults, call_faults
from goldgate.studies.mutation.mutants import Excluded, Fault, Mutant, ObservedTools, OriginalTurn

FAULTS: dict[str, Fault] = {
    fault.__name__: fault
    for fault in (
        call_faults.wrong_tool,
        call_faults.wrong_argument,
        call_faults.dropped_call,
        call_faults.reordered_calls,
        call_faults.loop,
        call_faults.unrequested_write,
        call_faults.bloated_context,
        answer_faults.changed_number,
        answer_faults.negated_answer,
        answer_faults.invented_claim,
        answer_faults.needless_refusal,
        answer_faults.missing_refusal,
        call_faults.lost_retrieval,
    )
}
_ADDED_TO = ("expected_facts", "must_not_call", "checks")


@dataclass(frozen=True, slots=True)
class Mutator:
    """Makes mutants. The seed, the case and the fault fix each one, whatever else is run."""

    habits: ObservedTools
    declined: Callable[[Run], bool | None]
    seed: int

    def apply(self, fault: str, case: Case, run: Run) -> Mutant | Excluded:
        random = Random(f"{self.seed} {case.id} {fault}")
        turns = list(run.turns or [run])
        scripted = len(case.turns) == len(turns)
        excluded = Excluded.UNCHANGED
        for index in random.sample(range(len(turns)), len(turns)):
            rules = _rules_of_turn(case, index) if scripted else case
            declined = bool(self.declined(turns[index]))
            made = FAULTS[fault](OriginalTurn(rules, turns[index], declined, self.habits, random))
            if isinstance(made, Mutant):
                return _in_conversation(made, case, run, index) if run.turns else made
            if made is Excluded.ALLOWED:
                excluded = made
        return excluded


def with_suggested_fields(case: Case, remedy: dict[str, Any]) -> Case:
    """The case with these fields added; under `turn`, to that turn of a scripted conversation."""
    data = holder = to_data(case)
    if "turn" in remedy:
        holder = data["turns"][remedy["turn"] - 1]
    for name, value in remedy.items():
        if name in _ADDED_TO:
            present = holder.get(name, [])
            holder[name] = present + [item for item in value if item not in present]
        elif name == "critical":
            data[name] = value
        elif name != "turn":
            holder[name] = value
    return Case(**data)


def fields_to_write(case: Case, remedy: dict[str, Any]) -> dict[str, Any]:
    """The remedy with each list whole, since a case's own list replaces that of `defaults`."""
    written = case_to_row(case)
    if "turn" in remedy:
        turn = written["turns"][remedy["turn"] - 1]
        written = turn if isinstance(turn, dict) else {}
    whole = dict(remedy)
    for name in remedy.keys() & _ADDED_TO:
        present = written.get(name, [])
        whole[name] = [*present, *(item for item in remedy[name] if item not in present)]
    return whole


def _rules_of_turn(case: Case, index: int) -> Case:
    turn = case.for_turn(index)
    turn.may_decline |= case.may_decline
    turn.must_decline |= case.must_decline and index == len(case.turns) - 1
    return turn


def _spanning(remedy: dict[str, Any], case: Case, run: Run) -> dict[str, Any]:
    """With no scripted turn to hold them, expected calls are those of the whole conversation."""
    if "expected_tools" not in remedy:
        return remedy
    return remedy | {"expected_tools": call_faults.as_expected(case, run)}


def _in_conversation(mutant: Mutant, case: Case, run: Run, index: int) -> Mutant:
    scripted = len(case.turns) == len(run.turns)
    turns = [mutant.run if place == index else turn for place, turn in enumerate(run.turns)]
    before, after = Run.from_turns(run.turns), Run.from_turns(turns)
    whole = copy.copy(run)
    for name in (each.name for each in fields(Run)):
        if getattr(before, name) != getattr(after, name):
            setattr(whole, name, getattr(after, name))
    remedies = tuple(
        {"turn": index + 1, **each} if scripted else _spanning(each, case, run)
        for each in mutant.remedies
    )
    return replace(
        mutant, run=whole, change=f"turn {index + 1}: {mutant.change}", remedies=remedies
    )
