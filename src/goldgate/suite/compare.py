"""Comparing two sets of recorded runs, scored in one way."""

from functools import partial
from pathlib import Path

from goldgate.core.errors import Fault, InputError
from goldgate.core.judge import NO_JUDGE
from goldgate.core.results import Outcome, Results
from goldgate.core.run import Run
from goldgate.core.verdict import Comparison
from goldgate.diff.cases import ScoredRun
from goldgate.gate import GateSettings, build_baseline, compare
from goldgate.gate.older_baseline import older_grading_warning, without_near_misses
from goldgate.recordings import results_file
from goldgate.recordings.results_file import Footer, read_footer
from goldgate.suite.run_diffs import compared_differences
from goldgate.suite.score import score_runs, suite_files
from goldgate.suite.selection import Selection
from goldgate.suite.suite import Suite


async def compare_recordings(
    before: Path, after: Path, suite: Suite, selection: Selection, *, keep: bool = False
) -> tuple[Comparison, Results, Results]:
    """With `keep`, each side's `path` is a results file that holds its runs as they were scored."""
    sides = []
    runs: list[dict[str, list[ScoredRun]]] = [{}, {}]
    for path, kept in zip((before, after), runs, strict=True):
        is_stored = results_file.is_results_file(path) and not suite.rescores
        stores, on_run = keep and not is_stored, partial(_keep_run, kept)
        sides.append(await score_runs([path], suite, selection, keep=stores, on_run=on_run))
        if is_stored:
            sides[-1].results.path = path
    for path, side in zip((before, after), sides, strict=True):
        if not side.has_checks:
            hint = "Give the golden set with --cases or --suite."
            raise InputError(Fault("these runs have no outcomes to compare", hint, path))
    first, second = sides[0].results, sides[1].results
    compared, warnings = second, sides[0].warnings + sides[1].warnings
    if not suite.rescores:
        is_upgraded = _judge_was_upgraded(before, after, suite)
        _refuse_other_scoring(before, after, ["checks"] if is_upgraded else ["judge", "checks"])
        if is_upgraded:
            records = build_baseline(first, checks="", judge="").cases
            compared, excused = without_near_misses(second, records)
            warning = older_grading_warning("the first side", excused)
            warnings.append(f"{warning} Add --suite, to score both in one way")
    comparison = compare(first, compared, suite.settings.gate)
    _add_gate_failure(comparison, before, after, suite.settings.gate)
    comparison.warnings += dict.fromkeys(warnings)
    comparison.differences = compared_differences(comparison, (first, second), runs)
    return comparison, first, second


def _keep_run(kept: dict[str, list[ScoredRun]], run: Run, outcome: Outcome) -> None:
    if outcome.phase == "planned":
        kept.setdefault(outcome.case_id, []).append(ScoredRun(run, outcome.status, outcome.attempt))


def _add_gate_failure(
    comparison: Comparison, before: Path, after: Path, gate: GateSettings
) -> None:
    """Planned runs alone may leave to chance what the gate went on to confirm by reruns."""
    failed = _failure_against_baseline(after)
    if failed is None or comparison.verdict == "fail":
        return
    worse = {
        name
        for name, each in comparison.metrics.items()
        if gate.gates(name) and each.change * (1 if each.direction == "lower" else -1) > 0
    }
    is_seen = "pass_rate" in worse or any(why.partition(" ")[0] in worse for why in failed.reasons)
    has_case = not set(comparison.regressed).isdisjoint(failed.findings.get("regressed", ()))
    told = [f"the gate failed the second results: {why}" for why in failed.reasons]
    if has_case or (is_seen and not _failure_against_baseline(before)):
        kept = comparison.reasons if comparison.verdict == "broken" else []
        comparison.verdict, comparison.reasons = "fail", told + kept
    else:
        comparison.warnings += told


def _failure_against_baseline(path: Path) -> Footer | None:
    ending = read_footer(path) if results_file.is_results_file(path) else None
    is_failure = ending and ending.verdict == "fail" and "baseline_metrics" in ending.findings
    return ending if is_failure else None


def _judge_was_upgraded(before: Path, after: Path, suite: Suite) -> bool:
    """Whether the two differ only by the version of the built-in judge, the earlier one first."""
    headers = map(results_file.read_header, suite_files([before, after]))
    judges = [header.fingerprints.get("judge") for header in headers]
    if len(set(judges) - {NO_JUDGE}) < 2:
        return False
    earlier = getattr(suite.judge, "earlier_fingerprints", ())
    return judges[0] in earlier and judges[1] == suite.judge.fingerprint


def _refuse_other_scoring(before: Path, after: Path, parts: list[str]) -> None:
    headers = [results_file.read_header(path) for path in suite_files([before, after])]
    for part in parts:
        if len({header.fingerprints.get(part) for header in headers} - {NO_JUDGE}) > 1:
            problem = f"the {part} that scored these results differed from those of {before}"
            raise InputError(Fault(problem, "Add --suite, to score both in one way.", after))
