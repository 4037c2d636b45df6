"""What the gate's rules find, and the wording that they share."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from goldgate.core.metrics import MetricKind
from goldgate.core.verdict import Decision

REASONS_OF_A_KIND = 5


@dataclass(slots=True)
class Findings:
    """Reasons, filed under the verdict that each calls for."""

    failures: list[str] = field(default_factory=list)
    breakages: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    assurances: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def decision(self) -> Decision:
        if self.failures:
            return "fail"
        if self.breakages:
            return "broken"
        return "inconclusive" if self.doubts else "pass"

    @property
    def reasons(self) -> list[str]:
        return self.failures + self.breakages + self.doubts or self.assurances


def limit_reasons(reasons: Sequence[str], rest: str) -> list[str]:
    """The first few reasons, then one that counts the others: "and 7 more {rest}"."""
    if len(reasons) <= REASONS_OF_A_KIND + 1:
        return list(reasons)
    return [*reasons[:REASONS_OF_A_KIND], f"and {len(reasons) - REASONS_OF_A_KIND} more {rest}"]


def unit_after(amount: MetricKind | None) -> str:
    """What follows a figure. A built-in metric's name already tells its unit."""
    return f" {amount.unit}" if amount and amount.unit != "rate" else ""


def format_number(value: float, apart_from: float | None = None) -> str:
    """Three significant digits, or as many as it takes to differ from a limit."""
    digits = max(3, len(f"{abs(value):.0f}"))
    while apart_from is not None and digits < 12 and f"{value:.{digits}g}" == f"{apart_from:g}":
        digits += 1
    return f"{value:.{digits}g}"
