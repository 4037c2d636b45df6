"""An index of passages, and the choice of those that each draft is made from."""

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest

from goldgate.studies.synthesis.documents import Passage
from goldgate.studies.synthesis.drafts import Job, Kind
from goldgate.text.english import FUNCTION_WORDS
from goldgate.text.sentences import sentences
from goldgate.text.stems import stem
from goldgate.text.tokens import tokens

_ASKING = {"what", "which", "who", "whom", "when", "where", "why", "how", "many", "much", "long"}


def terms(text: str) -> set[str]:
    """The stems of the words that carry its meaning."""
    return {stem(word) for word in set(tokens(text)) - _ASKING if word not in FUNCTION_WORDS}


class PassageIndex:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self._holders: dict[str, list[Passage]] = defaultdict(list)
        for passage in passages:
            for term in terms(f"{passage.heading}\n{passage.text}"):
                self._holders[term].append(passage)

    def nearest(self, text: str, most: int) -> list[Passage]:
        scores: dict[Passage, float] = defaultdict(float)
        for term in sorted(terms(text)):
            weight = self._weight(term)
            for passage in self._holders.get(term, ()):
                scores[passage] += weight
        return nlargest(most, scores, key=scores.__getitem__)

    def share_covered(self, question: str, passage: Passage) -> float:
        """The largest share of the question that a heading and two sentences in a row hold."""
        asked = terms(question)
        said = [terms(each) for each in sentences(passage.text)]
        heading = terms(passage.heading)
        covered = (
            math.fsum(map(self._weight, asked & (heading | first | second)))
            for first, second in zip(said, [*said[1:], set()], strict=False)
        )
        return max(covered, default=0) / (math.fsum(map(self._weight, asked)) or 1)

    def _weight(self, term: str) -> float:
        return math.log(1 + len(self.passages) / (0.5 + len(self._holders.get(term, ()))))


_SHORTEST_WORTH_ASKING = 60
_PARTNERS = 6


class PassageSampler:
    """Documents take turns, so that a long one does not crowd out the rest."""

    def __init__(self, library: PassageIndex, seed: int) -> None:
        self._library = library
        self._random = random.Random(seed)
        worthy = [each for each in library.passages if len(each.text) >= _SHORTEST_WORTH_ASKING]
        self._pool = worthy if len(worthy) > 1 else list(library.passages)
        self._random.shuffle(self._pool)
        by_document: dict[str, list[Passage]] = defaultdict(list)
        for passage in self._pool:
            by_document[passage.document].append(passage)
        rounds = itertools.zip_longest(*by_document.values())
        self._order = itertools.cycle(filter(None, itertools.chain.from_iterable(rounds)))

    def job(self, kind: Kind) -> Job:
        first = next(self._order)
        return Job(kind, (first, self._partner(first)) if kind == "multi" else (first,))

    def _partner(self, first: Passage) -> Passage:
        """A related passage, from another document if there is one."""
        near = self._library.nearest(f"{first.heading}\n{first.text}", _PARTNERS)
        related = [each for each in near if each.text != first.text]
        elsewhere = [each for each in related if each.document != first.document]
        return self._random.choice(
            elsewhere[:3] or related or [each for each in self._pool if each is not first]
        )
