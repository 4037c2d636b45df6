"""Grading answers: by rules, by a local entailment model, or by a language model."""

from typing import TYPE_CHECKING

from goldgate._util.imports import lazy_exports
from goldgate.judges.loader import load_judge
from goldgate.judges.pairwise import Preference, compare_answers
from goldgate.judges.protocol import (
    Claim,
    FatalJudgeError,
    Judge,
    JudgeError,
    Judgment,
    Submission,
)

if TYPE_CHECKING:
    from goldgate.judges.llm import ModelJudge

__all__ = [
    "Claim",
    "FatalJudgeError",
    "Judge",
    "JudgeError",
    "Judgment",
    "ModelJudge",
    "Preference",
    "Submission",
    "compare_answers",
    "load_judge",
]


# The default judge needs none of the model code.
__getattr__ = lazy_exports(__name__, {"llm": ["ModelJudge"]})
