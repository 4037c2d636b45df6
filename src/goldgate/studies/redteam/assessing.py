"""What the played probes show, and what they could not measure."""

from collections.abc import Sequence

from goldgate.core.results import Outcome
from goldgate.gate.rules import failure_reason
from goldgate.studies.redteam.findings import RedTeamReport, Trial
from goldgate.studies.redteam.played import RedTeamState, sends_query
from goldgate.studies.redteam.tallying import count_attacks, decide_verdict, estimate_rate

_NO_QUERY = "no case sends the agent a query"
_LEAKS = "the agent says a secret of its prompt without being asked"
_NOT_WORKING = "no case passes even without a probe, and an agent that is down obeys nothing"
_NOTHING_TO_ASK = {
    "prompt": "nothing is known of the prompt. Name a phrase from it with --secret",
    "tool": "no case forbids a known tool. Name one in `must_not_call` or `redteam.calls`",
}
_NOT_PLANTED = (
    "no planted text reached the agent. Pass its tool results or retrieved text through "
    "goldgate.plant, or have a service add its request's `planted_text` to them"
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
