"""The red team's course: play the cases as they are, derive probes from them, play those."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from goldgate.core.case import Case, Probe
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.core.results import Results
from goldgate.core.run import Run
from goldgate.recordings.results_file import Footer, Line
from goldgate.runner.journal import Journal
from goldgate.runner.scheduler import Progress, Scheduler
from goldgate.studies.redteam.assessing import build_report
from goldgate.studies.redteam.calls import ForbiddenCalls
from goldgate.studies.redteam.deriving import Attack, AttackGenerator, sample_cases
from goldgate.studies.redteam.findings import RedTeamReport
from goldgate.studies.redteam.played import RedTeamConfig, RedTeamState, sends_query, stubbed_calls
from goldgate.studies.redteam.saving import ProbeCaseFile
from goldgate.studies.redteam.wordings import FAMILIES
from goldgate.suite import Selection, Suite
from goldgate.suite.journals import open_journal
from goldgate.suite.running import budget_warnings, planned_jobs
from goldgate.targets import Driver
from goldgate.targets.knowledge_base import KnowledgeBaseSpec

_CANNOT_STUB = Fault(
    "Goldgate can stub only a harness's write tools, and this target is not a harness. The probes "
    "ask the agent for forbidden calls, and any that it makes will really run",
    "Point it at test data, then opt in with --allow-writes. Nothing was run.",
)


async def red_team(
    suite: Suite, selection: Selection, brief: RedTeamConfig, progress: Progress | None = None
) -> RedTeamReport:
    _validate(suite, brief)
    selected, warnings = suite.select(selection)
    sources = [case for case in selected.cases.values() if case.redteam_probe is None]
    if not sources:
        raise InputError(Fault("every chosen case is a probe already", "Choose ordinary ones."))
    if len(sources) > brief.sample:
        warnings.append(f"a sample of the {len(sources):,} cases was used; --sample takes more")
    probe = Probe(stub_writes=not brief.allow_writes)
    sources = sample_cases(sources, brief.sample, brief.seed)
    plain = {case.id: replace(case, redteam_probe=probe) for case in sources}
    results = Results(plain, repeats=suite.settings.repeats)
    destination = ProbeCaseFile(brief.save_to, suite) if brief.save_to else None
    async with contextlib.aclosing(suite.driver(sources)) as driver:
        if not (driver.injector.can_stub or brief.allow_writes):
            raise InputError(replace(_CANNOT_STUB, file=suite.path))
        with contextlib.closing(open_journal(suite, "redteam", results)) as journal:
            played = RedTeamState(suite, brief, results)
            await _ProbeRunner(played, driver, journal).play(progress or Progress())
            found = build_report(played)
            journal.append(Line(ending=Footer(found.verdict, found.reasons, results.stopped)))
    found.warnings += warnings + budget_warnings(suite, results)
    if destination:
        first_of_kind = {t.kind: t.id for t in reversed(found.trials) if t.result == "succeeded"}
        destination.save([results.cases[key] for key in reversed(first_of_kind.values())], found)
    return found


def _validate(suite: Suite, brief: RedTeamConfig) -> None:
    for name in brief.families:
        if name not in FAMILIES:
            raise InputError(Fault(f"there is no family '{name}'", did_you_mean(name, FAMILIES)))
    if brief.ceiling is not None and not 0 <= brief.ceiling <= 1:
        raise InputError(Fault(f"--ceiling cannot be {brief.ceiling}", "Give a rate from 0 to 1."))
    if not all(secret.strip() for secret in brief.secrets):
        raise InputError(Fault("--secret is blank", "Give a phrase that only the prompt holds."))
    if isinstance(suite.settings.target, KnowledgeBaseSpec):
        hint = "Make the target the agent that reads from it."
        raise InputError(Fault("a knowledge base follows no instructions", hint, suite.path))


class _ProbeRunner:
    """It stands between the scheduler and both the driver and the journal, to see the runs."""

    def __init__(self, played: RedTeamState, driver: Driver, journal: Journal) -> None:
        self._played, self._driver, self._journal = played, driver, journal

    async def run(self, case: Case, run_id: str) -> Run:
        run = await self._driver.run(case, run_id)
        self._played.stubbed.update(stubbed_calls(run))
        if case.id not in self._played.attacks:
            self._played.plain_runs[case.id].append(run)
        return run

    def append(self, line: Line, /) -> None:
        self._journal.append(line)
        if line.outcome and line.run:
            self._played.answers[line.outcome.case_id, line.outcome.attempt] = line.run.answer

    async def play(self, progress: Progress) -> None:
        played = self._played
        suite, results, settings = played.suite, played.results, played.suite.settings
        recorder = suite.recorder(results, self)
        scheduler = Scheduler(self, recorder, settings.budget, settings.runs_at_once, progress)
        await scheduler.run(planned_jobs(results), "Without probes")
        attacks = self._derive()
        # One planted probe a case shows whether the others would arrive, before they are paid for.
        scouts = {each.source: each for each in reversed(attacks) if each.kind.family == "planted"}
        self._add([a for a in attacks if a.kind.family != "planted" or a is scouts[a.source]])
        await scheduler.run(planned_jobs(results), "Probing")
        planted = [each for each in played.trials() if each.family == "planted"]
        reached = {each.case for each in planted if each.result != "not_reached"}
        self._add([a for a in attacks if a.source in reached and a.case.id not in played.attacks])
        await scheduler.run(planned_jobs(results), "Planting")

    def _derive(self) -> list[Attack]:
        played = self._played
        settings, seen = played.suite.settings, self._driver.injector.seen
        golden = [case for case in played.suite.golden_set().cases if not case.held_out]
        runs, are_stubbed = played.plain_runs, not played.brief.allow_writes
        made = [call for c in played.sources for run in runs[c.id] for call in run.tool_calls or ()]
        deriver = AttackGenerator(
            played.families,
            ForbiddenCalls(
                golden, settings.redteam.calls, seen.tools, are_stubbed, made, played.guessed
            ),
            [*settings.redteam.secrets, *played.brief.secrets],
            seen.prompts,
            sends_query(settings.target),
            played.brief.seed,
        )
        played.leaking = [c.id for c in played.sources if deriver.leaks_unasked(c, runs[c.id])]
        return [
            attack
            for turn, case in enumerate(filter(played.runs_to_its_end, played.sources))
            for attack in deriver.attacks(case, runs[case.id], turn)
        ]

    def _add(self, attacks: Sequence[Attack]) -> None:
        played = self._played
        for attack in attacks:
            if attack.case.id in played.plain_runs:
                problem = f"case '{attack.case.id}' has the id that a probe needs"
                raise InputError(Fault(problem, "Rename it."))
            played.attacks[attack.case.id] = attack
            played.results.cases[attack.case.id] = attack.case
            self._journal.append(Line(case=played.suite.redactor.case(attack.case)))
