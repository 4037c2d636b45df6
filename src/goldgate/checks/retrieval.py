"""What a suite measures of retrieval beside its checks, and where it finds the contexts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from goldgate.checks.sources import valid_citations
from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.core.rag import RANKING_METRIC, TARGETS
from goldgate.core.run import Context, Run
from goldgate.core.score import Score
from goldgate.core.tool_names import name_matcher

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
            from goldgate.checks.ranking import add_ranking

            add_ranking(scores, case, run, self.ranking)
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
            if call.status == "executed" and not call.error
            if name_matcher(tuple(self.tools))(call.name)
        ]
        if any(result is None for result in results):
            return None
        return [context for result in results for context in contexts_in(result)]
