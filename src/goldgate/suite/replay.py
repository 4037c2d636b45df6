"""Pairing a suite's runs with the baseline's recordings, and telling what came of that."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from goldgate._util.json_values import as_text
from goldgate._util.phrasing import format_list, one_line, pluralize
from goldgate.core.case import Case
from goldgate.core.fingerprint import fingerprint
from goldgate.core.results import Results
from goldgate.core.traffic import Change, ReplayTotals, Traffic
from goldgate.core.verdict import Verdict
from goldgate.gate.baseline import Baseline, StoredRun, current_record
from goldgate.gate.case_regressions import LONGEST_STREAK
from goldgate.replay import Capture, Rewrite, suggest_mask
from goldgate.runner.recorder import Replay
from goldgate.runner.scheduler import Job
from goldgate.suite.suite import Suite

_RECORD_AGAIN = "Run `goldgate baseline`"


@dataclass(frozen=True, slots=True)
class ReplayEstimate:
    """The most that a run can take, at each case's costliest recorded run, with none replayed."""

    recorded_runs: int
    """Planned runs that have a recording to replay."""
    planned_calls: int | None = 0
    planned_cost: float | None = 0.0
    """None if the baseline tells no price."""
    max_reruns: int = 0
    max_calls: int | None = 0
    max_cost: float | None = 0.0
    """Reruns included, within the budget."""


def recorded_runs(baseline: Baseline | None, case: Case) -> list[StoredRun]:
    """In the order in which they are paired: the same every time, and blind to the outcome."""
    if baseline is None or not (record := current_record(baseline, case)):
        return []
    runs = baseline.runs(case.id)
    numbered = [
        replace(each, outcome=replace(each.outcome, attempt=n)) for n, each in enumerate(runs)
    ]
    # A case's file lists its failures first.
    random.Random(fingerprint([case.id, record.runs])).shuffle(numbered)
    # Later repeats may have found the agent's caches filled, which a new process will not.
    return sorted(numbered, key=lambda each: not (each.recording or {}).get("first"))


def replay_of(stored: StoredRun, rewrite: Rewrite | None = None) -> Replay:
    if not _is_replayable(stored):
        return Replay(rewrite=rewrite)
    return Replay(stored.recording, rewrite, stored.run, stored.outcome)


def with_recordings(jobs: Iterable[Job], baseline: Baseline | None, *, is_live: bool) -> list[Job]:
    """Each recording serves one attempt, so attempts beyond the baseline's are live."""
    paired, attempts = list(jobs), defaultdict(list)
    for position, job in enumerate(paired):
        attempts[job.case.id].append(position)
    for positions in attempts.values():
        runs = recorded_runs(baseline, paired[positions[0]].case)
        for position in positions:
            if (job := paired[position]).attempt < len(runs):
                replay = replace(replay_of(runs[job.attempt]), is_live=is_live)
                paired[position] = job._replace(replay=replay)
    return paired


def passing_replays(results: Results, baseline: Baseline | None) -> list[Job]:
    """A recorded failure may never reach the code or the tool that broke, and a pass does."""
    outcomes = defaultdict(list)
    for outcome in results.outcomes:
        outcomes[outcome.case_id].append(outcome)
    jobs = []
    for case_id, made in outcomes.items():
        seen = [o.traffic for o in made if o.traffic and o.traffic.is_exact and o.status == "fail"]
        is_blind = all(each.recorded and each.recorded.status == "fail" for each in seen)
        has_rerun = any(outcome.phase == "rerun" for outcome in made)
        if len(seen) == len(made) and is_blind and not has_rerun:
            case = results.cases[case_id]
            runs = filter(_is_replayable, recorded_runs(baseline, case))
            if passed := next((each for each in runs if each.outcome.status == "pass"), None):
                jobs.append(Job(case, len(made), "rerun", replay_of(passed)))
    return jobs


