"""The gate. It is pure: it returns a verdict, or asks for more runs."""

from typing import TYPE_CHECKING

from goldgate._util.imports import lazy_exports

if TYPE_CHECKING:
    from goldgate.gate.baseline import Baseline, baseline_mismatch, build_baseline, stale_cases
    from goldgate.gate.baseline_advice import baseline_warnings, suggest_floors
    from goldgate.gate.baseline_file import read_baseline, write_baseline
    from goldgate.gate.comparison import compare
    from goldgate.gate.decision import decide
    from goldgate.gate.settings import GateSettings
    from goldgate.gate.summary import summarise

__all__ = [
    "Baseline",
    "GateSettings",
    "baseline_mismatch",
    "baseline_warnings",
    "build_baseline",
    "compare",
    "decide",
    "read_baseline",
    "stale_cases",
    "suggest_floors",
    "summarise",
    "write_baseline",
]

# A run needs only `decide` and the settings.
__getattr__ = lazy_exports(
    __name__,
    {
        "baseline_advice": ["baseline_warnings", "suggest_floors"],
        "baseline": ["Baseline", "baseline_mismatch", "build_baseline", "stale_cases"],
        "baseline_file": ["read_baseline", "write_baseline"],
        "comparison": ["compare"],
        "decision": ["decide"],
        "settings": ["GateSettings"],
        "summary": ["summarise"],
    },
)
