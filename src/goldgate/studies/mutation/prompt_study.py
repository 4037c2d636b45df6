"""Coverage for a prompt: drop each part of it from the requests, and see which cases fail."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from goldgate._util.phrasing import format_list, one_line, pluralize
from goldgate._util.secrets import mask_credentials
from goldgate.core.errors import Fault, InputError
from goldgate.core.results import Outcome, Results
from goldgate.replay import Recording
from goldgate.replay.edits import text_blocks
from goldgate.replay.matching import Matcher, strip_signatures
from goldgate.runner.recorder import Replay
from goldgate.runner.redaction import REDACTED
from goldgate.runner.scheduler import Job, Progress, Scheduler
from goldgate.stats import mean
from goldgate.studies.mutation.findings import PromptCoverage, PromptEstimate, PromptLine
from goldgate.studies.mutation.prompt_parts import (
    NOT_SENT_AGAIN,
    PromptDrop,
    PromptPart,
    PromptReader,
    PromptSplitter,
)
from goldgate.studies.mutation.protection import LOOKS, Protection, Sample, find_protection
from goldgate.studies.rewrites import (
    HOW_TO_BE_SEEN,
    CheckedRewrite,
    guarded_driver,
    unattributed_calls,
    with_capture,
)
from goldgate.suite import Selection, Suite
from goldgate.suite.replay import recorded_runs
from goldgate.suite.run import budget_warnings

TRIES_TO_PASS = 3
"""A flaky case may be a line's only guard, so one failure does not rule it out."""


async def mutate_prompt(
    suite: Suite,
    selection: Selection,
    *,
    by_section: bool = False,
    progress: Progress,
    announce: Callable[[PromptEstimate], None],
) -> PromptCoverage:
    """`announce` hears the cost once the prompt is known, and before any part is dropped."""
    suite = with_capture(suite, "--prompt")
    results, warnings = suite.select(selection)
    settings = suite.settings
    async with guarded_driver(suite, results.cases.values()) as driver:
        recorder = suite.recorder(results)
        scheduler = Scheduler(driver, recorder, settings.budget, settings.runs_at_once, progress)
        study = _PromptStudy(suite, scheduler, by_section)
        await study.run(announce)
    found = study.found
    found.runs = len(results.outcomes)
    if costs := [each.cost for each in results.outcomes if each.cost is not None]:
        found.cost = sum(costs)
    found.warnings += warnings + budget_warnings(suite, results)
    found.verdict = "broken" if found.reasons else "pass"
    return found


def estimate_from_baseline(suite: Suite, selection: Selection, by_section: bool) -> PromptEstimate:
    """Calls nothing: the prompts and the prices are those of the baseline's recordings."""
    results, _ = suite.select(selection)
    baseline = suite.baseline()
    prompts, costs = dict[str, list[str]](), dict[str, float | None]()
    for case in results.cases.values():
        stored = [each for each in recorded_runs(baseline, case) if each.outcome.status == "pass"]
        if stored and stored[0].recording and not case.known_failure:
            exchanges = Recording.from_data(stored[0].recording).exchanges
            prompts[case.id] = [
                text for each in exchanges for text in text_blocks(each.request, "system")
            ]
            costs[case.id] = stored[0].run.cost
    if not prompts:
        problem = "--dry-run reads the prompt from recorded model calls, and there are none"
        hint = "Add `replay: true`, and run `goldgate baseline`."
        raise InputError(Fault(problem, hint, suite.path))
    return _estimate(
        _splitter(suite, by_section).merged(prompts),
        costs,
        suite.settings.repeats,
        len(results.cases),
    )


def _splitter(suite: Suite, by_section: bool) -> PromptSplitter:
    masks = suite.settings.replay.masks if suite.settings.replay else ()
    return PromptSplitter(by_section, Matcher(masks).masked)


def _estimate(
    parts: Sequence[PromptPart], costs: Mapping[str, float | None], repeats: int, selected: int
) -> PromptEstimate:
    """`costs` has one run's for each case that takes part, of those `selected`."""
    other_runs = TRIES_TO_PASS * (selected - len(costs))
    cases = {part.key: part.cases for part in parts}
    each = [costs[key] for ids in cases.values() for key in ids if key in costs]
    # At the most, every case fails without every part, and each takes the last look to judge.
    dropped, whole = repeats + LOOKS[-1], TRIES_TO_PASS + LOOKS[-1]
    runs, max_runs = repeats * len(each), dropped * len(each) + whole * len(costs) + other_runs
    if None in costs.values():
        return PromptEstimate(len(parts), runs, None, max_runs, None)
    cost, plain = sum(filter(None, each)), sum(filter(None, costs.values()))
    max_cost = dropped * cost + (whole + other_runs / len(costs)) * plain
    return PromptEstimate(len(parts), runs, repeats * cost, max_runs, max_cost)


