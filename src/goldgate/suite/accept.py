"""Taking an intended change of some cases into the baseline."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from goldgate._util.phrasing import format_list
from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError
from goldgate.core.fingerprint import fingerprint
from goldgate.core.judge import judges_differ
from goldgate.core.results import Results
from goldgate.gate.baseline import Baseline, baseline_mismatch, case_fingerprint, case_record
from goldgate.gate.baseline_acceptances import write_acceptance
from goldgate.gate.baseline_advice import baseline_warnings
from goldgate.gate.findings import Findings
from goldgate.gate.outcomes import measured_outcomes, outcomes_by_case
from goldgate.gate.rules import check_hard_rules
from goldgate.recordings.results_file import read_header, read_results
from goldgate.runner.journal import RESULTS_FOLDER
from goldgate.suite.baseline_store import attach_runs, save_baseline
from goldgate.suite.selection import matching_names
from goldgate.suite.suite import Suite

LONGEST_REASON = 500

_RUN_AGAIN = "Run `goldgate run`, then accept."


@dataclass(slots=True)
class AcceptResult:
    baseline: Baseline
    cases: list[str]
    removed: list[str]
    """Those of `cases` that the golden set no longer has."""
    files: list[Path]
    warnings: list[str]


def accept_cases(suite: Suite, wanted: Sequence[str], reason: str) -> AcceptResult:
    """Calls nothing. If any case cannot be accepted, no file is changed."""
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= LONGEST_REASON:
        hint = f"Say why the change is intended, in at most {LONGEST_REASON} characters."
        raise InputError(Fault("--reason is empty or too long", hint))
    reason = suite.redactor.text(reason)
    golden = {case.id: case for case in suite.golden_set().cases}
    path, baseline = _current_baseline(suite)
    files = results_files(suite)
    known = {*golden, *baseline.cases, *_reported_removed(files)}
    chosen = sorted(matching_names("accept", wanted, known))
    cases = [golden[key] for key in chosen if key in golden]
    latest = list(_latest_results(suite, cases, files))
    for results in latest:
        for tally in outcomes_by_case(results):
            runs = measured_outcomes(tally.planned + tally.reruns)
            record = case_record(tally.case, runs, suite.settings.gate)
            baseline.cases[tally.case.id] = replace(record, accepted=reason)
        attach_runs(suite, baseline, results, measured_outcomes(results.outcomes))
    # Another layout would touch every line, and conflict with every other branch.
    spaced = len(baseline.cases) < 3 or b"\n\n" in path.read_bytes().replace(b"\r", b"")
    save_baseline(
        suite, baseline, {k for k, case in golden.items() if case.held_out}, spaced=spaced
    )
    present = replace(baseline, cases={case.id: baseline.cases[case.id] for case in cases})
    written = [write_acceptance(path, present, key, reason) for key in chosen]
    warnings = baseline_warnings(present, cases, deterministic=suite.settings.gate.deterministic)
    if failing := [key for key, record in present.cases.items() if not record.passes]:
        warnings.append(
            f"no accepted run of {format_list(failing)} passed. A case that never passes protects"
            " nothing, so update its expectations to the new behaviour"
        )
    options = fingerprint(suite.written.get("options"))
    warnings += [
        f"the runs of {format_list(list(each.cases))} were made with other options than the suite's"
        for each in latest
        if each.path and read_header(each.path).fingerprints.get("options") != options
    ]
    return AcceptResult(baseline, chosen, [k for k in chosen if k not in golden], written, warnings)


def _current_baseline(suite: Suite) -> tuple[Path, Baseline]:
    path, baseline = suite.baseline_path, suite.baseline()
    if path is None or baseline is None:
        raise InputError(Fault("there is no baseline", "Run `goldgate baseline`.", path))
    checks, judge = suite.checks_fingerprint, suite.judge_fingerprint
    if baseline_mismatch(baseline, checks=checks, judge=judge):
        problem = "the baseline was scored by other checks, or by another judge"
        raise InputError(Fault(problem, "Run `goldgate baseline --update`, then accept.", path))
    return path, baseline


def results_files(
    suite: Suite, purposes: Collection[str] = ("run", "baseline", "score")
) -> list[Path]:
    """This suite's, newest first."""
    found = []
    for path in (suite.folder / RESULTS_FOLDER).glob("*.jsonl"):
        with contextlib.suppress(InputError):
            header = read_header(path)
            is_own = suite.path and header.suite == suite.path.name
            if is_own and header.purpose in purposes:
                found.append((header.created, path))
    return [path for _, path in sorted(found, reverse=True)]


def _reported_removed(files: Sequence[Path]) -> list[str]:
    """Once the baseline is updated, only a run under --base still knows of a removed case."""
    latest = next((path for path in files if read_header(path).purpose == "run"), None)
    ending = read_results(latest)[1] if latest else None
    return list(ending.findings.get("removed", ())) if ending else []


def _latest_results(suite: Suite, cases: Collection[Case], files: list[Path]) -> Iterator[Results]:
    """Each case's runs, from the newest file that has any."""
    owed = {case.id: case for case in cases}
    for path in files:
        if not owed:
            return
        stored = read_results(path)[0]
        outcomes = [outcome for outcome in stored.outcomes if outcome.case_id in owed]
        if found := {key: owed.pop(key) for key in sorted({each.case_id for each in outcomes})}:
            results = Results(found, outcomes, path=path)
            _refuse_stale(suite, results, stored, path)
            _refuse_unacceptable(results)
            yield results
    if owed:
        raise InputError(Fault(f"there is no run of {format_list(list(owed))}", _RUN_AGAIN))


def _refuse_stale(suite: Suite, results: Results, stored: Results, path: Path) -> None:
    scored_by = read_header(path).fingerprints
    same_checks = scored_by.get("checks") == suite.checks_fingerprint and not judges_differ(
        suite.judge_fingerprint, scored_by.get("judge", "")
    )
    for key, case in results.cases.items():
        shown = case_fingerprint(suite.redactor.case(case))
        if not same_checks or shown != case_fingerprint(stored.cases[key]):
            problem = f"case '{key}', or its checks, changed after its latest run"
            raise InputError(Fault(problem, _RUN_AGAIN, path))


def _refuse_unacceptable(results: Results) -> None:
    tallies, findings = outcomes_by_case(results), Findings()
    if check_hard_rules(tallies, findings):
        hint = "No acceptance waives a hard rule. Fix the target, or edit the case."
        raise InputError(*(Fault(reason, hint) for reason in findings.failures))
    for tally in tallies:
        if not measured_outcomes(tally.planned + tally.reruns):
            problem = f"the latest runs of case '{tally.case.id}' were all errors"
            raise InputError(
                Fault(problem, "Fix the errors, run again, then accept.", results.path)
            )
