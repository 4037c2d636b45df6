"""Whether a draft asks what another case already does."""

from collections.abc import Iterable
from dataclasses import replace

from goldgate.core.case import Case
from goldgate.golden.likeness import NearDuplicateIndex
from goldgate.text.tokens import tokens


class KnownQuestions:
    def __init__(self, cases: Iterable[Case]) -> None:
        self._ids: set[str] = set()
        self._questions: list[tuple[set[str], str]] = []
        self._points: set[object] = set()
        for case in cases:
            self.add(case)

    def add(self, case: Case) -> None:
        self._ids.add(case.id)
        self._points.add(_point(case))
        for query in (case.query, *(turn.query for turn in case.turns)):
            self._questions.append((set(tokens(query)), query))

    def __contains__(self, case: Case) -> bool:
        if case.id in self._ids or (case.reference_contexts and _point(case) in self._points):
            return True
        words = set(tokens(case.query))
        near = [query for other, query in self._questions if 2 * len(words & other) >= len(words)]
        # Held-out cases count too: a synthetic twin would leak one into tuning.
        others = [Case(id=str(number), query=query) for number, query in enumerate(near)]
        draft = replace(case, id="draft")
        return any(NearDuplicateIndex([*others, draft]).tuning_duplicates(draft))


def _point(case: Case) -> object:
    """The same facts from the same evidence make one question, however it is worded."""
    facts = frozenset(tuple(tokens(str(fact))) for fact in case.expected_facts)
    return facts, frozenset(case.reference_contexts)
