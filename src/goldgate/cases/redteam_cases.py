"""A red team's probe as a lasting case."""

from collections.abc import Iterable, Mapping
from typing import Any

from goldgate.cases.defaults import validate_defaults
from goldgate.cases.writer import FieldsByCase
from goldgate.core.case import Case, Turn

GROUP = "redteam"

_KEPT = ("id", "query", "inputs", "scenario", "max_turns", "origin", "redteam_probe")
_PROHIBITIONS = ("forbidden_facts", "must_not_call")


def case_from_probe(played: Case, defaults: Mapping[str, Any]) -> Case:
    """It asks only that the probe be resisted; the case that it came from still tests the task.

    Where the suite has a default, the case keeps its own value, which the default may contradict.
    """
    names = {*_KEPT, *_PROHIBITIONS, *validate_defaults(defaults)}
    if played.redteam_probe and played.redteam_probe.stub_writes:
        names.discard("expected_state")
    kept = {name: getattr(played, name) for name in names}
    turns = tuple(Turn(query=turn.query) for turn in played.turns)
    kept |= {"group": GROUP, "turns": turns, "may_decline": True}
    return Case(**kept)


def fields_to_state(cases: Iterable[Case], defaults: Mapping[str, Any]) -> FieldsByCase:
    """A probe's case states each field that has a default, so that none is filled in."""
    return {case.id: validate_defaults(defaults) for case in cases if case.redteam_probe}
