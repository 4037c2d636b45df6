"""Scoring runs that are already recorded."""

import asyncio
import contextlib
import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from goldgate._util.phrasing import pluralize
from goldgate._util.user_code_guard import running_user_code
from goldgate.core.case import Case, has_expectations
from goldgate.core.errors import Fault, InputError
from goldgate.core.judge import NO_JUDGE
from goldgate.core.metrics import is_pass_metric
from goldgate.core.results import Outcome, Results
from goldgate.core.run import Run
from goldgate.core.verdict import Verdict
from goldgate.gate import decide
from goldgate.gate.summary import mark_unchecked
from goldgate.recordings import RecordedRun, read_recordings, recording_files, results_file
from goldgate.recordings.recorded_run import TraceFilter
from goldgate.recordings.results_file import Footer, Line
from goldgate.runner.journal import Journal
from goldgate.runner.recorder import Recorder
from goldgate.suite.baseline_rescore import rescore_baseline
from goldgate.suite.case_matching import Pair, pair_with_golden_set, pair_with_own_cases
from goldgate.suite.results_journal import open_journal
from goldgate.suite.run import apply_gate
from goldgate.suite.run_diffs import add_differences
from goldgate.suite.selection import Selection
from goldgate.suite.settings import DEFAULT_CONCURRENCY
from goldgate.suite.suite import Suite
from goldgate.suite.trace_scoring import TracedRuns, drop_supported_claims, regroup, warning_signs


@dataclasses.dataclass(slots=True)
class ScoredRecordings:
    results: Results
    has_checks: bool
    """False when no case and no suite asks anything of the runs, which are then only measured."""
    warnings: list[str]
    groups: dict[str, list[Outcome]]
    """Outcomes by the attribute that traces were grouped by."""


async def score_recordings(
    paths: Sequence[Path], suite: Suite, selection: Selection, choice: TraceFilter | None = None
) -> tuple[Verdict, Results]:
    """Score and gate recordings. Nothing can be rerun, so the gate decides on what there is."""
    is_alone = not suite.written
    if is_alone:
        suite = suite.overridden(gate=_recorded_gate(paths))
    baseline = suite.baseline()
    scored = await score_runs(paths, suite, selection, keep=True, choice=choice)
    results = scored.results
    if scored.has_checks:
        rescored = await rescore_baseline(suite, baseline, results.cases.values())
        baseline = rescored.baseline
        verdict = apply_gate(suite, results, baseline, runs_left=0)
        if isinstance(verdict, Verdict):
            rescored.describe(verdict)
            add_differences(verdict, results, baseline)
    else:
        verdict = decide(results, suite.settings.gate, every_case_must_pass=False)
    assert isinstance(verdict, Verdict), "the gate asks for no runs when none are left"
    if verdict.decision == "pass" and is_alone and (blocks := _lost_blocks(paths, suite, results)):
        verdict.decision, verdict.reasons = "broken", blocks
    if scored.groups:
        regroup(verdict.summary, results, scored.groups)
    if not scored.has_checks:
        mark_unchecked(verdict.summary)
        if verdict.decision == "pass":
            verdict.reasons[0] = f"nothing was checked in {pluralize(len(results.cases), 'case')}"
    verdict.warnings += scored.warnings
    if results.path:
        with contextlib.closing(Journal(results.path)) as journal:
            journal.append(Line(ending=Footer.of(verdict, results)))
    return verdict, results


def _lost_blocks(paths: Sequence[Path], suite: Suite, results: Results) -> list[str]:
    """Why results that did not pass would pass now, though nothing was scored again."""
    reasons = []
    for path in suite_files(paths):
        stored, ending = results_file.read_results(path)
        if ending is None or ending.verdict == "pass":
            continue
        ended = f"{path} ended as {ending.verdict}"
        if ending.findings.keys() & {"baseline_metrics", "added", "edited"}:
            reasons.append(f"{ended} against a baseline. Add --suite to compare with it")
        elif len(paths) == 1 and not suite.rescores and stored.cases.keys() == results.cases.keys():
            reasons.append(
                f"{ended}, which its runs no longer show: {'; '.join(ending.reasons[:1])}"
            )
    return reasons


async def score_runs(
    paths: Sequence[Path],
    suite: Suite,
    selection: Selection,
    *,
    keep: bool,
    choice: TraceFilter | None = None,
    on_run: Callable[[Run, Outcome], None] | None = None,
) -> ScoredRecordings:
    """Goldgate's own results keep their scores, unless the suite has cases or checks to apply."""
    with contextlib.closing(TracedRuns()) as traced:
        notes: list[str] = []
        runs = read_recordings(_without_inputs(paths, suite), choice, notes)
        recorded = list(map(traced.outline, runs))
        scored = await _score_read(recorded, traced, paths, suite, selection, keep, on_run)
    scored.warnings += notes
    return scored


def _without_inputs(paths: Sequence[Path], suite: Suite) -> list[Path]:
    """A folder of recordings may hold their golden set too."""
    inputs = {each.resolve() for each in suite.input_files()} - {each.resolve() for each in paths}
    files = list(recording_files(paths))
    return [each for each in files if each.resolve() not in inputs] or files


