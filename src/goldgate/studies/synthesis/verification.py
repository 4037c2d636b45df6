"""Checking a draft against the documents and the known cases, with no model."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from goldgate.cases.near_duplicates import NearDuplicateIndex
from goldgate.core.case import Case
from goldgate.studies.synthesis.documents import Passage
from goldgate.studies.synthesis.drafts import Draft, Job, RejectedError
from goldgate.studies.synthesis.passages import PassageIndex, terms
from goldgate.text import mentions, reveals
from goldgate.text.sentences import sentences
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


MOST_SHARED_WORDING = 0.5
"""Of a paraphrase's terms, the share that may be in its evidence or heading."""
ANSWERING_SHARE = 0.8
"""Two sentences that hold this much of a question are taken to answer it."""

_SEARCHED = 20
_SHORTEST_QUOTE = 8
_POINTS_AT_SOURCE = re.compile(
    r"\b(?:th(?:e|is|ese)|both|given|first|second) (?:passages?|excerpts?)\b(?! of\b)"
    r"|\b(?:this|given|provided|above) (?:text|document|section|paragraph|context)\b"
    r"|\b(?:in|to) the (?:text|document|context)\s*(?:[,?]|above|provided)"
    r"|\b(?:mentioned|described|listed|stated) above\b",
    re.IGNORECASE,
)


def verify_draft(job: Job, draft: Draft, library: PassageIndex) -> list[str]:
    """The draft's evidence in the documents' own words, or RejectedError."""
    asked = terms(draft.question)
    _require(not _POINTS_AT_SOURCE.search(draft.question), "not_standalone")
    _require(bool(asked), "off_topic")
    if job.kind != "paraphrase":
        for passage in job.passages:
            about = terms(f"{passage.heading}\n{passage.text}")
            _require(not asked.isdisjoint(about), "off_topic")
    if job.kind == "unanswerable":
        for passage in library.nearest(draft.question, _SEARCHED):
            covered = library.share_covered(draft.question, passage)
            _require(covered < ANSWERING_SHARE, "answered_in_documents")
        return []
    evidence = _evidence(draft.quotes, job.passages)
    for fact in draft.facts:
        is_stated = any(mentions(each, fact) for each in evidence)
        _require(is_stated and bool(terms(fact)), "fact_not_in_evidence")
        _require(not reveals(draft.question, fact), "answer_given_away")
    if job.kind == "multi":
        others = library.nearest(" ".join([draft.question, *draft.facts]), _SEARCHED)
        for passage in (*job.passages, *others):
            has_all = all(mentions(passage.text, fact) for fact in draft.facts)
            _require(not has_all, "one_passage_enough")
    if job.kind == "paraphrase":
        source = terms("\n".join([job.passages[0].heading, *evidence]))
        _require(len(asked & source) <= MOST_SHARED_WORDING * len(asked), "same_wording")
    return evidence


def _require(holds: bool, reason: str) -> None:
    if not holds:
        raise RejectedError(reason)


def _evidence(quotes: Sequence[str], passages: Sequence[Passage]) -> list[str]:
    evidence: list[str] = []
    for quote in quotes:
        found = next(filter(None, (" ".join(_around(quote, p.text)) for p in passages)), "")
        _require(bool(found), "evidence_not_found")
        evidence.append(" ".join(found.split()))
    return list(dict.fromkeys(evidence))


def _around(quote: str, text: str) -> Iterator[str]:
    """The whole sentences that a quote lies in, so that "25 days" cannot be cut from "125 days"."""
    words = re.findall(r"[^\W_]+", quote)
    if not _SHORTEST_QUOTE <= len("".join(words)) <= len(text):
        return
    if found := re.search(r"[\W_]++".join(map(re.escape, words)), text, re.IGNORECASE):
        end = 0
        for sentence in sentences(text):
            start = text.find(sentence, end)
            end = start + len(sentence)
            if start < found.end() and end > found.start():
                yield sentence
