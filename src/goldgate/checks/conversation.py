"""Scoring a scripted conversation turn by turn, under the names of the whole."""

from dataclasses import replace

from goldgate.checks.measures import MEASURES
from goldgate.core.case import Case
from goldgate.core.run import Run
from goldgate.core.score import HARD_RULES, Score

_SEVERITY = {"skip": 0, "pass": 1, "error": 2, "fail": 3}


def turn_as_case(case: Case, index: int) -> Case:
    """Leave to decline spans all turns, while a required decline is the last turn's."""
    turn = case.for_turn(index)
    is_last = index == len(case.turns) - 1
    turn.may_decline = turn.may_decline or case.may_decline or (case.must_decline and is_last)
    return turn


def score_without_turns(scores: dict[str, Score], case: Case, turns: int) -> dict[str, Score]:
    """Missing turns may hold what was expected, but cannot undo what was forbidden."""
    reason = f"the case has {len(case.turns)} turns and the run has {turns}"
    kept = {name: score for name, score in scores.items() if name in HARD_RULES}
    return kept | {"turns": Score("error", reason=reason)}


def merge_turn(scores: dict[str, Score], turn: dict[str, Score], number: int, whole: Run) -> None:
    """The worst status stands, with the reasons of every turn that had it."""
    for name, score in turn.items():
        if score.reason:
            score = replace(score, reason=f"turn {number}: {score.reason}")
        if name in MEASURES and score.value is not None:
            # The turn is held to its limit, while the metric stays that of whole runs.
            total = MEASURES[name].read(whole)
            score = score if total is None else replace(score, value=total)
        earlier = scores.get(name)
        if earlier is None or _rank(score) > _rank(earlier):
            scores[name] = score
        elif _rank(score) == _rank(earlier) and score.status in ("fail", "error"):
            scores[name] = replace(earlier, reason=f"{earlier.reason}; {score.reason}")


def _rank(score: Score) -> tuple[bool, int]:
    return score.decides and score.status != "skip", _SEVERITY[score.status]
