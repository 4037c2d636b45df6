"""A language model as a judge."""

from goldgate.judges.llm.judge import ModelJudge

__all__ = ["ModelJudge"]