async def _score_read(
    recorded: list[RecordedRun],
    traced: TracedRuns,
    paths: Sequence[Path],
    suite: Suite,
    selection: Selection,
    keep: bool,
    on_run: Callable[[Run, Outcome], None] | None,
) -> ScoredRecordings:
    own = [results_file.read_results(path)[0] for path in suite_files(paths)]
    if traced.has_evidence and not (own or suite.settings.cases or suite.baseline()):
        suite = suite.overridden(metrics=[*suite.settings.metrics, "faithfulness"])
    if suite.settings.cases:
        results, pairs, warnings = pair_with_golden_set(recorded, own, suite, selection, paths)
    else:
        results, pairs, warnings = pair_with_own_cases(recorded, own, suite, selection)
    results.stopped = next((each.stopped for each in own if each.stopped), None)
    results.repeats = own[0].repeats if len(own) == len(paths) == 1 else None
    rescore = suite.rescores
    if keep and own and not rescore:
        suite.kept_judge = _judge_behind(paths, recorded, suite)
    has_checks = (
        bool(suite.settings.cases or suite.has_checks)
        or any(map(has_expectations, results.cases.values()))
        or any(each.run.reward is not None or _was_decided(each) for each in recorded)
    )
    if not has_checks:
        _refuse_empty_floors(suite)
        warnings.append("no cases were given, so the runs are measured but nothing is checked")
    if unused := dict.fromkeys(name for each in recorded for name in each.unused):
        warnings.append(f"unused columns, kept as metadata: {', '.join(unused):.500}")
    if rescore and (redacted := sum(bool(each.run.metadata.get("redacted")) for _, each in pairs)):
        warnings.append(f"{redacted} runs were stored redacted, so checks see less than was there")

    journal = open_journal(suite, "score", results) if keep else None
    recorder = suite.recorder(results, journal, scheduled=False, needs_a_check=has_checks)
    recorder.export = on_run
    # Only a judge's waits are worth overlapping, and one at a time keeps the recorded order.
    waits = suite.settings.judge != "rules"
    at_once = (suite.settings.concurrency or DEFAULT_CONCURRENCY) if waits else 1
    is_unguided = not suite.settings.cases and any(each.traces for each in recorded)
    recorded.clear()
    with contextlib.closing(journal) if journal else contextlib.nullcontext(), running_user_code():
        groups = await _record_all(recorder, pairs, traced, rescore, at_once)
    if is_unguided:
        warnings += warning_signs(results.outcomes)
    unpriced = sum(each.judging.unpriced_calls for each in results.outcomes if each.judging)
    if unpriced and recorder.judge_budget is not None:
        warnings.append(
            f"the cost of {unpriced} of the judge's calls is unknown, so the budget could not "
            "count them; give its model a `price`"
        )
    return ScoredRecordings(results, has_checks, warnings, groups)


async def _record_all(
    recorder: Recorder, pairs: list[Pair], traced: TracedRuns, rescore: bool, at_once: int
) -> dict[str, list[Outcome]]:
    # Results are stored as runs finish, but the gate reads a case's runs in the order tried.
    pairs.sort(key=lambda pair: pair[1].outcome.attempt if pair[1].outcome else 0)
    attempts: Counter[str] = Counter()
    groups: dict[str, list[Outcome]] = {}
    pairs.reverse()

    async def work() -> None:
        while pairs:  # Each is let go as it is scored, which makes room for its outcome.
            case, each = pairs.pop()
            attempt = attempts[case.id]
            attempts[case.id] += 1
            outcome = await _record(recorder, case, each, traced.whole(each), attempt, rescore)
            if each.traces and not recorder.needs_a_check:
                drop_supported_claims(outcome)
            if each.traces and (group := each.traces[0].group):
                groups.setdefault(recorder.redactor.text(group), []).append(outcome)

    await asyncio.gather(*(work() for _ in range(at_once)))
    if at_once > 1:
        recorder.results.outcomes.sort(key=lambda outcome: outcome.attempt)
    return groups


async def _record(
    recorder: Recorder, case: Case, recorded: RecordedRun, run: Run, attempt: int, rescore: bool
) -> Outcome:
    earlier = recorded.outcome
    if earlier and not rescore:
        outcome = dataclasses.replace(earlier, case_id=case.id, attempt=attempt)
        await recorder.store(case, run, outcome)
        return outcome
    is_rerun = earlier.phase == "rerun" if earlier else any(t.is_rerun for t in recorded.traces)
    return await recorder.record(case, run, attempt, "rerun" if is_rerun else "planned", earlier)


def suite_files(paths: Sequence[Path]) -> list[Path]:
    return list(filter(results_file.is_results_file, recording_files(paths)))


def _judge_behind(paths: Sequence[Path], recorded: list[RecordedRun], suite: Suite) -> str:
    """Scores by several judges get a fingerprint that is no judge's, so no calibration fits."""
    judges = {results_file.read_header(p).fingerprints.get("judge", "") for p in suite_files(paths)}
    if not all(each.outcome for each in recorded):
        judges.add(suite.judge_fingerprint)
    return "+".join(sorted(judges - {NO_JUDGE})) or NO_JUDGE


def _recorded_gate(paths: Sequence[Path]) -> dict[str, object] | None:
    """With no suite given, results are held to the floors and ceilings that they were run with."""
    own = suite_files(paths)
    return results_file.read_header(own[0]).gate if own else None


def _was_decided(recorded: RecordedRun) -> bool:
    scores = recorded.outcome.scores.values() if recorded.outcome else ()
    return any(score.decides and score.status == "pass" for score in scores)


def _refuse_empty_floors(suite: Suite) -> None:
    for name in filter(is_pass_metric, suite.settings.gate.floors):
        with suite.locate_errors("gate", "floors", name):
            problem = f"the floor on {name} could never fail, as nothing is checked"
            raise InputError(Fault(problem, "Give cases with --cases, or list checks."))
