"""The sweep: the suite's planned runs once for each setting, within one budget."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from goldgate._util.secrets import map_text
from goldgate.core.budget import cost_reached
from goldgate.core.errors import Fault, InputError
from goldgate.core.judge import NO_JUDGE
from goldgate.core.results import Outcome, Results
from goldgate.core.verdict import MoreRuns, Verdict
from goldgate.gate import Baseline, compare
from goldgate.gate.findings import Findings
from goldgate.gate.metric_units import mixed_units
from goldgate.gate.outcomes import outcomes_by_case
from goldgate.gate.rules import check_errors
from goldgate.models.settings import Price
from goldgate.recordings.results_file import Footer, Line, Purpose
from goldgate.runner.scheduler import Budget, Progress
from goldgate.studies.rewrites import guarded_driver, unattributed_calls, with_capture
from goldgate.studies.sweep.comparison import (
    compare_setting,
    mark_pareto_front,
    why_not_ranked,
    without,
)
from goldgate.studies.sweep.findings import Sweep, Trial, save_sweep
from goldgate.studies.sweep.grid import Grid, Setting
from goldgate.studies.sweep.models import ModelSwaps, cheapest_passing
from goldgate.suite import Selection, Suite
from goldgate.suite.baseline_rescore import rescore_baseline
from goldgate.suite.provenance import shown_options
from goldgate.suite.run import apply_gate, budget_warnings, open_scheduler, planned_jobs, rerun_jobs


@dataclass(frozen=True, slots=True)
class SweepPlan:
    suite: Suite
    settings: list[Setting]
    """As they may be shown, the current one first."""
    variants: list[Suite]
    """The suite under each setting."""
    chosen: Results
    warnings: list[str]
    baseline: Baseline | None = None
    """Decides only which settings may be marked best."""

    @property
    def runs_each(self) -> int:
        return len(self.chosen.cases) * self.suite.settings.repeats

    @property
    def runs(self) -> int:
        return self.runs_each * len(self.settings)


async def plan_sweep(
    suite: Suite, grid: Grid, only: Sequence[str] = (), groups: Sequence[str] = ()
) -> SweepPlan:
    """Vet every setting before any is run. There is no way to ask for held-out cases."""
    suite = with_capture(suite, "--model") if grid.models else suite
    settings = grid.settings(suite)
    chosen, warnings = _select(suite, Selection(only, groups))
    variants = [suite.overridden(options=setting.options) for setting in settings]
    for variant in variants:
        await variant.driver(chosen.cases.values()).aclose()
        _ = variant.redactor
        if suite.judge_fingerprint != NO_JUDGE:
            variant.judge = suite.judge  # A local one takes long to load.
    grid.refuse_typos(suite)
    shown = [_shown(*pair) for pair in zip(settings, variants, strict=True)]
    rescored = await rescore_baseline(suite, suite.baseline(), chosen.cases.values())
    plan = SweepPlan(suite, shown, variants, chosen, warnings, rescored.baseline)
    if (allowed := suite.settings.budget.runs) is not None and allowed < plan.runs:
        warnings.append(
            f"the budget of {allowed} runs covers {allowed // plan.runs_each} of the"
            f" {len(settings)} settings, which need {plan.runs}"
        )
    return plan


def _select(suite: Suite, selection: Selection) -> tuple[Results, list[str]]:
    try:
        return suite.select(selection)
    except InputError as error:
        if not any("--release" in fault.hint for fault in error.faults):
            raise
        hint = "A sweep never runs them, so choose others."
        raise InputError(Fault(error.faults[0].problem, hint)) from None


def _shown(setting: Setting, variant: Suite) -> Setting:
    mask = variant.secrets.mask
    return replace(setting, name=mask(setting.name), options=map_text(setting.options, mask))


async def run_sweep(plan: SweepPlan, progress: Progress) -> tuple[Sweep, Path]:
    """The sweep and its file. An interrupted one is saved too, with the settings that ended."""
    sweeping = _SweepRunner(plan, progress)
    try:
        for trial, variant in zip(sweeping.sweep.settings, plan.variants, strict=True):
            await sweeping.attempt(trial, variant)
    finally:
        sweep = sweeping.concluded()
        path = save_sweep(sweep, plan.suite.folder)
    return sweep, path


class _SweepRunner:
    def __init__(self, plan: SweepPlan, progress: Progress) -> None:
        suite = plan.suite
        self._plan = plan
        self._progress = progress
        self._budget, self._gate = suite.settings.budget, suite.settings.gate
        self._current: Results | None = None
        self._outcomes: list[Outcome] = []
        self._swaps = ModelSwaps()
        self._warnings: list[str] = []
        swept = {name for setting in plan.settings for name in setting.options}
        current = {k: v for k, v in suite.written.get("options", {}).items() if k in swept}
        self.sweep = Sweep(
            current=map_text(current, suite.secrets.mask),
            fixed={k: v for k, v in shown_options(suite).items() if k not in swept},
            created=datetime.now(UTC).isoformat(timespec="microseconds"),
            suite=suite.path.name if suite.path else None,
            cases=len(plan.chosen.cases),
            repeats=suite.settings.repeats,
            level=self._gate.false_blocks / (len(plan.settings) - 1),
            settings=[
                Trial(
                    name=s.name,
                    options=s.options,
                    preset=s.preset,
                    model=s.model,
                    replaces=s.replaces,
                )
                for s in plan.settings
            ],
        )

    async def attempt(self, trial: Trial, variant: Suite) -> None:
        if obstacle := self._obstacle():
            trial.reasons = [obstacle]
            return
        if self._budget.cost is not None:
            variant.settings.budget = Budget(cost=self._budget.cost - (self.sweep.cost or 0))
        if trial.model and isinstance(price := variant.settings.price, Price):
            # A price that names no model is that of the models which the agent uses now.
            variant.settings.price = dict.fromkeys(self._swaps.current, price)
        results, verdict = await self._run(trial, variant)
        self._outcomes += results.outcomes
        self.sweep.runs = len(self._outcomes)
        if costs := [outcome.cost for outcome in self._outcomes if outcome.cost is not None]:
            self.sweep.cost = sum(costs)
        if results.stopped:
            # The scheduler knew only what was left of the budget.
            results.stopped = self._spent_cost() or results.stopped
        if results.path:
            trial.results = results.path.relative_to(variant.folder).as_posix()
        trial.counts, trial.metrics = verdict.summary.counts, verdict.summary.metrics
        self._weigh(trial, results)
        if self.sweep.has_models:
            self._add_verdict(trial, results, verdict)
        else:
            trial.barred = why_not_ranked(trial, results, verdict)

    def concluded(self) -> Sweep:
        sweep, plan = self.sweep, self._plan
        if sweep.has_models:
            sweep.current_models = [*map(plan.suite.secrets.mask, self._swaps.current)]
            sweep.cheapest, sweep.notes = cheapest_passing(sweep.settings)
        else:
            sweep.axes, sweep.notes = mark_pareto_front(sweep.settings)
        spending = budget_warnings(plan.suite, Results({}, self._outcomes))
        sweep.warnings = [*plan.warnings, *dict.fromkeys(self._warnings), *spending]
        return sweep

    def _obstacle(self) -> str | None:
        """A setting is begun only if it could end, and be compared."""
        if self.sweep.settings[0].standing == "broken":
            return "the current setting could not be measured"
        allowed = self._budget.runs
        if allowed is not None and self.sweep.runs + self._plan.runs_each > allowed:
            return f"the budget of {allowed} runs does not cover it"
        return self._spent_cost()

    def _spent_cost(self) -> str | None:
        return cost_reached(self._budget.cost, self.sweep.cost or 0)

    async def _run(self, trial: Trial, variant: Suite) -> tuple[Results, Verdict]:
        unaffected = self._swaps.unaffected(trial, self._current) if self._current else set()
        results = without(unaffected, self._plan.chosen)
        # Nothing else tells another model's runs from the suite's, which `accept` would take.
        purpose: Purpose = "sweep" if trial.model else "run"
        opened = open_scheduler(variant, results, purpose, False, self._progress, guarded_driver)
        async with opened as (scheduler, journal):
            jobs = planned_jobs(results)
            while True:
                if self.sweep.has_models:
                    jobs = self._swaps.jobs(jobs, trial, is_current=self._current is None)
                await scheduler.run(jobs, trial.name)
                left = self._reruns_left(results, scheduler.runs_left)
                answer = apply_gate(variant, results, self._plan.baseline, left)
                if not isinstance(answer, MoreRuns):
                    break
                jobs = rerun_jobs(results, answer.runs)
            journal.append(Line(ending=Footer.of(answer, results)))
        return results, answer

    def _reruns_left(self, results: Results, affordable: int | None) -> int | None:
        """Only a sweep of models makes any, and never with the runs that later settings need."""
        if not self.sweep.has_models:
            return 0
        if self._budget.runs is None:
            return affordable
        later = sum(trial.counts is None for trial in self.sweep.settings) - 1
        needed = self.sweep.runs + len(results.outcomes) + later * self._plan.runs_each
        return max(0, min(self._budget.runs - needed, affordable or 0))

    def _add_verdict(self, trial: Trial, results: Results, verdict: Verdict) -> None:
        trial.verdict = "broken" if trial.standing == "broken" else verdict.decision
        if verdict.decision != "pass":
            trial.barred = f"the gate would not pass it ({verdict.decision}): {verdict.reasons[0]}"
        if self._plan.baseline:
            # A case also regresses by costing far more, which loses nothing.
            failing = {each.case_id for each in results.outcomes if each.status == "fail"}
            trial.lost = [key for key in (*verdict.regressed, *verdict.suspects) if key in failing]
        elif trial.comparison:
            trial.lost = trial.comparison.regressed
        if trial.standing == "current":
            self.sweep.baseline = verdict.baseline_metrics
        elif self._current:
            found = self._swaps.warnings(trial, self._current, results)
            self._warnings += map(self._plan.suite.secrets.mask, found)

    def _weigh(self, trial: Trial, results: Results) -> None:
        errors = Findings()
        check_errors(results, outcomes_by_case(results), self._gate, errors)
        errors.breakages += mixed_units(results.outcomes).values()
        if self.sweep.has_models and (escaped := unattributed_calls(results)):
            errors.breakages.append(escaped)
        current = self._current and without(results.left_out, self._current)
        trial.comparison = compare(current, results, self._gate) if current else None
        if errors.breakages:
            trial.standing, trial.reasons = "broken", errors.breakages
        elif current is None or trial.comparison is None:
            trial.standing, self._current = "current", results
        elif trial.comparison.verdict == "broken":
            trial.standing, trial.reasons = "broken", trial.comparison.reasons
        else:
            strict = self._gate.model_copy(update={"false_blocks": self.sweep.level})
            trial.standing, trial.reasons = compare_setting(
                current, results, trial.comparison, strict
            )
