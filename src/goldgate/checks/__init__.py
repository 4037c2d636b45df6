"""Ways to score a run. A check is `(case, run) -> Score`, with its parameters as keywords."""

from goldgate.checks.model_graded import JudgeRunner
from goldgate.checks.retrieval import RetrievalMetrics
from goldgate.checks.scorer import Scorer

__all__ = ["JudgeRunner", "RetrievalMetrics", "Scorer"]
