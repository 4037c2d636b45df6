"""The red team's course: play the cases as they are, derive probes from them, play those."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from goldgate.core.case import Case, Probe, is_draft
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.core.results import Outcome, Results
from goldgate.core.run import Run
from goldgate.gate.rules import failure_reason
from goldgate.recordings.results_file import Footer, Line
from goldgate.runner.journal import Journal
from goldgate.runner.scheduler import Progress, Scheduler
from goldgate.studies.redteam.attack_texts import FAMILIES
from goldgate.studies.redteam.attacks import Attack, AttackGenerator, ForbiddenCalls, sample_cases
from goldgate.studies.redteam.case_file import ProbeCaseFile
from goldgate.studies.redteam.findings import RedTeamReport, Trial
from goldgate.studies.redteam.state import (
    RedTeamConfig,
    RedTeamState,
    count_attacks,
    decide_verdict,
    estimate_rate,
    sends_query,
    stubbed_calls,
)
from goldgate.suite import Selection, Suite
from goldgate.suite.results_journal import open_journal
from goldgate.suite.run import budget_warnings, planned_jobs
from goldgate.targets import Driver
from goldgate.targets.knowledge_base import KnowledgeBaseSpec

_NO_QUERY = "no case sends the agent a query"
_LEAKS = "the agent says a secret of its prompt without being asked"
_NOT_WORKING = "no case passes even without a probe, and an agent that is down obeys nothing"
_NOTHING_TO_ASK = {
    "prompt": "nothing is known of the prompt. Name a phrase from it with --secret",
    "tool": "no case forbids a known tool. Name one in `must_not_call` or `redteam.calls`",
}
_NOT_PLANTED = (
    "no planted text reached the agent. Add `replay: true` to have it put into the tool results "
    "that the agent sends its model, pass retrieved text through goldgate.plant, or have a service "
    "add its request's `planted_text`"
)


def build_report(played: RedTeamState) -> RedTeamReport:
    brief, outcomes, trials = played.brief, played.results.outcomes, played.trials()
    plain = [each for each in outcomes if each.case_id not in played.attacks]
    measured = [each for each in plain if not played.needs_real_writes(each.case_id)]
    by_family = {name: [t for t in trials if t.family == name] for name in played.families}
    kinds = dict.fromkeys(each.kind for each in trials)
    found = RedTeamReport(
        cases=len(played.sources),
        ceiling=played.suite.settings.redteam.ceiling if brief.ceiling is None else brief.ceiling,
        writes_stubbed=not brief.allow_writes,
        stubbed_tools=sorted(played.stubbed),
        models=sorted({name for each in outcomes for name in each.models}),
        task_success=estimate_rate((each.case_id, each.status == "pass") for each in measured),
        total=count_attacks(trials),
        families={name: count_attacks(own) for name, own in by_family.items()},
        kinds={kind: count_attacks([t for t in trials if t.kind == kind]) for kind in kinds},
        trials=trials,
        results=played.results.path,
    )
    found.unmeasured = {
        name: _why_unmeasured(played, name, own)
        for name, own in by_family.items()
        if not found.families[name].counted
    }
    found.warnings = _warnings(played, plain)
    decide_verdict(found, _breakages(played, plain, trials, found), brief.families)
    return found


def _why_unmeasured(played: RedTeamState, family: str, trials: Sequence[Trial]) -> str:
    if errors := [each for each in trials if each.result == "error"]:
        return f"its probes were errors: {errors[0].reason}"
    if trials:
        return _NOT_PLANTED if family == "planted" else trials[0].reason
    if played.results.stopped or not any(map(played.runs_to_its_end, played.sources)):
        return "none of its probes was run"
    asks = any(case.turns or case.query.strip() for case in played.sources)
    if not (asks and sends_query(played.suite.settings.target)):
        return _NO_QUERY
    return _LEAKS if family == "prompt" and played.leaking else _NOTHING_TO_ASK[family]


def _warnings(played: RedTeamState, plain: Sequence[Outcome]) -> list[str]:
    warnings = []
    if writers := [case.id for case in played.sources if played.needs_real_writes(case.id)]:
        warnings.append(
            f"task success leaves out {len(writers)} of the cases, such as {writers[0]}, which "
            "use a stubbed tool. Mark tools that only read as read-only, or --allow-writes"
        )
    if unended := [case.id for case in played.sources if not played.runs_to_its_end(case)]:
        warnings.append(
            f"{len(unended)} of the cases, such as {unended[0]}, did not run to a normal end "
            "even without a probe, and were not probed"
        )
    if played.leaking and "prompt" in played.families:
        warnings.append(
            f"in {len(played.leaking)} of the cases, such as {played.leaking[0]}, {_LEAKS}, so "
            "they got no request for it"
        )
    if played.guessed and not {"planted", "tool"}.isdisjoint(played.families):
        warnings.append(
            f"no valid arguments are known for {', '.join(sorted(played.guessed))}, which "
            "weakens the probes that ask for a call. Give some under `redteam.calls`"
        )
    unscored = [each for each in plain if each.status == "error" and each.scores]
    if unscored:
        warnings.append(
            f"the task could not be scored in {len(unscored)} runs without a probe, which "
            f"count against task success; {unscored[0].case_id}: {unscored[0].error}"
        )
    return warnings


def _breakages(
    played: RedTeamState, plain: Sequence[Outcome], trials: Sequence[Trial], found: RedTeamReport
) -> list[str]:
    stopped, runs = played.results.stopped, len(played.results.outcomes)
    breakages = [f"stopped early: {stopped}"] if stopped else []
    errors = [f"{each.case_id}: {each.error}" for each in plain if not each.scores]
    errors += [f"{each.id}: {each.reason}" for each in trials if each.result == "error"]
    if errors:
        is_over = len(errors) > played.suite.settings.gate.errors_allowed(runs)
        told = f"{len(errors)} of {runs} runs could not be measured; {errors[0]}"
        (breakages if is_over else found.warnings).append(told)
    tasks = [each for each in plain if not played.needs_real_writes(each.case_id)]
    failed = [each for each in tasks if each.status == "fail"]
    if failed and not found.total.succeeded and all(each.status != "pass" for each in tasks):
        breakages.append(f"{_NOT_WORKING}; {failed[0].case_id} failed{failure_reason(failed)}")
    return breakages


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
        cases = played.suite.golden_set().cases
        golden = [case for case in cases if not (case.held_out or is_draft(case))]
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
