"""What the tests against a baseline share: the budget of false blocks, and open questions."""

from dataclasses import dataclass

from goldgate.gate.tally import CaseOutcomes

# Shares of `false_blocks`. They sum to less than one, because the tests over many cases rest on a
# normal approximation.
CASES_SHARE = 0.15
SUITE_SHARE = 0.55
GROUPS_SHARE = 0.1
METRICS_SHARE = 0.1


@dataclass(slots=True)
class PendingTest:
    """A doubt that more runs would settle."""

    subject: str
    evidence: str
    needs: list[tuple[CaseOutcomes, int]]
    """The further measured runs that its next step takes."""
    alarming: bool
    """Whether the evidence so far points to a regression, should no rerun be possible."""
    case_id: str | None = None
    """Set when it is about one case."""
