"""Whether a run meets a case as it stands in the form, and how the page shows that."""

from dataclasses import replace
from typing import Any

from goldgate._util.concurrency import run_sync
from goldgate.cases import GoldenSet
from goldgate.cases.defaults import with_defaults
from goldgate.cases.drafts import cases_without_expectations
from goldgate.cases.lint import contradictions_within
from goldgate.cases.loader import FROM_RUN
from goldgate.core.case import NEEDS_APPROVAL, Case, has_expectations
from goldgate.core.judge import JudgeContext
from goldgate.core.metrics import LISTING_MARK
from goldgate.core.results import Outcome
from goldgate.core.run import Run
from goldgate.core.score import Score, run_status
from goldgate.report.html.renderer import Json, blocks_json
from goldgate.report.html.run_details import run_blocks
from goldgate.report.prose import sentence, spoken
from goldgate.report.sections import Paragraph
from goldgate.suite import Suite

_NOT_ASKED = "the judge has not been asked"
_DETAILS = ("Context growth", "Expected", "Guards and events", "Scores", "About this run")
# The report's words are for developers.
_PLAIN = {
    "Trajectory": "Tool calls",
    "Trajectory of all turns": "Tool calls of all turns",
    "answer_correctness": "Answer",
    "forbidden_facts": "Must not say",
    "tool_selection": "Tool calls",
    "argument_correctness": "Details of a call",
    "must_not_call_ok": "Must not call",
    "termination_match": "Ending",
}


def obstacles(suite: Suite, case: Case) -> list[str]:
    """Why the case could not gate anything, in which case it must not be approved."""
    found = [*suite.scorer.problems(case), *contradictions_within(case)]
    if not (case.query.strip() or case.inputs or case.turns or case.scenario):
        found.append("the case has no question")
    approved = replace(case, tags=tuple(tag for tag in case.tags if tag != NEEDS_APPROVAL))
    if cases_without_expectations([approved], suite.settings.defaults) or not (
        has_expectations(case) or suite.has_checks
    ):
        found.append("nothing is expected yet. Fill in what a good answer must say or do")
    return [sentence(each) for each in found]


def check_run(suite: Suite, case: Case, run: Run | None, *, ask_judge: bool = False) -> Json:
    """A judge that costs money or time is asked only on request, and never as the person types."""
    shown: Json = {"obstacles": obstacles(suite, case), "blocks": [], "details": []}
    if run is None:
        return shown
    scores: dict[str, Score] = {}
    if not run.error:
        is_free = ask_judge or suite.settings.judge in (None, "rules")
        scrub = suite.redactor.text if suite.redactor else None
        context = JudgeContext(None if is_free else _NOT_ASKED, scrub)
        # A recorded reward would decide in place of the expectations.
        scores = run_sync(suite.scorer.score(case, replace(run, reward=None), context))
    unjudged = [name for name, score in scores.items() if _NOT_ASKED in score.reason and score.status == "error"]
    needs_judge = any(scores[name].decides for name in unjudged)
    scores = {name: score for name, score in scores.items() if name not in unjudged}
    status = run_status(scores)
    outcome = Outcome(case.id, 0, status or "error", scores, run.error)
    for block in blocks_json(run_blocks(case, run, outcome)):
        shown["details" if block.get("title") in _DETAILS else "blocks"].append(_plain(block))
    if run.error or status == "error":
        verdict = "This run could not be checked", "broken"
    elif status == "fail":
        verdict = "This run does not meet the expectations", "bad"
    elif needs_judge:
        verdict = "Only the judge can tell whether this run meets the expectations", "warn"
    elif status is None or shown["obstacles"]:
        verdict = "There is nothing to check this run against yet", "muted"
    else:
        verdict = "This run meets the expectations", "good"
    asked = None if run.turns else run.query
    return shown | {"verdict": verdict, "needs_judge": needs_judge, "asked": asked}


def _plain(block: Json) -> Json:
    if block["is"] == "panel":
        title = _PLAIN.get(block["title"], block["title"])
        return block | {"title": title, "blocks": list(map(_plain, block["blocks"]))}
    if block["is"] == "problems":
        return block | {"problems": [[_check_name(name), *rest] for name, *rest in block["problems"]]}
    return block


def _check_name(name: str) -> str:
    plain = _PLAIN.get(name.partition(LISTING_MARK)[0]) or spoken(name).capitalize()
    return f"{plain}:"
