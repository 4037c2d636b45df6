"""Drafting cases from documents with a model, and keeping those that the documents bear out."""

from goldgate.studies.synthesis.documents import read_passages
from goldgate.studies.synthesis.drafts import REASONS, parse_kinds
from goldgate.studies.synthesis.output_file import OutputFile, known_cases
from goldgate.studies.synthesis.study import SynthesisOptions, SynthesisResult, Synthesizer

__all__ = [
    "REASONS",
    "OutputFile",
    "SynthesisOptions",
    "SynthesisResult",
    "Synthesizer",
    "known_cases",
    "parse_kinds",
    "read_passages",
]