def estimate(results: Results, baseline: Baseline | None, suite: Suite) -> ReplayEstimate:
    """A case without a recording is taken to cost as much as the costliest that has one."""
    mode, settings = suite.replay_mode, suite.settings
    repeats, recorded = results.repeats or 1, 0
    calls, costs = list[float](), list[float]()
    for case in results.cases.values():
        runs = recorded_runs(baseline, case)
        recorded += 0 if mode == "live" else sum(map(_is_replayable, runs[:repeats]))
        if counts := [len(each.recording["calls"]) for each in runs if each.recording]:
            calls.append(max(counts))
        if prices := [each.run.cost for each in runs if each.run.cost is not None]:
            costs.append(max(prices))

    if mode == "offline":
        return ReplayEstimate(recorded)
    cases, budget = len(results.cases), settings.budget
    limits = [cases * LONGEST_STREAK if baseline else 0, settings.gate.max_reruns]
    limits.append(budget.runs and max(0, budget.runs - cases * repeats))
    reruns = min(limit for limit in limits if limit is not None)

    def totals(known: list[float]) -> tuple[float, float]:
        one_round = sum(known) + (cases - len(known)) * max(known)
        planned = repeats * one_round
        most = planned + min(reruns * max(known), LONGEST_STREAK * one_round)
        return planned, min(most, budget.runs * max(known)) if budget.runs else most

    planned_calls, max_calls = map(round, totals(calls)) if calls else (None, None)
    planned_cost, max_cost = totals(costs) if costs else (None, None)
    if max_cost and budget.cost is not None:
        # Runs that are in flight when the budget is reached still finish.
        max_cost = min(max_cost, budget.cost + settings.runs_at_once * max(costs))
    return ReplayEstimate(recorded, planned_calls, planned_cost, reruns, max_calls, max_cost)


def add_replay(verdict: Verdict, results: Results, *, is_live: bool) -> None:
    """Give a verdict its `changes`, its `replay` totals, and what to do about misses."""
    every = [outcome.traffic for outcome in results.outcomes if outcome.traffic]
    replayed = sum(each.is_replayed for each in every)
    refused = sum(each.needs_model and not each.is_replayed for each in every)
    unattributed = sum(each.unattributed_calls for each in every)
    verdict.replay = ReplayTotals(
        replayed_runs=replayed,
        live_runs=len(every) - replayed - refused,
        replayed_calls=sum(each.replayed_calls for each in every),
        live_calls=sum(each.live_calls for each in every),
        spent=_total([each.spent for each in every]),
        saved=_total([each.saved for each in every]),
        unattributed_calls=unattributed,
        refused_runs=sum(each.needs_model for each in every),
    )
    if unattributed and not refused:
        verdict.replay.live_calls += unattributed
        verdict.replay.spent = None
    reached: dict[Change, set[str]] = defaultdict(set)
    for outcome in results.outcomes:
        for change in outcome.traffic.changes if outcome.traffic else ():
            reached[change].add(outcome.case_id)
    changes = (replace(change, cases=tuple(sorted(ids))) for change, ids in reached.items())
    verdict.changes = sorted(changes, key=lambda each: (-len(each.cases), each.cases))
    verdict.warnings += capture_warnings(results)
    if not is_live:
        verdict.warnings += _miss_warnings(results, verdict)


def option_changes(
    options: Mapping[str, Any], results: Results, baseline: Baseline | None
) -> list[Change]:
    """Every run is given the options, so they reach each case that had a recording."""
    ids = sorted({o.case_id for o in results.outcomes if o.traffic and o.traffic.recorded})
    if baseline is None or not ids:
        return []
    before, after = (
        {name: as_text(value) for name, value in each.items()}
        for each in (baseline.options, options)
    )
    return [
        Change("option", name, before.get(name), after.get(name), cases=tuple(ids))
        for name in sorted(before | after)
        if (name in before, baseline.options.get(name)) != (name in after, options.get(name))
    ]


