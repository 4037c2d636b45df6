"""Which passages each draft is made from."""

import itertools
import random
from collections import defaultdict

from goldgate.studies.synthesis.documents import Passage
from goldgate.studies.synthesis.drafts import Job, Kind
from goldgate.studies.synthesis.library import PassageIndex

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
