"""Running a suite under several settings, and comparing each with the current one."""

from goldgate.studies.sweep.findings import Sweep, Trial, read_sweep
from goldgate.studies.sweep.grid import Grid
from goldgate.studies.sweep.study import SweepPlan, plan_sweep, run_sweep

__all__ = [
    "Grid",
    "Sweep",
    "SweepPlan",
    "Trial",
    "plan_sweep",
    "read_sweep",
    "run_sweep",
]
