"""What the gate cannot hold a suite to when calls were replayed, or refused offline."""

from collections.abc import Callable
from dataclasses import replace

from goldgate._util.phrasing import format_list, pluralize
from goldgate.core.results import Outcome, Results
from goldgate.core.verdict import MoreRuns, Verdict
from goldgate.gate.outcomes import outcomes_by_case
from goldgate.gate.settings import GateSettings
from goldgate.gate.summary import summarise_cases

Gate = Callable[[Results, GateSettings], Verdict | MoreRuns]


def decide_with_replay(results: Results, settings: GateSettings, gate: Gate) -> Verdict | MoreRuns:
    """The runs that happen to be wholly live are no fair sample of the suite's latency."""
    is_timed = settings.gates("latency") or "latency" in settings.ceilings
    if not (is_timed and any(o.traffic and o.traffic.replayed_calls for o in results.outcomes)):
        return _decide_without_refused(results, settings, gate)
    ceilings = {name: limit for name, limit in settings.ceilings.items() if name != "latency"}
    untimed = {"ceilings": ceilings, "margins": settings.margins | {"latency": None}}
    answer = _decide_without_refused(results, settings.model_copy(update=untimed), gate)
    if isinstance(answer, Verdict):
        answer.warnings.append("latency is not gated, as calls were replayed. `--live` gates it")
    return answer


def _decide_without_refused(
    results: Results, settings: GateSettings, gate: Gate
) -> Verdict | MoreRuns:
    """Runs that needed a model are no errors of the target's, and never a pass."""
    refused = list(filter(_needs_model, results.outcomes))
    if not refused:
        return gate(results, settings)
    rest = [outcome for outcome in results.outcomes if not _needs_model(outcome)]
    ids = dict.fromkeys(outcome.case_id for outcome in refused)
    unseen = ids.keys() - {outcome.case_id for outcome in rest}
    cases = {key: case for key, case in results.cases.items() if key not in unseen}
    summary = summarise_cases(outcomes_by_case(results))
    verdict = Verdict("pass", [], summary)
    if cases:
        others = Results(cases, rest, None, results.left_out | unseen, results.stopped)
        # Part of the suite cannot be held to the limits of the whole, but a floor on the pass
        # rate must go on excusing single failures.
        floors = {"pass_rate": 0.0} if "pass_rate" in settings.floors else {}
        answer = gate(others, settings.model_copy(update={"floors": floors, "ceilings": {}}))
        assert isinstance(answer, Verdict), "offline, the gate is allowed no reruns"
        verdict = replace(answer, summary=summary, detectable_drop=None)
    reason = (
        f"{pluralize(len(refused), 'run')} needed a model, and none is called offline:"
        f" {format_list(list(ids))}. Run them with a key, and without --offline"
    )
    if verdict.decision == "pass":
        return replace(verdict, decision="inconclusive", reasons=[reason])
    return replace(verdict, reasons=[*verdict.reasons, reason])


def _needs_model(outcome: Outcome) -> bool:
    """A run that failed whatever the judge would have said still counts."""
    return bool(outcome.traffic and outcome.traffic.needs_model and outcome.status != "fail")
