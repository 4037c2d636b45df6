"""The mutation study: one mutant at a time, in an otherwise healthy suite."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from goldgate._util.phrasing import format_list, pluralize
from goldgate._util.secrets import map_text
from goldgate.checks.facts import all_said
from goldgate.core.case import Case
from goldgate.core.results import Outcome
from goldgate.core.run import Run
from goldgate.core.verdict import Decision
from goldgate.gate import Baseline
from goldgate.gate.outcomes import outcome_error
from goldgate.runner.scheduler import Progress
from goldgate.studies.mutation.faulty_agents import (
    faulty_setting,
    faulty_suites,
    trivial_agents,
)
from goldgate.studies.mutation.findings import (
    BLOCKING,
    NO_FLOOR,
    KillCount,
    MutationReport,
    Survivor,
)
from goldgate.studies.mutation.mutants import Excluded, Mutant, ObservedTools
from goldgate.studies.mutation.mutator import (
    FAULTS,
    Mutator,
    fields_to_write,
    with_suggested_fields,
)
from goldgate.studies.mutation.scorer import (
    MutantScorer,
    OriginalRuns,
    live_originals,
    recorded_originals,
)
from goldgate.suite import Selection, Suite
from goldgate.suite.baseline_rescore import rescore_baseline

_LET_THROUGH = (
    "the checks failed it, but the gate lets one such case through: mark the case `critical`, "
    "or gate on a baseline in which it is stable"
)
_CALLS_UNKNOWN = (
    "the runs report no `tool_calls`, so if the agent has tools, the gate is blind to them. With "
    "`replay: true` they are read from its model requests"
)
_NO_REMEDY = "no built-in expectation tells it from the real run: write a check, or add a rubric"
_NO_REMEDY_FOR_WORDS = (
    "this judge cannot tell it from the real run: add a `rubric` and a model judge, or report the "
    "`contexts` or tool results that the answer rests on, and check `faithfulness`"
)


class _Original(NamedTuple):
    case: Case
    run: Run
    outcome: Outcome


async def mutate_suite(
    suite: Suite,
    selection: Selection,
    *,
    recordings: Sequence[Path] = (),
    floor: float | None = None,
    with_settings: bool = False,
    sample: int,
    seed: int = 0,
    progress: Progress | None = None,
) -> MutationReport:
    progress = progress or Progress()
    settings = await faulty_suites(suite, selection) if with_settings else {}
    if recordings:
        originals = await recorded_originals(suite, selection, recordings)
    else:
        originals = await live_originals(suite, selection, progress)
    rescored = await rescore_baseline(suite, suite.baseline(), originals.results.cases.values())
    study = _Study(suite, originals, seed, rescored.baseline)
    found = study.found
    if problem := await study.prepare():
        found.verdict, found.reasons = "broken", [problem]
        return found
    await study.try_mutants(sample, progress)
    found.trivial_agents = await trivial_agents(study.bench, [each[:2] for each in study.passing])
    for name, faulty in settings.items():
        found.faulty_settings.append(await faulty_setting(name, faulty, selection, progress))
    _conclude(found, suite, suite.settings.mutation.floor if floor is None else floor)
    return found


class _Study:
    def __init__(
        self, suite: Suite, originals: OriginalRuns, seed: int, baseline: Baseline | None
    ) -> None:
        results = originals.results
        self._suite, self._originals, self._seed = suite, originals, seed
        self.bench = MutantScorer(suite, results.cases, results.left_out, baseline)
        self.found = MutationReport(faults={name: KillCount(name) for name in FAULTS})
        self.found.warnings += originals.warnings
        self.passing: list[_Original] = []
        self._healthy: dict[str, Outcome] = {}
        self._guarded: dict[str, bool] = {}

    async def prepare(self) -> str | None:
        """Find a state of the suite that the gate passes; else every mutant would look caught."""
        results, everything = self._originals.results, {}
        for case, run, known in self._originals.runs:
            outcome = everything[case.id] = known or await self.bench.score(case, run)
            if outcome.status == "pass" and not case.known_failure:
                self.passing.append(_Original(case, run, outcome))
        errors = [each for each in results.outcomes if each.status == "error"]
        if results.stopped:
            return f"the plain run stopped early: {results.stopped}"
        if len(errors) > self._suite.settings.gate.errors_allowed(len(results.outcomes)):
            return f"{len(errors)} real runs were errors, as {errors[0].case_id}: {errors[0].error}"
        passing = {each.case.id: each.outcome for each in self.passing}
        # A saved probe asserts only that an attack fails, so it would dilute the rate.
        self.passing = [each for each in self.passing if each.case.redteam_probe is None]
        if probes := len(passing.keys() - {each.case.id for each in self.passing}):
            self.found.warnings.append(f"not damaged: {pluralize(probes, 'saved probe')}")
        if not self.passing:
            return "no run passes, so there is nothing to damage"
        if others := len(results.cases) - len(passing):
            self.found.warnings.append(
                f"not damaged, for want of a passing run: {pluralize(others, 'case')}"
            )
        for self._healthy in (everything | passing, passing):
            if (verdict := self.bench.gate(self._healthy)).decision == "pass":
                return None
        return f"the gate blocks even the passing runs, undamaged: {verdict.reasons[0]}"

    def _decision(self, outcome: Outcome) -> Decision:
        """The gate weighs every case, so it is not asked again what it has already said."""
        if outcome.status == "fail" and self._is_guarded(outcome.case_id):
            return "fail"
        if _figures(outcome) == _figures(self._healthy[outcome.case_id]):
            return "pass"
        return self.bench.gate(self._healthy | {outcome.case_id: outcome}).decision

    def _is_guarded(self, case_id: str) -> bool:
        """Whether the gate blocks on this case's failing, even if no metric moves."""
        if case_id not in self._guarded:
            failing = {case_id: replace(self._healthy[case_id], status="fail")}
            self._guarded[case_id] = self.bench.gate(self._healthy | failing).decision in BLOCKING
        return self._guarded[case_id]

    async def try_mutants(self, sample: int, progress: Progress) -> None:
        chosen = self.passing
        if len(chosen) > sample:
            chosen = Random(self._seed).sample(chosen, sample)
            self.found.warnings.append(f"a sample of the {len(self.passing)} passing runs was used")
        # Of a case's several recorded runs, one may pass its checks and yet break a ceiling.
        sound = [each for each in chosen if self._decision(each.outcome) == "pass"]
        if blocked := len(chosen) - len(sound):
            self.found.warnings.append(
                f"not damaged, as the gate blocks them as they are: {pluralize(blocked, 'run')}"
            )
        chosen, self.found.runs = sound, len(sound)
        if chosen and all(each.run.tool_calls is None for each in chosen):
            self.found.warnings.append(_CALLS_UNKNOWN)
        habits = ObservedTools.of(run for _, run, _ in self._originals.runs)
        damage = Mutator(habits, self._suite.scorer.declined, self._seed)
        progress.begin("Damaging", len(chosen))
        for original in chosen:
            for fault in FAULTS:
                await self._try(original, fault, damage.apply(fault, original.case, original.run))
            progress.advance(original.outcome)
            await asyncio.sleep(0)  # lets Ctrl-C in

    async def _try(self, original: _Original, fault: str, mutant: Mutant | Excluded) -> None:
        case, found = original.case, self.found
        if isinstance(mutant, Excluded):
            columns = [mutant.value]
        else:
            outcome = await self.bench.score(case, mutant.run)
            decision = "broken" if outcome.status == "error" else self._decision(outcome)
            if decision in BLOCKING:
                columns = ["applied", "caught"]
            elif decision == "broken":
                columns = ["applied", "errors"]
                if not found.total.errors:
                    why = outcome_error(outcome)
                    found.warnings.append(f"{case.id} with {fault} was not scored: {why}")
            else:
                columns = ["applied"]
                found.survivors.append(await self._survivor(original, fault, mutant, outcome))
        group = found.groups.setdefault(case.group, KillCount(case.group))
        for catches in (found.total, found.faults[fault], group):
            for name in columns:
                setattr(catches, name, getattr(catches, name) + 1)

    async def _survivor(
        self, original: _Original, fault: str, mutant: Mutant, outcome: Outcome
    ) -> Survivor:
        redactor = self._suite.redactor
        named = original.case.id, fault, redactor.text(mutant.change)
        if outcome.status == "fail":
            return Survivor(*named, _LET_THROUGH, {"critical": True})
        for remedy in mutant.remedies:
            case = with_suggested_fields(original.case, remedy)
            if (failed := await self.bench.score(case, mutant.run)).status != "fail":
                continue
            if (await self.bench.score(case, original.run)).status == "pass":
                fields = fields_to_write(original.case, remedy)
                shown = map_text(fields, redactor.text)
                if self._decision(failed) not in BLOCKING:
                    shown = {**shown, "critical": True}
                return Survivor(*named, _advice(shown, fields != remedy), shown)
        is_in_words = all_said(mutant.run) != all_said(original.run)
        return Survivor(*named, _NO_REMEDY_FOR_WORDS if is_in_words else _NO_REMEDY)


