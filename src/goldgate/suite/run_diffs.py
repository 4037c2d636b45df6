"""Choosing the cases whose old and new runs are set side by side, and reading those runs."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from goldgate._util.phrasing import pluralize
from goldgate.core.diff import CaseDiff, DiffGroup
from goldgate.core.errors import InputError
from goldgate.core.results import Outcome, Results
from goldgate.core.verdict import Comparison, Verdict
from goldgate.diff.cases import CALL_KINDS, ScoredRun, diff_case, group_diffs
from goldgate.gate import Baseline
from goldgate.recordings.results_file import read_runs

RunsByCase = Mapping[str, Sequence[ScoredRun]]


def add_differences(verdict: Verdict, results: Results, baseline: Baseline | None) -> None:
    """Opens the stored runs only of the cases that fail now, or whose digest of calls changed."""
    if baseline is None:
        return
    doubted, edited = {*verdict.regressed, *verdict.suspects}, set(verdict.edited)
    # When the gate passes, a flaky case's failure is nothing new.
    cleared = set(verdict.flaky) if verdict.decision == "pass" else set()
    planned = _planned(results)
    failing, passing = [], []
    for case in verdict.summary.cases:
        record = baseline.cases.get(case.id)
        if record is None or case.held_out or case.id in edited:
            continue
        status = case.status if record.passes else None
        if case.id in doubted or (status == "fail" and case.id not in cleared):
            failing.append(case.id)
        elif status == "pass" and _calls_changed(record.calls, record.attempts, planned[case.id]):
            passing.append(case.id)
    before: dict[str, list[ScoredRun]] = {}
    faults = []
    for case_id in (*failing, *passing):
        try:
            if stored := baseline.runs(case_id):
                before[case_id] = [ScoredRun(each.run, each.outcome.status) for each in stored]
        except InputError as error:
            faults.append(error.faults[0])
    if faults:
        cases = pluralize(len(faults), "case")
        verdict.warnings.append(f"the baseline's runs of {cases} cannot be shown: {faults[0]}")
    after = stored_runs(results.path, before, reruns=True)
    verdict.differences = _groups(failing, passing, before, after)


def compared_differences(
    comparison: Comparison, sides: Sequence[Results], runs: Sequence[RunsByCase]
) -> list[DiffGroup]:
    before, after = sides
    hidden = {case.id for side in sides for case in side.cases.values() if case.held_out}
    earlier = _planned(before)
    changed = [
        case_id
        for case_id, now in _planned(after).items()
        if case_id not in hidden
        and all(outcome.status == "pass" for outcome in (*earlier[case_id], *now))
        and _calls_changed({o.calls_digest for o in earlier[case_id]}, len(earlier[case_id]), now)
    ]
    regressed = [case_id for case_id in comparison.regressed if case_id not in hidden]
    return _groups(regressed, changed, *runs)


def stored_runs(path: Path | None, ids: Collection[str], *, reruns: bool) -> RunsByCase:
    runs = defaultdict(list)
    for outcome, run in read_runs(path, ids) if path and ids else ():
        if reruns or outcome.phase == "planned":
            runs[outcome.case_id].append(ScoredRun(run, outcome.status, outcome.attempt))
    return runs


def _planned(results: Results) -> dict[str, list[Outcome]]:
    outcomes = defaultdict(list)
    for outcome in results.outcomes:
        if outcome.phase == "planned" and outcome.status != "error":
            outcomes[outcome.case_id].append(outcome)
    return outcomes


def _calls_changed(known: Collection[str | None], attempts: int, now: Sequence[Outcome]) -> bool:
    """A case that never made the same calls twice has no usual ones to depart from."""
    digests = {outcome.calls_digest for outcome in now}
    if not known or None in known or None in digests or len(known) == attempts > 1:
        return False
    return digests.isdisjoint(known)


def _groups(
    failing: Iterable[str],
    passing: Iterable[str],
    before: RunsByCase,
    after: RunsByCase,
) -> list[DiffGroup]:
    def diffs(ids: Iterable[str], calls_only: bool) -> Iterator[CaseDiff | None]:
        for key in ids:
            yield diff_case(key, before.get(key, ()), after.get(key, ()), calls_only=calls_only)

    worse, other = diffs(failing, False), diffs(passing, True)
    return [
        *group_diffs(filter(None, worse), failing=True),
        *group_diffs((diff for diff in other if diff and diff.kind in CALL_KINDS), failing=False),
    ]
