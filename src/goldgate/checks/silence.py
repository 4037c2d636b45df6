"""A run that said and did nothing breaks no rule, which is no proof that it works."""

from goldgate.checks.answers import all_said
from goldgate.checks.measures import MEASURES
from goldgate.checks.scores import NOTHING_FOUND
from goldgate.core.metrics import LISTING_MARK
from goldgate.core.run import Run
from goldgate.core.score import HARD_RULES, Score, run_status

_SILENT = Score(
    "error", reason="the run said and did nothing, so no prohibition was put to the test"
)
_MET_BY_SILENCE = frozenset([*HARD_RULES, *MEASURES, "tool_selection", "max_steps"])


def flag_empty_run(scores: dict[str, Score], run: Run) -> None:
    """Turn a blank run's passes into errors, unless one of them asked something of it."""
    if run.answer is None or run.answer.strip() or run.tool_calls or run.declined:
        return
    if "".join(all_said(run)).strip() or run_status(scores) != "pass":
        return
    passed = [name for name, score in scores.items() if score.decides and score.status == "pass"]
    if all(
        scores[name] is NOTHING_FOUND
        or scores[name].direction == "lower"
        or name.partition(LISTING_MARK)[0] in _MET_BY_SILENCE
        for name in passed
    ):
        scores.update(dict.fromkeys(passed, _SILENT))