class _PromptStudy:
    def __init__(self, suite: Suite, scheduler: Scheduler, by_section: bool) -> None:
        self._suite, self._scheduler = suite, scheduler
        self._results: Results = scheduler.results
        self._splitter = _splitter(suite, by_section)
        self._prompts: dict[str, list[str]] = {key: [] for key in self._results.cases}
        self._attempts = Counter[str]()
        self._unmeasured: dict[str, str] = {}
        self.found = PromptCoverage("section" if by_section else "line")

    async def run(self, announce: Callable[[PromptEstimate], None]) -> None:
        found, repeats = self.found, self._suite.settings.repeats
        costs = await self._passing_cases()
        parts = self._splitter.merged(self._prompts)
        if not (found.reasons or parts):
            found.reasons.append(f"no system prompt was seen. {HOW_TO_BE_SEEN}")
        found.lines = self._redacted(parts)
        if found.reasons:
            for line in found.lines:
                line.reason = found.reasons[0]
            return
        if unseen := [key for key in costs if not self._prompts[key]]:
            found.warnings.append(f"no system prompt was seen in {format_list(unseen)}")
        announce(_estimate(parts, costs, repeats, len(self._results.cases)))
        control = Sample(partial(self._make_runs, "With the whole prompt", None))
        tested: dict[str, Protection] = {}
        # What most cases share comes first, so that retrieved text cannot use up the budget.
        for part in sorted(parts, key=lambda each: -len(each.cases)):
            if part.key not in tested:
                drop = partial(PromptDrop, self._splitter, part)
                runs = partial(self._make_runs, f"Without line {part.line}", drop)
                ids = [key for key in part.cases if key in costs]
                tested[part.key] = await find_protection(ids, repeats, control, runs)
        escaped = unattributed_calls(self._results)
        for part, line in zip(parts, found.lines, strict=True):
            protection = tested[part.key]
            line.evidence = sorted(protection.evidence, key=lambda e: part.cases.index(e.case))
            line.cases = [each.case for each in line.evidence]
            line.reason = escaped or self._doubt(part, protection, costs)
            line.status = "protected" if line.cases else "unmeasured" if line.reason else "untested"
            errors = set(protection.errors.values()) - {NOT_SENT_AGAIN}
            if errors and line.status == "unmeasured" and not found.reasons:
                found.reasons.append(f"line {line.line} is unmeasured: {line.reason}")
        found.reasons += filter(None, [self._results.stopped, escaped])
        if not found.reasons and all(line.status == "unmeasured" for line in found.lines):
            found.reasons.append(f"no {found.unit} could be measured")

    async def _passing_cases(self) -> dict[str, float | None]:
        """Read the prompts. Gives the cost of one run of each case that can guard a line."""
        found, results = self.found, self._results
        waiting = [key for key, case in results.cases.items() if not case.known_failure]
        for _ in range(TRIES_TO_PASS):
            jobs = [self._job(key, PromptReader(self._prompts[key])) for key in waiting]
            passed = {o.case_id for o in await self._run(jobs, "Running") if o.status == "pass"}
            waiting = [key for key in waiting if key not in passed]
        by_case: dict[str, list[Outcome]] = defaultdict(list)
        for outcome in results.outcomes:
            by_case[outcome.case_id].append(outcome)
        self._unmeasured = {
            key: made[-1].error or ""
            for key, made in by_case.items()
            if all(each.status == "error" for each in made)
        }
        passing = {key: made for key, made in by_case.items() if key not in waiting}
        if results.stopped:
            found.reasons.append(f"the plain run stopped early: {results.stopped}")
        elif len(self._unmeasured) > self._suite.settings.gate.errors_allowed(len(by_case)):
            found.reasons.append(f"with the whole prompt, {_errors(self._unmeasured)}")
        elif not passing:
            found.reasons.append("no case passes with the whole prompt")
        elif waiting:
            found.warnings.append(
                f"failing with the whole prompt, and so left out: {format_list(waiting)}"
            )
        return {key: _mean_cost(made) for key, made in passing.items()}

    def _doubt(
        self, part: PromptPart, found: Protection, passing: Mapping[str, object]
    ) -> str | None:
        if found.not_run:
            return self._results.stopped
        unmeasured = {key: self._unmeasured[key] for key in part.cases if key in self._unmeasured}
        if errors := found.errors | unmeasured:
            return NOT_SENT_AGAIN if set(errors.values()) == {NOT_SENT_AGAIN} else _errors(errors)
        if found.undecided:
            return f"{format_list(found.undecided)} did worse without it, but within chance"
        return None if any(key in passing for key in part.cases) else "no passing case sends it"

    def _redacted(self, parts: Sequence[PromptPart]) -> list[PromptLine]:
        """Whole prompts are redacted, since a secret such as a private key may span lines."""

        def clean(text: str) -> str:
            return self._suite.redactor.text(mask_credentials(strip_signatures(text), REDACTED))

        cleaned = [clean(each) for each in set().union(*self._prompts.values())]
        texts = (clean(part.text) for part in parts)
        shown = (text if any(text in each for each in cleaned) else REDACTED for text in texts)
        return [
            PromptLine(text, part.line, variants=len(part.variants))
            for text, part in zip(shown, parts, strict=True)
        ]

    async def _make_runs(
        self, label: str, rewrite: Callable[[], CheckedRewrite] | None, wanted: Mapping[str, int]
    ) -> list[Outcome]:
        """Round by round, so that a short outage does not fall on all the runs of one case."""
        rounds = range(max(wanted.values()))
        ids = [key for at in rounds for key, count in wanted.items() if at < count]
        return await self._run(
            [self._job(key, rewrite() if rewrite else None) for key in ids], label
        )

    def _job(self, case_id: str, rewrite: CheckedRewrite | None) -> Job:
        self._attempts[case_id] += 1
        attempt = self._attempts[case_id] - 1
        return Job(self._results.cases[case_id], attempt, replay=Replay(rewrite=rewrite))

    async def _run(self, jobs: Sequence[Job], label: str) -> list[Outcome]:
        made = len(self._results.outcomes)
        await self._scheduler.run(jobs, label)
        return self._results.outcomes[made:]


def _mean_cost(outcomes: Sequence[Outcome]) -> float | None:
    known = [each.cost for each in outcomes if each.cost is not None and not each.partly_priced]
    return mean(known) if known else None


def _errors(errors: Mapping[str, str]) -> str:
    case_id, error = next(iter(errors.items()))
    return f"{pluralize(len(errors), 'case')} ended in errors, as {case_id}: {one_line(error)}"
