"""Retrieval metrics, from a case's `sources` and the ids of the run's contexts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from goldgate._util.json_values import as_text
from goldgate._util.tool_names import name_matcher
from goldgate.checks.facts import answers_of
from goldgate.checks.parameters import Share
from goldgate.checks.scores import NOT_STATED, format_values, unknown
from goldgate.checks.sources import NAMES_NEEDED, forms_of, names_of, valid_citations
from goldgate.checks.tool_calls import has_error
from goldgate.core.case import Case, Source, fact_alternatives
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.core.rag import RANKING_METRIC, TARGETS
from goldgate.core.run import Context, Run
from goldgate.core.score import Score
from goldgate.stats.ranking import RANK_MEASURES
from goldgate.text import mentions

Unit = Literal["chunks", "documents"]

DEFAULT_METRICS = (
    *("hit@1", "hit@5", "recall@5", "recall@10", "recall"),
    *("precision@5", "precision@10", "mrr", "map", "ndcg@10"),
)


@dataclass(frozen=True, slots=True)
class Ranking:
    """Where a case's sources stand in what was retrieved."""

    grades: Mapping[str, float]
    ranks: Mapping[str, int]
    """Of the sources that were found, best first."""
    length: int

    def value(self, metric: str) -> float:
        measure, _, k = metric.partition("@")
        found = {rank: self.grades[source] for source, rank in self.ranks.items()}
        return RANK_MEASURES[measure](found, self.grades.values(), int(k) if k else None)

    def described(self) -> str:
        found = [f"{source} is at rank {rank}" for source, rank in self.ranks.items()]
        missing = [source for source in self.grades if source not in self.ranks]
        absent = (
            f"{format_values(missing)} not among the {self.length} retrieved" if missing else ""
        )
        return "; ".join(filter(None, [format_values(found) if found else "", absent]))


def rank_sources(case: Case, run: Run, unit: Unit | None = None) -> Ranking | Score:
    """Without a `unit`, the list is one of documents unless a source names a chunk."""
    grades = _grades(case.sources, by_document=unit == "documents")
    if not grades:
        return NOT_STATED
    if run.contexts is None:
        return unknown("`contexts`")
    if not all(each.id or each.document for each in run.contexts):
        return unknown(NAMES_NEEDED)
    by_chunk = unit == "chunks" if unit else _names_chunks(grades, run.contexts)
    places: dict[object, int] = {}
    ranks: dict[str, int] = {}
    taken = set()
    for context in run.contexts:
        item = _chunk(context) if by_chunk else _document(context)
        rank = places.setdefault(item, len(places) + 1)
        forms = (form for name in names_of(context) for form in forms_of(name))
        source = next((form for form in forms if form in grades and form not in ranks), None)
        if source is not None and rank not in taken:
            ranks[source] = rank
            taken.add(rank)
    return Ranking(grades, dict(sorted(ranks.items(), key=lambda pair: pair[1])), len(places))


def _grades(sources: Iterable[Source], *, by_document: bool) -> dict[str, float]:
    grades: dict[str, float] = {}
    for source in sources:
        name = source.id.partition("#")[0] if by_document else source.id
        if source.grade > grades.get(name, 0):
            grades[name] = source.grade
    return grades


def _names_chunks(grades: Mapping[str, float], contexts: Sequence[Context]) -> bool:
    return any("#" in name for name in grades) or any(
        each.id in grades and each.id not in forms_of(_document(each)) for each in contexts
    )


def _document(context: Context) -> str:
    return (context.document or context.id or "").partition("#")[0]


def _chunk(context: Context) -> object:
    """Chunks may be numbered afresh in each document, or not at all."""
    return context.document, context.id or context.text


def ranking_check(
    metric: str, case: Case, run: Run, *, threshold: Share | None = None, by: Unit | None = None
) -> Score:
    """A listed metric. Without a threshold it passes above 0: a source is within reach."""
    ranking = rank_sources(case, run, by)
    if isinstance(ranking, Score):
        return ranking
    value = ranking.value(metric)
    if value > 0 if threshold is None else value >= threshold - 1e-9:
        return Score("pass", value)
    bound = "above 0" if threshold is None else f"of at least {threshold:g}"
    reason = f"expected {metric} {bound}; it was {value:.3g}: {ranking.described()}"
    return Score("fail", value, reason, "retrieval_miss")


