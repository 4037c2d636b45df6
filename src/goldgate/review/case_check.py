"""Whether a run meets a case as it stands in the form, and how the page shows that."""

import threading
from collections.abc import Mapping
from dataclasses import replace

from goldgate._util.concurrency import run_on_shared_loop
from goldgate.cases.drafts import cases_without_expectations
from goldgate.cases.lint import contradictions_within
from goldgate.core.case import NEEDS_APPROVAL, Case, has_expectations
from goldgate.core.judge import JudgeContext
from goldgate.core.metrics import LISTING_MARK
from goldgate.core.results import Outcome
from goldgate.core.run import Run
from goldgate.core.score import Score, ScoreStatus, run_status
from goldgate.report.html.renderer import Json, as_text, blocks_json
from goldgate.report.html.run_details import run_blocks
from goldgate.report.prose import sentence, spoken
from goldgate.report.sections import STATUS_TONES, Tone
from goldgate.suite import Suite

# The user's checks need not be safe in threads, and a judge's client is bound to one loop.
_scoring = threading.Lock()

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
        with _scoring:
            scores = run_on_shared_loop(
                suite.scorer.score(case, replace(run, reward=None), context)
            )
    unjudged = {k: s for k, s in scores.items() if s.status == "error" and _NOT_ASKED in s.reason}
    needs_judge = any(score.decides for score in unjudged.values())
    scores = {name: score for name, score in scores.items() if name not in unjudged}
    outcome = Outcome(case.id, 0, run_status(scores) or "error", scores, run.error)
    for block in map(_plain, blocks_json(run_blocks(case, run, outcome))):
        if block["is"] != "problems":
            shown["details" if block.get("title") in _DETAILS else "blocks"].append(block)
    shown["blocks"].sort(key=lambda block: block.get("title") != "Answer")
    return shown | {
        "verdict": _verdict(run, scores, needs_judge),
        "needs_judge": needs_judge,
        "asked": None if run.turns else run.query,
        "failures": problems_of(scores, "fail"),
        "errors": [["Error:", run.error, "broken"]] if run.error else problems_of(scores, "error"),
    }


def _verdict(run: Run, scores: Mapping[str, Score], needs_judge: bool) -> tuple[str, Tone]:
    status = run_status(scores)
    if run.error:
        return "This run ended in an error, so it cannot be checked", "broken"
    if status == "fail":
        return "This run does not meet the expectations", "bad"
    if status == "error":
        return "Nothing fails, but not everything could be checked", "warn"
    if needs_judge:
        return "Only the judge can tell whether this run meets the expectations", "warn"
    if status is None:
        return "There is nothing to check this run against", "muted"
    return "This run meets the expectations", "good"


def problems_of(scores: Mapping[str, Score], status: ScoreStatus) -> list[list[str]]:
    """The deciding scores that have this status, as the report's `problems` block takes them."""
    return [
        [_check_name(name), as_text(score.reason), STATUS_TONES[status]]
        for name, score in scores.items()
        if score.decides and score.status == status
    ]


def _plain(block: Json) -> Json:
    if block["is"] != "panel":
        return block
    title = _PLAIN.get(block["title"], block["title"])
    return block | {"title": title, "blocks": list(map(_plain, block["blocks"]))}


def _check_name(name: str) -> str:
    name = name.partition(LISTING_MARK)[0]
    return f"{_PLAIN.get(name) or spoken(name).capitalize()}:"
