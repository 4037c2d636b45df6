"""Drafting a small, varied golden set from recorded runs."""

from goldgate.studies.draft.expectations import propose_expectations
from goldgate.studies.draft.source_runs import rejection_path, save_source_run, source_run
from goldgate.studies.draft.study import DraftOptions, DraftResult, approve_drafts, draft_cases
from goldgate.studies.draft.tool_effects import ToolEffects

__all__ = [
    "DraftOptions",
    "DraftResult",
    "ToolEffects",
    "approve_drafts",
    "draft_cases",
    "propose_expectations",
    "rejection_path",
    "save_source_run",
    "source_run",
]
