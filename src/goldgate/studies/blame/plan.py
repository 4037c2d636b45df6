"""The failed run that blame starts from, the cases that it reruns, and what that may cost."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from goldgate._util.phrasing import format_list
from goldgate.core.blame import Reason
from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError
from goldgate.core.fingerprint import fingerprint
from goldgate.core.results import Results
from goldgate.core.traffic import Change
from goldgate.core.verdict import Verdict
from goldgate.gate.baseline import Baseline, StoredRun, current_record
from goldgate.recordings.results_file import Header, read_header
from goldgate.runner.journal import file_fingerprint
from goldgate.studies.blame.search import has_dropped
from goldgate.suite import Selection, Suite
from goldgate.suite.provenance import shown_options
from goldgate.suite.replay import recorded_runs, replay_of
from goldgate.suite.run import load_baseline

MOST_CASES_OF_A_SYMPTOM = 25
# The default budget, which the benchmark's searches stay within.
_RUNS_FOR_THE_SEARCH, _RUNS_FOR_A_CASE = 150, 6
_USUAL_RUNS_FOR_A_SYMPTOM, _USUAL_RUNS_FOR_A_CASE = 12, 4

NEEDS_RECORDINGS = (
    "Add `replay: true` to the suite, and run `goldgate baseline` on the code as it was before."
)


@dataclass(frozen=True, slots=True)
class FailingCase:
    case: Case
    symptom: str
    before: tuple[int, int]
    now: tuple[int, int]
    """Passes and attempts, in the baseline and in the failed run."""
    recorded: list[StoredRun]
    """The baseline's runs that passed and can be replayed."""


@dataclass(frozen=True, slots=True)
class Estimate:
    usual_runs: int
    max_runs: int
    calls_per_run: float
    cost_per_run: float | None
    """In the baseline, without the judge."""
    max_cost: float | None


@dataclass(slots=True)
class BlamePlan:
    suite: Suite
    """With the failed run's options, and blame's budget."""
    changes: list[Change]
    fingerprint: str
    """Of all that the experiments follow from, so that only the same study is resumed."""
    cases: dict[str, FailingCase] = field(default_factory=dict)
    left_out: dict[str, Reason] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    is_stale: bool = False
    """The source was edited after the failed run, so `changes` may no longer be what is sent."""

    @property
    def estimate(self) -> Estimate:
        runs = [stored for each in self.cases.values() for stored in each.recorded]
        calls = [len(each.recording["calls"]) for each in runs if each.recording]
        costs = [each.run.cost for each in runs if each.run.cost is not None]
        symptoms = len({each.symptom for each in self.cases.values()})
        usual = _USUAL_RUNS_FOR_A_SYMPTOM * symptoms + _USUAL_RUNS_FOR_A_CASE * len(self.cases)
        budget = self.suite.settings.budget
        most = budget.runs or 0
        cost = sum(costs) / len(costs) if costs else None
        return Estimate(min(usual, most), most, sum(calls) / max(1, len(calls)), cost, budget.cost)


async def plan_blame(
    suite: Suite,
    verdict: Verdict,
    failed: Results,
    *,
    max_runs: int | None = None,
    max_cost: float | None = None,
) -> BlamePlan:
    """Calls no target. Raises InputError if no case can be rerun."""
    assert failed.path
    header = read_header(failed.path)
    suite = _as_it_ran(suite, header, failed.path)
    current = suite.select(Selection(release=False))[0].cases
    cases = [current[key] for key in failed.cases if key in current]
    ref = verdict.base.ref if verdict.base else None
    baseline = (await load_baseline(suite, ref, cases)).baseline
    failing = list(_failing_cases(verdict, failed, baseline, cases)) if baseline else []
    if not failing:
        problem = "no case of this run fails that passed in the baseline"
        hint = "Blame explains failing cases; for a metric, see the report's changes."
        raise InputError(Fault(problem, hint, failed.path))
    if not any(each.recorded for each in failing):
        problem = "the baseline holds no model requests of the failing cases to go back to"
        raise InputError(Fault(problem, NEEDS_RECORDINGS, suite.baseline_path))
    assert baseline
    digests = [baseline.cases[each.case.id].runs for each in failing]
    plan = BlamePlan(suite, verdict.changes, fingerprint([header.created, digests]))
    taken = Counter[str]()
    for each in failing:
        if not each.recorded:
            plan.left_out[each.case.id] = "no_recording"
        elif taken[each.symptom] >= MOST_CASES_OF_A_SYMPTOM:
            plan.left_out[each.case.id] = "not_rerun"
        else:
            plan.cases[each.case.id] = each
            taken[each.symptom] += 1
    failures = {outcome.case_id for outcome in failed.outcomes if outcome.status == "fail"}
    if others := sorted(failures - {*plan.cases, *plan.left_out}):
        plan.warnings.append(
            "blame leaves out the failing cases that are new, or not clearly worse than in the"
            f" baseline: {format_list(others)}"
        )
    budget = suite.settings.budget
    runs = max_runs or budget.runs or _RUNS_FOR_THE_SEARCH + _RUNS_FOR_A_CASE * len(plan.cases)
    plan.suite = suite.overridden(budget={"runs": runs, "cost": max_cost or budget.cost})
    sources = header.sources.items()
    if edited := [name for name, was in sources if file_fingerprint(suite.folder / name) != was]:
        plan.is_stale = True
        plan.warnings.append(
            f"{format_list(edited)} changed since that run, and blame runs the code as it is now"
        )
    return plan


def _as_it_ran(suite: Suite, header: Header, path: Path) -> Suite:
    """The results hold the options that `--set` and `--preset` gave, unless they were secret."""
    if suite.replay_mode == "offline":
        hint = "Take `mode: offline` out of `replay`."
        raise InputError(Fault("blame needs the model, and the suite is offline", hint, suite.path))
    suite = suite if suite.replay_mode else suite.overridden(replay=True)
    given, shown = suite.written.get("options"), shown_options(suite)
    unmasked = {
        name: given[name] if given and name in shown and shown[name] == value else value
        for name, value in header.options.items()
    }
    for options in (given, header.options, unmasked):
        if fingerprint(options) == header.fingerprints.get("options"):
            return (
                replace(suite, written={**suite.written, "options": options}) if options else suite
            )
    hint = "Pass the --set flags of that run; one that looked secret was not stored."
    raise InputError(Fault("this run was made with other options than the suite has", hint, path))


def _failing_cases(
    verdict: Verdict, failed: Results, baseline: Baseline, cases: list[Case]
) -> Iterator[FailingCase]:
    """Those that the gate confirmed come first."""
    symptoms = {diff.id: group.change for group in verdict.differences for diff in group.cases}
    passed = defaultdict(list)
    for outcome in failed.outcomes:
        if outcome.status != "error":
            passed[outcome.case_id].append(outcome.status == "pass")
    regressed, suspects = set(verdict.regressed), set(verdict.suspects)
    for case in sorted(cases, key=lambda each: each.id not in regressed):
        record = current_record(baseline, case)
        if not (record and record.passes) or all(passed[case.id]):
            continue
        before, now = (record.passes, record.attempts), (sum(passed[case.id]), len(passed[case.id]))
        is_named = case.id in regressed or case.id in suspects
        is_new_failure = record.passes == record.attempts and not now[0]
        if is_named or is_new_failure or has_dropped(before, now):
            runs = recorded_runs(baseline, case)
            usable = [s for s in runs if s.outcome.status == "pass" and replay_of(s).recording]
            yield FailingCase(case, symptoms.get(case.id, ""), before, now, usable)