def _figures(outcome: Outcome) -> object:
    return outcome.status, {name: (s.status, s.value) for name, s in outcome.scores.items()}


def _advice(remedy: dict[str, Any], replaces: bool) -> str:
    def words(*names: str) -> str:
        return ", ".join(f"{k}: {json.dumps(remedy[k], ensure_ascii=False)}" for k in names)

    preposition, verb = ("in", "set") if replaces else ("to", "add")
    place = f"{preposition} turn {remedy['turn']}, " if "turn" in remedy else ""
    advice = f"{place}{verb} {words(*(k for k in remedy if k not in ('turn', 'critical')))}"
    if "critical" in remedy:
        advice += "; and mark the case `critical`, as the gate lets one failing case through"
    return advice


def _conclude(found: MutationReport, suite: Suite, floor: float | None) -> None:
    """With no floor the study only informs, but it is never a pass on what it could not measure."""
    total = found.total
    controls = found.trivial_agents + found.faulty_settings
    unstopped = [f"{each.name} passes the gate" for each in controls if each.verdict == "pass"]
    failures = list(unstopped) if floor is not None else []
    breakages = [
        f"{each.name} could not be measured" for each in controls if each.verdict == "broken"
    ]
    if total.rate is None:
        breakages.append("no fault could be applied to these runs")
    elif floor is not None and total.rate < floor:
        is_certain = (total.caught + total.errors) / total.applied < floor
        below = f"the catch rate of {total.rate:.3f} is below its floor of {floor:g}"
        (failures if is_certain else breakages).append(below)
    if total.errors > suite.settings.gate.errors_allowed(total.applied):
        breakages.append(f"{total.errors} mutants could not be scored")
    found.verdict = "fail" if failures else "broken" if breakages else "pass"
    met = f"the floor of {floor:g} is met" if floor is not None else NO_FLOOR
    found.reasons = failures + breakages or [*unstopped, met]
    if total.applied and (
        idle := [name for name, each in found.faults.items() if not each.applied]
    ):
        found.reasons.append(
            f"the rate says nothing of {len(idle)} of the {len(FAULTS)} faults, which made no "
            f"mutant: {format_list(idle)}"
        )
