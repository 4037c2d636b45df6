"""Finding passages by the rare words that they share with a text."""

import math
from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest

from goldgate.studies.synthesis.documents import Passage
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