@contextmanager
def calls_on_import(warnings: list[str]) -> Iterator[None]:
    """Around the loading of the user's code, which may build an index before any run."""
    capture = Capture()
    with capture.hooked():
        yield
    if calls := capture.unattributed_calls:
        warnings.append(
            f"loading your code made {pluralize(calls, 'model call')}, which the figures leave"
            " out. Such calls are never replayed, and --offline refuses them, so keep their"
            " results in a file"
        )


def capture_warnings(results: Results) -> Iterator[str]:
    """What kept calls from being recorded."""
    traffic = [outcome.traffic for outcome in results.outcomes if outcome.traffic]
    is_measured = any(outcome.traffic and outcome.status != "error" for outcome in results.outcomes)
    if unattributed := sum(each.unattributed_calls for each in traffic):
        yield (
            f"{pluralize(unattributed, 'model call')} could be tied to no run, and so can be"
            " neither recorded nor replayed. A service must pass on the header x-goldgate-run, and"
            " a thread that serves many runs must be given each run's context"
        )
    elif is_measured and not any(map(_saw_a_call, traffic)):
        yield (
            "`replay` is on, but no model call was seen. A command or a service must take its"
            " provider's base URL from the environment"
        )


def recording_warnings(results: Results, *, keeps_runs: bool) -> Iterator[str]:
    """For `goldgate baseline`."""
    if not keeps_runs:
        yield "`keep_runs` is false, so no model traffic is stored and nothing can be replayed"
    elif results.outcomes and not any(outcome.traffic for outcome in results.outcomes):
        yield f"--from stores no model traffic, so these runs cannot be replayed. {_RECORD_AGAIN}"
    yield from capture_warnings(results)
    if ids := {o.case_id for o in results.outcomes if o.traffic and o.traffic.is_redacted}:
        yield (
            f"redaction altered the model traffic of {format_list(sorted(ids))}, so those runs"
            " cannot be replayed"
        )


def _miss_warnings(results: Results, verdict: Verdict) -> Iterator[str]:
    planned = [
        (o.case_id, o.traffic) for o in results.outcomes if o.traffic and o.phase == "planned"
    ]
    bare = {
        case_id
        for case_id, each in planned
        if _saw_a_call(each) and not (each.recorded or results.cases[case_id].held_out)
    }
    if bare:
        yield (
            f"some runs of {format_list(sorted(bare))} have no recording to replay. "
            f"{_RECORD_AGAIN}; a recording that redaction alters is never replayed"
        )
    if not any(each.is_replayed for _, each in planned) and (hint := _mask_hint(verdict.changes)):
        yield f"no run was replayed whole, since {hint}"


def _mask_hint(changes: Sequence[Change]) -> str | None:
    """Text that was only added or removed is an edit, and no mask would help."""
    edited = [c for c in changes if c.before and c.after and c.kind not in ("model", "parameter")]
    if not edited:
        return None
    masks = {change: suggest_mask(change) for change in edited}
    counts = Counter(mask for change, mask in masks.items() if mask for _ in change.cases)
    mask = counts.most_common(1)[0][0] if counts else None
    shown = next(change for change in edited if masks[change] == mask)
    pattern = (mask or "REGULAR EXPRESSION").replace("'", "''")
    return (
        f'"{one_line(shown.before or "")}" became "{one_line(shown.after or "")}". If that is an'
        " edit, run `goldgate baseline` once it is merged, so that later runs replay again. If"
        f" the text varies by itself, mask it: replay: {{masks: ['{pattern}']}}"
    )


def _is_replayable(stored: StoredRun) -> bool:
    return stored.recording is not None and not stored.recording.get("redacted")


def _saw_a_call(traffic: Traffic) -> bool:
    return bool(traffic.live_calls or traffic.replayed_calls or traffic.needs_model)


def _total(amounts: Sequence[float | None]) -> float | None:
    return None if None in amounts else round(sum(each or 0.0 for each in amounts), 9)