def add_ranking(scores: dict[str, Score], case: Case, run: Run, more: Sequence[str]) -> None:
    """The metrics that no one listed. `more` were asked for, so an unknown one is an error."""
    ranking = rank_sources(case, run)
    if isinstance(ranking, Score):
        for metric in more if ranking.status == "error" else ():
            scores.setdefault(metric, Score("error", reason=ranking.reason, decides=False))
        return
    for metric in (*DEFAULT_METRICS, *more):
        if metric not in scores:
            scores[metric] = Score("pass", ranking.value(metric), decides=False)
    # The diagnosis reads these, as it sees no runs.
    recall = scores["recall"]
    details = {"ranks": list(ranking.ranks.values()), "retrieved": ranking.length}
    missed = not ranking.ranks and any(s.decides and s.status == "fail" for s in scores.values())
    if missed and not recall.decides:
        recall = Score("fail", 0.0, ranking.described(), "retrieval_miss", decides=False)
    scores["recall"] = Score(
        recall.status, recall.value, recall.reason, recall.failure, recall.decides, details
    )


def add_missing_facts(scores: dict[str, Score], case: Case, run: Run) -> None:
    """For the diagnosis, the expected facts that the answer lacks and was never shown."""
    name = next((each for each in ("recall", "context_recall") if each in scores), None)
    correctness = scores.get("answer_correctness")
    is_short = run.declined or (correctness and correctness.status == "fail")
    if not (name and is_short and run.contexts) or case.must_decline:
        return
    texts = [each.text for each in run.contexts if each.text is not None]
    if len(texts) < len(run.contexts):
        return
    texts += [as_text(call.result) for call in run.tool_calls or () if call.result is not None]
    texts += [case.query, *answers_of(run)]
    missing = [
        wordings[0]
        for wordings in map(fact_alternatives, case.expected_facts)
        if not any(mentions(text, wording) for text in texts for wording in wordings)
    ]
    if missing:
        details = {**(scores[name].details or {}), "missing_facts": missing}
        scores[name] = replace(scores[name], details=details)


EXAMPLES = ("hit@5", "recall@5", "precision@5", "mrr", "map", "ndcg@10")


@dataclass(frozen=True, slots=True)
class RetrievalMetrics:
    """Metrics that decide no case, and the tools whose results are a run's contexts."""

    ranking: Sequence[str] = ()
    judged: Sequence[str] = ()
    tools: Sequence[str] = ()

    @classmethod
    def asked(
        cls, metrics: Sequence[str], limited: Sequence[str], tools: Sequence[str]
    ) -> "RetrievalMetrics":
        """A metric that the gate holds to a limit is measured without being named again."""
        for name in metrics:
            if name not in TARGETS and not RANKING_METRIC.fullmatch(name):
                hint = did_you_mean(name, [*TARGETS, *EXAMPLES])
                raise InputError(Fault(f"there is no retrieval or RAG metric '{name}'", hint))
        names = dict.fromkeys([*metrics, *limited])
        ranking = [name for name in names if RANKING_METRIC.fullmatch(name)]
        return cls(ranking, [name for name in TARGETS if name in names], tools)

    def add_metrics(self, scores: dict[str, Score], case: Case, run: Run) -> None:
        if case.sources:
            add_ranking(scores, case, run, self.ranking)
        if case.expected_facts:
            add_missing_facts(scores, case, run)
        if run.citations and "valid_citations" not in scores:
            score = valid_citations(case, run)
            if score.value is not None:
                scores["valid_citations"] = replace(score, decides=False)

    def with_tool_contexts(self, run: Run) -> Run:
        """A copy whose contexts are what the tools returned, unless it reports its own."""
        if run.contexts is not None or run.tool_calls is None:
            return run
        turns = tuple(map(self.with_tool_contexts, run.turns))
        return replace(run, contexts=self._returned(run), turns=turns)

    def _returned(self, run: Run) -> list[Context] | None:
        from goldgate.harness.contexts import contexts_in

        results = [
            call.result
            for call in run.tool_calls or ()
            if call.status == "executed" and not has_error(call)
            if name_matcher(tuple(self.tools))(call.name)
        ]
        if any(result is None for result in results):
            return None
        return [context for result in results for context in contexts_in(result)]
