"""Pairing expected calls with actual ones, one to one and as many as can be."""

from collections import deque
from collections.abc import Callable, Sequence

from goldgate.core.case import ExpectedCall, MatchMode
from goldgate.core.run import ToolCall

Fits = Callable[[ExpectedCall, ToolCall], bool]


class BipartiteMatching:
    """A maximum bipartite matching, grown by one augmenting path for each expected call."""

    def __init__(self, calls: Sequence[ToolCall], fits: Fits) -> None:
        self._calls = calls
        self._fits = fits
        self._free = dict.fromkeys(range(len(calls)))
        self._holder: dict[int, ExpectedCall] = {}
        # Calls from which no free one could be reached. That never changes, so they are not
        # searched again, which keeps many failing additions quick.
        self._dead_ends: set[int] = set()

    def add(self, wanted: ExpectedCall) -> bool:
        """Give the expectation a call, moving earlier ones to other calls if that helps."""
        reached_from: dict[int, int | None] = {}
        queue: deque[int | None] = deque([None])
        while queue:
            held = queue.popleft()
            seeker = wanted if held is None else self._holder[held]
            for index in self._free:
                if self._fits(seeker, self._calls[index]):
                    del self._free[index]
                    while held is not None:
                        self._holder[index] = self._holder[held]
                        index, held = held, reached_from[held]
                    self._holder[index] = wanted
                    return True
            for index in self._holder.keys() - reached_from.keys() - self._dead_ends:
                if self._fits(seeker, self._calls[index]):
                    reached_from[index] = held
                    queue.append(index)
        self._dead_ends.update(reached_from)
        return False

    def paired(self) -> dict[int, ExpectedCall]:
        """By the index of its call, each expectation that has one."""
        return self._holder

    def unpaired_calls(self) -> list[ToolCall]:
        return [self._calls[index] for index in self._free]


def unmatched_calls(
    expected: Sequence[ExpectedCall], calls: Sequence[ToolCall], fits: Fits
) -> tuple[list[ExpectedCall], list[ToolCall]]:
    """What stays unpaired on each side when order is no object."""
    pairing = BipartiteMatching(calls, fits)
    return [wanted for wanted in expected if not pairing.add(wanted)], pairing.unpaired_calls()


def group_by_step(calls: Sequence[ToolCall]) -> list[list[ToolCall]]:
    """Calls that share a step form one group. A call with no step is a group of its own."""
    groups: dict[int | tuple[int], list[ToolCall]] = {}
    for position, call in enumerate(calls):
        groups.setdefault((position,) if call.step is None else call.step, []).append(call)
    return list(groups.values())


def matches_trajectory(
    expected: Sequence[ExpectedCall], calls: Sequence[ToolCall], mode: MatchMode, fits: Fits
) -> bool:
    """Whether the calls are the expected trajectory, in the given mode."""
    if len(calls) < len(expected):
        return False
    if len(calls) > len(expected) and mode in ("exact", "any_order"):
        return False
    if mode in ("any_order", "any_order_subset"):
        return all(map(fits, expected, calls)) or all(
            map(BipartiteMatching(calls, fits).add, expected)
        )
    if all(map(fits, expected, calls)):
        return True
    # Each group takes the longest run of expectations that it can, which never costs a later one.
    done = 0
    for group in group_by_step(calls):
        pairing = BipartiteMatching(group, fits)
        while done < len(expected) and pairing.add(expected[done]):
            done += 1
    return done == len(expected)
