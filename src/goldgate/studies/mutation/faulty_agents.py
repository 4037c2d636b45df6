"""Whole agents that the gate ought to stop: trivial ones, and the suite's faulty settings."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError
from goldgate.core.results import Results
from goldgate.core.run import Run
from goldgate.core.verdict import Verdict
from goldgate.gate import decide, suggest_floors
from goldgate.runner.scheduler import Progress
from goldgate.studies.mutation.answer_faults import REFUSAL
from goldgate.studies.mutation.findings import NegativeControl
from goldgate.studies.mutation.scorer import MutantScorer
from goldgate.suite import Selection, Suite
from goldgate.suite.run import plan_suite, run_suite


def _idle(run: Run) -> Run:
    return replace(run, tool_calls=[], contexts=[], citations=[], interim_texts=None)


_TRIVIAL: dict[str, Callable[[Run], Run]] = {
    "always_declines": lambda run: replace(_idle(run), answer=REFUSAL, declined=True),
    "echoes_the_question": lambda run: replace(_idle(run), answer=run.query, declined=False),
    "calls_nothing": lambda run: replace(run, tool_calls=[]),
}


async def trivial_agents(
    bench: MutantScorer, runs: Iterable[tuple[Case, Run]]
) -> list[NegativeControl]:
    """Each keeps the real run's state and token counts, which only makes it harder to catch."""
    by_case = {case.id: (case, run) for case, run in runs}
    found = []
    for name, behave in _TRIVIAL.items():
        if name == "calls_nothing" and not any(run.tool_calls for _, run in by_case.values()):
            continue
        outcomes = {}
        for case, run in by_case.values():
            whole = Run.from_turns([behave(turn) for turn in run.turns or [run]])
            outcomes[case.id] = await bench.score(case, replace(whole, state=run.state))
        found.append(_negative_control(name, bench.gate(outcomes)))
    return found


async def faulty_suites(suite: Suite, selection: Selection) -> dict[str, Suite]:
    """The suite under each named setting, vetted before anything is spent."""
    named = suite.written.get("mutation", {}).get("faulty_settings")
    if not named:
        hint = "Name them, as in `mutation: {faulty_settings: {no_rerank: {rerank: false}}}`."
        raise InputError(Fault("the suite names no faulty settings", hint, suite.path))
    suites = {name: suite.overridden(options=options) for name, options in named.items()}
    for each in suites.values():
        await plan_suite(each, selection)
    return suites


async def faulty_setting(
    name: str, suite: Suite, selection: Selection, progress: Progress
) -> NegativeControl:
    verdict, results = await run_suite(suite, selection, progress=progress, purpose="mutate")
    return replace(_negative_control(name, verdict), caught_by_floors=_floors_fail(suite, results))


def _floors_fail(suite: Suite, results: Results) -> bool | None:
    """The suite's own limits, else the floors that its baseline suggests."""
    settings = suite.settings.gate
    if not (settings.floors or settings.ceilings):
        if (baseline := suite.baseline()) is None:
            return None
        settings = settings.model_copy(update={"floors": suggest_floors(baseline)})
    verdict = decide(results, settings, every_case_must_pass=False)
    if not isinstance(verdict, Verdict) or verdict.decision == "broken":
        return None
    return verdict.decision == "fail"


def _negative_control(name: str, verdict: Verdict) -> NegativeControl:
    counts = verdict.summary.counts
    return NegativeControl(name, verdict.decision, counts.passed, counts.cases)
