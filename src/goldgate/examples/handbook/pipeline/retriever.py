"""Search: BM25, then if asked a fusion with dense search, then if asked a reranking."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path

from goldgate import Fault, InputError

from .bm25 import Bm25
from .chunks import Chunk, cut
from .neural import DenseIndex, relevance
from .pages import SUFFIXES, read_pages
from .settings import Settings
from .words import analyser

FUSION_DEPTH = 100
FUSION_K = 60
"""The constant of reciprocal rank fusion, as Cormack, Clarke and Büttcher set it."""
SHORT_LIST = 10

# Cases run at once, and should neither each build the index nor share a tokenizer.
_one_at_a_time = threading.Lock()


class Index:
    def __init__(self, folder: Path, chunk_words: int, headers: bool, stemmer: str) -> None:
        self.chunks = [
            chunk
            for document, page in read_pages(folder).items()
            for chunk in cut(document, page, most_words=chunk_words, headers=headers)
        ]
        if not self.chunks:
            hint = f"Pages are files that end in {', '.join(SUFFIXES)}."
            raise InputError(Fault("this folder has no page with text in it", hint, folder))
        self.terms = analyser(stemmer)
        self.lexical = Bm25([self.terms(chunk.text) for chunk in self.chunks])

    @cached_property
    def dense(self) -> DenseIndex:
        return DenseIndex([chunk.text for chunk in self.chunks])


_index = lru_cache(maxsize=4)(Index)


def retrieve(query: str, settings: Settings) -> list[tuple[Chunk, float]]:
    """The best chunks first, each with a score from 0 to 1."""
    with _one_at_a_time:
        index = _index(settings.folder, settings.chunk_words, settings.headers, settings.stemmer)
        depth = max(FUSION_DEPTH, settings.top_k)
        scores = index.lexical.search(index.terms(query), depth)
        if settings.dense:
            scores = fused([scores, index.dense.search(query, depth)])
        found = [(index.chunks[position], score) for position, score in scores.items()]
        if settings.rerank:
            found = _reranked(
                query, [chunk for chunk, _ in found[: max(SHORT_LIST, settings.top_k)]]
            )
    return [pair for pair in found if pair[1] >= settings.min_score][: settings.top_k]


def fused(rankings: Iterable[dict[int, float]]) -> dict[int, float]:
    """Ordered by reciprocal rank. Ranks say nothing of relevance, so each keeps its best score."""
    votes: dict[int, float] = defaultdict(float)
    best: dict[int, float] = defaultdict(float)
    for ranking in rankings:
        for rank, (position, score) in enumerate(ranking.items(), 1):
            votes[position] += 1 / (FUSION_K + rank)
            best[position] = max(best[position], score)
    return {position: best[position] for position in sorted(votes, key=lambda p: -votes[p])}


def _reranked(query: str, chunks: list[Chunk]) -> list[tuple[Chunk, float]]:
    scores = relevance(query, [chunk.text for chunk in chunks])
    return sorted(zip(chunks, scores, strict=True), key=lambda pair: -pair[1])
