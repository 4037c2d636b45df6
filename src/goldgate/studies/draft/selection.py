"""Grouping recorded inputs by intent and by the tools called, and choosing a varied few."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from sys import intern
from typing import Literal

from goldgate.text.english import FUNCTION_WORDS
from goldgate.text.stems import stem
from goldgate.text.tokens import tokens

SAME_INTENT_PERCENT = 50
"""Of the distinct words in two opening messages together, how many both must have."""

# These keep the work linear in the number of runs.
_LONGEST_OPENING = 1000
_MOST_WORDS = 20
_WORDS_LOOKED_UP = 6
_MOST_PER_WORD = 20
_TRIES_PER_CASE = 100

_COURTESIES = frozenset(["hi", "hello", "hey", "thanks", "thank", "help", "like", "need", "want"])

Reason = Literal["common", "failure", "rare"]
_TURNS: tuple[Reason, ...] = ("common", "failure", "rare", "common")


@dataclass(slots=True)
class RecordedInput:
    """One input with all its runs, of which a few are kept on disk."""

    words: tuple[str, ...]
    tools: tuple[str, ...]
    runs: int = 0
    failures: int = 0
    good: list[int] = field(default_factory=list)
    failed: list[int] = field(default_factory=list)
    """Like `good`, tickets of a DiskBuffer."""
    has_case: bool = False


@dataclass(slots=True)
class Group:
    """The inputs with one intent, whose runs called the same tools."""

    tools: tuple[str, ...]
    inputs: list[RecordedInput] = field(default_factory=list)
    runs: int = 0
    failures: int = 0

    @property
    def has_case(self) -> bool:
        return any(each.has_case for each in self.inputs)


def intent_words(opening: str) -> tuple[str, ...]:
    """Figures and ids say which order is meant, not what is wanted."""
    words = (
        intern(stem(word))
        for word in tokens(opening[:_LONGEST_OPENING])
        if word.isalpha() and word not in FUNCTION_WORDS and word not in _COURTESIES
    )
    return tuple(dict.fromkeys(words))[:_MOST_WORDS]


def group_inputs(inputs: Sequence[RecordedInput]) -> list[Group]:
    """The largest group first."""
    groups: dict[tuple[int, tuple[str, ...]], Group] = {}
    for each, intent in zip(inputs, _intents(inputs), strict=True):
        group = groups.setdefault((intent, each.tools), Group(each.tools))
        group.inputs.append(each)
        group.runs += each.runs
        group.failures += each.failures
    return sorted(groups.values(), key=lambda group: -group.runs)


def _intents(inputs: Sequence[RecordedInput]) -> Iterator[int]:
    """Leader clustering: an input joins the most alike of the inputs that began a cluster."""
    counts = Counter(word for each in inputs for word in each.words)
    leaders: list[frozenset[str]] = []
    by_word: dict[str, list[int]] = defaultdict(list)
    known: dict[tuple[str, ...], int] = {}
    for each in inputs:
        # A word that occurs once is most often a name, unless there is little else.
        repeated = [word for word in each.words if counts[word] > 1]
        kept = repeated if 2 * len(repeated) > len(each.words) else each.words
        key = tuple(sorted(kept, key=lambda word: (counts[word], word)))
        if key not in known:
            words = frozenset(key)
            near = {at for word in key[:_WORDS_LOOKED_UP] for at in by_word.get(word, ())}
            likeness = ((len(words & leaders[at]) / len(words | leaders[at]), -at) for at in near)
            share, earliest = max(likeness, default=(0, 0))
            if share * 100 >= SAME_INTENT_PERCENT:
                known[key] = -earliest
            else:
                known[key] = len(leaders)
                for word in key:
                    if len(by_word[word]) < _MOST_PER_WORD:
                        by_word[word].append(len(leaders))
                leaders.append(words)
        yield known[key]


def choose(
    groups: Sequence[Group], size: int, take: Callable[[RecordedInput, Reason], bool]
) -> None:
    """Offer inputs to `take` until it has taken `size`. No group gets two before each has one."""
    taken = 0
    for tries, (each, reason) in enumerate(_candidates(groups), 1):
        if take(each, reason):
            each.has_case = True
            taken += 1
        if taken == size or tries == size * _TRIES_PER_CASE:
            return


def _candidates(groups: Sequence[Group]) -> Iterator[tuple[RecordedInput, Reason]]:
    ordered = list(_in_turn([group for group in groups if not group.has_case]))
    ordered += [(group, "common") for group in groups if group.has_case]
    waiting = deque((_best_first(group, reason), reason) for group, reason in ordered)
    while waiting:
        inputs, reason = waiting.popleft()
        if each := next(inputs, None):
            yield each, "failure" if each.failures else reason if reason == "rare" else "common"
            waiting.append((inputs, reason))


def _best_first(group: Group, reason: Reason) -> Iterator[RecordedInput]:
    """An input with a good run comes with its expectations, so it is worth more."""
    yield from sorted(
        (each for each in group.inputs if not each.has_case),
        key=lambda each: (reason == "failure" and not each.failures, not each.good, -each.runs),
    )


def _in_turn(groups: Sequence[Group]) -> Iterator[tuple[Group, Reason]]:
    """The largest groups, those with most failures, and those whose tools are least often seen."""
    runs: Counter[tuple[str, ...]] = Counter()
    for group in groups:
        runs[group.tools] += group.runs
    seen: set[int] = set()
    seen_tools: set[tuple[str, ...]] = set()
    failing = (group for group in groups if group.failures)
    by_rarity = sorted(groups, key=lambda group: runs[group.tools])
    queues: dict[Reason, Iterable[Group]] = {
        "common": iter(groups),
        "failure": iter(sorted(failing, key=lambda group: -group.failures)),
        "rare": (group for group in by_rarity if group.tools not in seen_tools),
    }
    for reason in cycle(_TURNS):
        if len(seen) == len(groups):
            return
        if found := next((each for each in queues[reason] if id(each) not in seen), None):
            seen.add(id(found))
            seen_tools.add(found.tools)
            yield found, reason
