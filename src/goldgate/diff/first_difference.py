"""Finding the first step at which two runs differ, and saying how.

A model rewords its messages in every run, and so does a simulated user. So calls, results and
contexts are compared first, across all turns, and messages only if those are the same.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from goldgate._util.phrasing import format_list, one_line
from goldgate.core.diff import DiffKind
from goldgate.diff.steps import RunStep

NO_DIFFERENCE = "takes the same recorded steps as before"

_LONGEST_NAME = 60


@dataclass(slots=True)
class FirstDifference:
    before: list[RunStep]
    after: list[RunStep]
    """Both runs, with parallel calls in the order in which they were paired."""
    shared: list[tuple[int, int]] = field(default_factory=list)
    """The positions of the calls and contexts that were the same before any differed."""
    kind: DiffKind = "none"
    change: str = NO_DIFFERENCE
    at: tuple[int | None, int | None] = (None, None)

    @property
    def depth(self) -> tuple[int, int]:
        """Larger for runs that stay together for longer."""
        later = ("argument", "result", "state", "answer", "ending", "none")
        return len(self.shared), later.index(self.kind) if self.kind in later else -1


def first_difference(
    before: Sequence[RunStep], after: Sequence[RunStep], compared: Sequence[str]
) -> FirstDifference:
    """`compared` names which of `call`, `result` and `context` count."""
    found = FirstDifference(list(before), list(after))
    if not _compare_actions(found, compared):
        _compare_outputs(found)
    return found


def _compare_actions(found: FirstDifference, compared: Sequence[str]) -> bool:
    olds, news = (
        [at for at, step in enumerate(steps) if step.kind in compared]
        for steps in (found.before, found.after)
    )
    for number in range(max(len(olds), len(news))):
        i, j = (side[number] if number < len(side) else None for side in (olds, news))
        if i is not None and j is not None:
            _pair_parallel_calls(found.before, i, found.after, j)
            old, new = found.before[i], found.after[j]
            if old.matches(new):
                if "result" not in compared or not (change := _result_change(old, new)):
                    found.shared.append((i, j))
                    continue
                found.kind, found.change, found.at = "result", change, (i, j)
                return True
        found.kind, found.change = _action_change(
            [found.before[at] for at in olds[number:]],
            [found.after[at] for at in news[number:]],
            [found.after[at] for at in news[:number]],
        )
        found.at = (
            None if found.kind == "added_call" else i,
            None if found.kind == "missing_call" else j,
        )
        return True
    return False


def _pair_parallel_calls(before: list[RunStep], i: int, after: list[RunStep], j: int) -> None:
    """Bring to `i` and `j` the calls of their batches that are equal, or else of one tool."""
    if before[i].matches(after[j]):
        return
    pairs = [(x, y) for x in _batch(before, i) for y in _batch(after, j)]
    equal = (pair for pair in pairs if before[pair[0]].matches(after[pair[1]]))
    alike = (pair for pair in pairs if before[pair[0]].name == after[pair[1]].name)
    x, y = next(equal, None) or next(alike, (i, j))
    before.insert(i, before.pop(x))
    after.insert(j, after.pop(y))


def _batch(steps: Sequence[RunStep], start: int) -> range:
    batch, end = steps[start].batch, start + 1
    while batch and end < len(steps) and steps[end].batch == batch:
        end += 1
    return range(start, end)


def _result_change(old: RunStep, new: RunStep) -> str:
    was, now = old.result, new.result
    had_error, has_error = (bool(each and each.kind == "error") for each in (was, now))
    if had_error != has_error:
        return f"gets {'an' if has_error else 'no'} error from {_name(new)}"
    if was and now and not was.matches(now):
        return f"gets a different {now.kind} from {_name(new)}"
    return ""


def _action_change(
    olds: Sequence[RunStep], news: Sequence[RunStep], earlier: Sequence[RunStep]
) -> tuple[DiffKind, str]:
    """`olds` and `news` start at the difference, and `earlier` is what the new run did before."""
    old, new = (side[0] if side and side[0].kind == "call" else None for side in (olds, news))
    if old and new and old.name == new.name:
        return "argument", _argument_change(old, new)
    is_postponed = bool(old and any(map(old.matches, news)))
    is_early = bool(new and any(map(new.matches, olds)))
    if old and new and is_postponed == is_early:
        if is_early:
            return "order", f"calls {_name(new)} before {_name(old)}"
        return "tool", f"calls {_name(new)} instead of {_name(old)}"
    if new and (is_postponed or not old):
        verb = "repeats a call of" if any(map(new.matches, earlier)) else "adds a call of"
        return "added_call", f"{verb} {_name(new)}"
    if old:
        return "missing_call", f"skips a call of {_name(old)}"
    amount = "different" if olds and news else "less" if olds else "more"
    return "context", f"retrieves {amount} context"


def _argument_change(old: RunStep, new: RunStep) -> str:
    if new.status != old.status:
        article = f"{'an' if new.status in ('executed', 'invalid') else 'a'} {new.status}"
        return f"makes {article} call of {_name(new)}"
    if not (isinstance(old.value, dict) and isinstance(new.value, dict)):
        return f"calls {_name(new)} with different arguments"
    was, now = old.value, new.value
    parts = {
        "with a different": [key for key in now if key in was and was[key] != now[key]],
        "with": [key for key in now if key not in was],
        "without": [key for key in was if key not in now],
    }
    told = (f"{words} {format_list(keys, 3, longest=40)}" for words, keys in parts.items() if keys)
    return f"calls {_name(new)} {' and '.join(told)}"


def _compare_outputs(found: FirstDifference) -> None:
    def positions(kind: str) -> tuple[list[int], list[int]]:
        sides = found.before, found.after
        olds, news = ([at for at, step in enumerate(s) if step.kind == kind] for s in sides)
        return olds, news

    def differing(olds: list[int], news: list[int]) -> tuple[int, int] | None:
        pairs = zip(olds, news, strict=False)
        return next((p for p in pairs if not found.before[p[0]].matches(found.after[p[1]])), None)

    olds, news = positions("answer")
    if len(olds) != len(news) or differing(*positions("user")):
        olds, news = olds[-1:], news[-1:]  # Earlier ones answer different messages.
    endings = [next(iter(side), None) for side in positions("ending")]
    if at := differing(*positions("state")):
        found.kind, found.change, found.at = "state", "leaves a different state", at
    elif at := differing(olds, news):
        declines = found.after[at[1]].name and not found.before[at[0]].name
        change = "declines to answer" if declines else "gives a different answer"
        found.kind, found.change, found.at = "answer", change, at
    elif differing(*positions("ending")) or (endings[0] is None) != (endings[1] is None):
        ending = "normally" if endings[1] is None else f"with {found.after[endings[1]].text}"
        found.kind, found.change = "ending", f"ends {one_line(ending, _LONGEST_NAME)}"
        found.at = endings[0], endings[1]
    elif olds and not news:
        found.kind, found.change, found.at = "answer", "gives no answer", (olds[0], None)


def _name(call: RunStep) -> str:
    return one_line(call.name, _LONGEST_NAME)
