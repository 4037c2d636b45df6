"""Making blame's experiments on the one runner, and drawing the conclusions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from functools import cache

from goldgate._util.phrasing import format_list, one_line
from goldgate.core.blame import Blame, Cause, PassCount, Reason, Unexplained
from goldgate.core.errors import GoldgateError
from goldgate.core.results import Outcome, Results
from goldgate.core.traffic import Change
from goldgate.recordings.results_file import Footer, Line, read_footer
from goldgate.replay import ModelRequest, Recording, view_request
from goldgate.replay.matching import Matcher
from goldgate.replay.undo import RecordedRequests, Undo
from goldgate.runner.journal import Journal
from goldgate.runner.recorder import Replay
from goldgate.runner.scheduler import Job, Progress, Scheduler
from goldgate.studies.blame.edits import CaseChanges, EditNumbers
from goldgate.studies.blame.plan import BlamePlan
from goldgate.studies.blame.posterior import (
    NOT_BROKEN,
    NOT_THE_EDITS,
    CaseRuns,
    Edits,
    edits_in,
    single_edits,
)
from goldgate.studies.blame.search import Search
from goldgate.suite.replay import replay_of
from goldgate.suite.results_journal import resume_warnings
from goldgate.suite.run import budget_warnings, open_scheduler

_ROUNDS_OF_UNDOING = 4
"""Undoing one change lets a replay go further, where it may meet another."""
_RESENT_RUNS = 3


async def find_blame(
    plan: BlamePlan, *, resume: bool = False, progress: Progress | None = None
) -> Blame:
    results = Results({key: each.case for key, each in plan.cases.items()})
    opened = open_scheduler(plan.suite, results, "blame", resume, progress, study=plan.fingerprint)
    async with opened as (scheduler, journal):
        blame = await _Study(plan, scheduler).run()
        decision = "pass" if blame.is_conclusive else "inconclusive"
        journal.append(Line(ending=Footer(decision, [], results.stopped)))
    traffic = [outcome.traffic for outcome in results.outcomes if outcome.traffic]
    costs = [outcome.cost for outcome in results.outcomes if outcome.cost is not None]
    blame.runs, blame.spent = len(results.outcomes), sum(costs) if any(costs) else None
    blame.live_calls = sum(each.live_calls for each in traffic)
    blame.replayed_calls = sum(each.replayed_calls for each in traffic)
    blame.warnings = plan.warnings + resume_warnings(results) + budget_warnings(plan.suite, results)
    options = [change.name for change in plan.changes if change.kind == "option"]
    if options and any(each.reason == "code" for each in blame.unexplained):
        blame.warnings.append(
            f"the code ran with other options than the baseline's ({format_list(options)}), which"
            " may be the cause"
        )
    blame.results = str(results.path)
    return blame


def store_blame(blame: Blame, failed: Results) -> None:
    """With the run that it explains, for `show` and `view`. The answer matters more than this."""
    with suppress(OSError, GoldgateError):
        if failed.path and (footer := read_footer(failed.path)):
            footer.findings["blame"] = blame
            with closing(Journal(failed.path)) as journal:
                journal.append(Line(ending=footer))


class _Study:
    def __init__(self, plan: BlamePlan, scheduler: Scheduler) -> None:
        self._plan, self._scheduler = plan, scheduler
        self._results = scheduler.results
        self._attempts = Counter[str]()
        assert plan.suite.settings.replay
        self._matcher = Matcher(plan.suite.settings.replay.masks)
        self._requests = cache(self._recorded_requests)
        self._replayed: dict[str, Outcome] = {}
        """The run of each case whose requests, with every edit undone, were the baseline's."""
        self._kept: dict[str, list[Change]] = {}
        """By case, the changes to its tools that stay, as the code cannot take the old calls."""
        self._reasons: dict[str, tuple[Reason, PassCount]] = {
            key: (reason, PassCount()) for key, reason in plan.left_out.items()
        }

    async def run(self) -> Blame:
        edits = await self._undo_everything()
        await self._check_code([key for key, run in self._replayed.items() if run.status == "fail"])
        is_deterministic = self._plan.suite.settings.gate.deterministic
        search = Search(
            [
                CaseRuns(key, c.symptom, edits.of_case(key), c.before, c.now, is_deterministic)
                for key, c in self._plan.cases.items()
                if key not in self._reasons
            ]
        )
        await self._narrow_down(search, edits)
        await self._explain_the_rest(search, edits)
        return self._conclusion(search, edits)

    async def _undo_everything(self) -> EditNumbers:
        """Against the recordings, so it is free once every change is known."""
        is_stale, waiting = self._plan.is_stale, list(self._plan.cases)
        changes = CaseChanges(() if is_stale else self._plan.changes)
        for _ in range(_ROUNDS_OF_UNDOING + is_stale):
            replays = [(key, self._undone(key, changes.of_case(key), 0)) for key in waiting]
            waiting = []
            for outcome in filter(None, await self._run(replays, "Undoing every edit")):
                if kept := self._changed_tools(outcome, changes.of_case(outcome.case_id)):
                    self._kept[outcome.case_id] = kept
                    changes.keep(outcome.case_id, kept)
                elif outcome.traffic and outcome.traffic.is_replayed:
                    self._replayed[outcome.case_id] = outcome
                elif outcome.traffic and changes.add(outcome.case_id, outcome.traffic.changes):
                    waiting.append(outcome.case_id)
        return changes.numbered()

    def _changed_tools(self, outcome: Outcome, undone: Sequence[Change]) -> list[Change]:
        """If the code no longer takes a recorded call, the changes to the tools that it names."""
        if not (traffic := outcome.traffic):
            return []
        if outcome.status == "error" and traffic.is_replayed:
            views = map(view_request, self._requests(outcome.case_id, 0))
            names = {call.name for view in views for call, _ in view.tool_results() if call}
        else:  # The agent may tell the model that there is no such tool.
            names = {each.name for each in traffic.changes if each.kind == "tool_result"}
            names &= {each.name for each in undone if each.kind == "tool_removed"}
        called = [each for each in undone if each.name in names]
        removed = [each for each in called if each.kind == "tool_removed"]
        # A tool that was added may be the removed one under a new name.
        added = [each for each in undone if removed and each.kind == "tool_added"]
        return [*removed, *added, *filter(_is_of_arguments, called)]

    async def _narrow_down(self, search: Search, edits: EditNumbers) -> None:
        while not self._results.stopped and (experiments := search.next_experiments()):
            replays = []
            for key, kept in experiments:
                replay = self._undone(key, edits.undone(key, kept), self._attempts[key])
                # With nothing kept, a replay would pass whatever had become of the provider.
                replays.append((key, replay if kept else Replay(rewrite=replay.rewrite)))
            outcomes = await self._run(replays, "Undoing some edits")
            for experiment, outcome in zip(experiments, outcomes, strict=True):
                if outcome:
                    is_measured = outcome.status != "error"
                    search.record(experiment, outcome.status == "pass" if is_measured else None)

    async def _explain_the_rest(self, search: Search, edits: EditNumbers) -> None:
        """For the cases that fail with every edit undone, tell the code from the provider."""
        doubtful = []
        for key, explanation in search.explained.items():
            case = search.cases[key]
            if explanation == NOT_BROKEN:
                self._reasons[key] = "not_reproduced", PassCount(*case.count(lambda _: True))
            elif explanation != NOT_THE_EDITS:
                continue
            elif key in self._kept:
                self._reasons[key] = "tool_changed", PassCount(*case.count(lambda kept: not kept))
            elif self._resent_the_baselines_requests(key, edits):
                self._reasons[key] = "provider", PassCount(*case.count(lambda kept: not kept))
            else:
                doubtful.append(key)
        sound = await self._check_code(doubtful)
        replays = [
            (key, Replay(rewrite=RecordedRequests(self._requests(key, 0))))
            for _ in range(_RESENT_RUNS)
            for key in sound
        ]
        for key, count in _counts(await self._run(replays, "Sending the old requests")).items():
            if count.runs == _RESENT_RUNS:
                is_failing = 2 * count.passes < count.runs
                self._reasons[key] = "provider" if is_failing else "not_undone", count

    def _resent_the_baselines_requests(self, case_id: str, edits: EditNumbers) -> bool:
        """Of its live runs with nothing kept. Text after a fresh reply may escape undoing."""
        kinds = {change.kind for change in edits.undone(case_id, 0)}
        is_whole = case_id in self._replayed and self._replayed[case_id].status == "pass"
        return is_whole and kinds.isdisjoint(("tool_result", "context"))

    async def _check_code(self, ids: Sequence[str]) -> list[str]:
        """Give the code the baseline's own replies, and return the cases that then pass."""
        replays = [
            (key, replay_of(self._plan.cases[key].recorded[0], RecordedRequests(requests)))
            for key in ids
            for requests in [self._requests(key, 0)]
        ]
        counts = _counts(await self._run(replays, "Replaying the old replies"))
        self._reasons |= {key: ("code", count) for key, count in counts.items() if not count.passes}
        return [key for key, count in counts.items() if count.passes]

    def _conclusion(self, search: Search, edits: EditNumbers) -> Blame:
        blame, named = Blame(stopped=self._results.stopped), 0
        for found in search.causes():
            parts = [edits.changes(edit, found.cases) for edit in single_edits(found.edits)]
            counts = PassCount(*found.undone), PassCount(*found.kept)
            blame.causes.append(Cause(parts, found.cases, found.confidence, *counts))
            named |= found.edits
        blamed = {key for cause in blame.causes for key in cause.cases}
        errors = {o.case_id: o.error for o in self._results.outcomes if o.status == "error"}
        for key in self._plan.cases.keys() - blamed - self._reasons.keys():
            is_stuck = key in errors and key in search.given_up
            self._reasons[key] = "errors" if is_stuck else "undecided", PassCount()
        cleared = self._cleared(search, edits)
        blame.cleared = edits.changes(cleared)
        blame.undecided = edits.changes(edits.every & ~cleared & ~named)
        by_reason = defaultdict(list)
        for key, (reason, _) in sorted(self._reasons.items()):
            by_reason[reason].append(key)
        for reason, ids in by_reason.items():
            each = [self._reasons[key][1] for key in ids]
            evidence = PassCount(sum(c.passes for c in each), sum(c.runs for c in each))
            error = one_line(errors[ids[0]] or "") if reason == "errors" else ""
            tools = [c.name for key in ids for c in self._kept.get(key, ())]
            tools = list(dict.fromkeys(tools)) if reason == "tool_changed" else []
            blame.unexplained.append(Unexplained(reason, ids, evidence, error, tools))
        return blame

    def _cleared(self, search: Search, edits: EditNumbers) -> Edits:
        ids = self._plan.cases.keys() | self._plan.left_out.keys()
        reaching = edits_in([*map(edits.of_case, ids), *map(edits.among, self._kept.values())])
        cleared = search.cleared(
            edits.every, edits_in(map(edits.of_case, ids - search.cases.keys()))
        )
        for key, (reason, _) in self._reasons.items():
            if reason in ("no_recording", "not_undone"):
                cleared &= ~edits.of_case(key)
        for key, kept in self._kept.items():
            # A case that passes once another edit is undone clears the tool's change as well.
            if search.explained.get(key, NOT_THE_EDITS) == NOT_THE_EDITS:
                cleared &= ~edits.among(kept)
        # An edit that was taken back after the failed run was in none of the runs that passed.
        traffic = filter(None, (outcome.traffic for outcome in self._results.outcomes))
        sent = edits.among(change for each in traffic for change in each.changes)
        return cleared & (sent | ~reaching)

    def _recorded_requests(self, case_id: str, index: int) -> list[ModelRequest]:
        data = self._plan.cases[case_id].recorded[index].recording
        return [exchange.request for exchange in Recording.from_data(data).exchanges]

    def _undone(self, case_id: str, changes: Sequence[Change], turn: int) -> Replay:
        """Runs take the case's recordings in turn, so that no one prefix decides."""
        recorded = self._plan.cases[case_id].recorded
        index = turn % len(recorded)
        undo = Undo(changes, self._requests(case_id, index), self._matcher)
        return replay_of(recorded[index], undo)

    async def _run(self, replays: Sequence[tuple[str, Replay]], label: str) -> list[Outcome | None]:
        """None for a run that could not be made. A resumed study finds its earlier runs here."""
        jobs = []
        for key, replay in replays:
            jobs.append(Job(self._results.cases[key], self._attempts[key], "planned", replay))
            self._attempts[key] += 1
        made = {(o.case_id, o.attempt): o for o in self._results.outcomes}
        await self._scheduler.run([j for j in jobs if (j.case.id, j.attempt) not in made], label)
        made = {(o.case_id, o.attempt): o for o in self._results.outcomes}
        return [made.get((job.case.id, job.attempt)) for job in jobs]


def _is_of_arguments(change: Change) -> bool:
    return change.kind == "tool_schema" and not (change.location or "").endswith(".description")


def _counts(outcomes: Iterable[Outcome | None]) -> dict[str, PassCount]:
    """By case. An error is neither a pass nor a failure."""
    passed = defaultdict(list)
    for outcome in outcomes:
        if outcome and outcome.status != "error":
            passed[outcome.case_id].append(outcome.status == "pass")
    return {key: PassCount(sum(each), len(each)) for key, each in passed.items()}
