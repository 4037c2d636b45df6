"""Finding cases whose inputs are nearly the same, without comparing every pair."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from goldgate.core.case import Case
from goldgate.text.tokens import tokens

ALIKE_PERCENT = 70
"""Of the distinct words in two inputs together, how many both must have."""

# These bound the work on long inputs, and on thousands made from one template.
_MOST_RARE_WORDS = 6
_MOST_PER_KEY = 25

Words = frozenset[str]


class NearDuplicateIndex:
    """An index of inputs by pairs of their rarest words, one of which alike inputs must share."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self._words = {case.id: words_of(case) for case in cases}
        self._counts = Counter(word for words in self._words.values() for word in words)
        self._tuned: dict[object, list[Case]] = defaultdict(list)
        for case in sorted(cases, key=lambda each: each.id):
            for key in () if case.held_out else self._keys(case):
                if len(found := self._tuned[key]) < _MOST_PER_KEY:
                    found.append(case)

    def tuning_duplicates(self, case: Case) -> Iterator[Case]:
        """The cases that are not held out, and are nearly the same as this one."""
        words, seen = self._words[case.id], {case.id}
        for key in self._keys(case):
            for other in self._tuned.get(key, ()):
                if other.id not in seen:
                    seen.add(other.id)
                    if are_alike(words, self._words[other.id]):
                        yield other

    def _keys(self, case: Case) -> list[object]:
        words = self._words[case.id]
        may_differ = len(words) * (100 - ALIKE_PERCENT) // 100
        rarest = sorted((self._counts[word], word) for word in words)[: may_differ + 2]
        shared = [word for count, word in rarest if count > 1][:_MOST_RARE_WORDS]
        return [words, *combinations(shared, 2)]


def duplicates_across_split(cases: Sequence[Case]) -> list[tuple[Case, Case]]:
    """Each held-out case that is nearly the same as a tuned one, with that one."""
    held_out = [case for case in cases if case.held_out]
    if not held_out:
        return []
    twins = NearDuplicateIndex(cases).tuning_duplicates
    return [(case, twin) for case in held_out if (twin := next(twins(case), None))]


def are_alike(first: Words, second: Words) -> bool:
    shared = len(first & second)
    return shared * 100 >= ALIKE_PERCENT * (len(first) + len(second) - shared)


def words_of(case: Case) -> Words:
    """`inputs` count as one word, so that long ones shared by all do not make all alike."""
    said = "\n".join([case.query, case.scenario or "", *(turn.query for turn in case.turns)])
    words = ["is" if word == "s" else word for word in tokens(said)]
    inputs = [json.dumps(case.inputs, sort_keys=True, default=str)] if case.inputs else []
    return frozenset([*words, *inputs] or [said])
