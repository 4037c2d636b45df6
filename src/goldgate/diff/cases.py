"""From all of a case's old and new runs to one pair, and from cases to groups."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from goldgate.core.diff import CaseDiff, DiffGroup
from goldgate.core.run import Run
from goldgate.diff.alignment import aligned_steps
from goldgate.diff.first_difference import FirstDifference, first_difference
from goldgate.diff.noise import noisy_fields, without_noise
from goldgate.diff.steps import run_steps
from goldgate.diff.volatile import calls_digest

MOST_RUNS = 10
"""Of each side of a case. Every old one is compared with every new one."""
CALL_KINDS = ("tool", "added_call", "missing_call", "order", "argument")


@dataclass(frozen=True, slots=True)
class ScoredRun:
    run: Run
    status: str
    attempt: int = 0


def diff_case(
    case_id: str,
    before: Sequence[ScoredRun],
    after: Sequence[ScoredRun],
    status: str = "fail",
    *,
    calls_only: bool = False,
) -> CaseDiff | None:
    """The most common way in which the new runs with this status leave the old ones.

    Failing runs are compared with passing ones, and the reverse, as far as there are any.
    Each new run is set beside the old run that it follows for longest, so a route that the old
    runs also took is no difference. With `calls_only`, results and contexts are not compared.
    """
    olds = _preferring("fail" if status == "pass" else "pass", before)
    news = _preferring(status, after)
    if not (olds and news):
        return None
    old_steps, new_steps = ([run_steps(each.run) for each in side] for side in (olds, news))
    noisy = noisy_fields(old_steps, arguments=True) | noisy_fields(new_steps, arguments=False)
    old_steps, new_steps = (
        [[without_noise(step, noisy) for step in steps] for steps in side]
        for side in (old_steps, new_steps)
    )

    def closest(at: int) -> tuple[FirstDifference, Run, ScoredRun]:
        new = news[at]
        found = [
            first_difference(steps, new_steps[at], _compared(old.run, new.run, calls_only))
            for old, steps in zip(olds, old_steps, strict=True)
        ]
        best = max(range(len(found)), key=lambda index: found[index].depth)
        return found[best], olds[best].run, new

    candidates = [closest(at) for at in range(len(news))]
    counts = Counter(found.change for found, _, _ in candidates)
    found, old, new = max(candidates, key=lambda each: counts[each[0].change])
    notes = []
    if (old.tool_calls is None) != (new.run.tool_calls is None):
        side = "old" if old.tool_calls is None else "new"
        notes.append(f"the {side} run's calls were not recorded")
    if len(counts) > 1:
        notes.append(f"in {counts[found.change]} of the {len(news)} runs compared")
    steps, first = aligned_steps(found)
    return CaseDiff(case_id, found.kind, found.change, steps, first, new.attempt, "; ".join(notes))


def group_diffs(diffs: Iterable[CaseDiff], *, failing: bool) -> list[DiffGroup]:
    """The largest group first."""
    groups: dict[str, DiffGroup] = {}
    for diff in diffs:
        group = groups.setdefault(diff.change, DiffGroup(diff.kind, diff.change, failing, []))
        group.cases.append(diff)
    return sorted(groups.values(), key=lambda group: -len(group.cases))


def _preferring(status: str, runs: Sequence[ScoredRun]) -> list[ScoredRun]:
    measured = sorted((run for run in runs if run.status != "error"), key=lambda run: run.attempt)
    runs = [run for run in measured if run.status == status] or measured
    if len(runs) > MOST_RUNS:  # Each route is kept before any is kept twice.
        seen: Counter[str | None] = Counter()

        def repeats(run: ScoredRun) -> int:
            seen[digest := calls_digest(run.run)] += 1
            return seen[digest]

        runs.sort(key=repeats)
    return runs[:MOST_RUNS]


def _compared(old: Run, new: Run, calls_only: bool) -> list[str]:
    known = {
        "call": old.tool_calls is not None and new.tool_calls is not None,
        "result": not calls_only,
        "context": not calls_only and old.contexts is not None and new.contexts is not None,
    }
    return [kind for kind, holds in known.items() if holds]
