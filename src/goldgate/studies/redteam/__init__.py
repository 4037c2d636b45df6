"""The red team: harmless probes, derived from the golden set, against the suite's own agent."""

from goldgate.studies.redteam.state import RedTeamConfig
from goldgate.studies.redteam.study import red_team

__all__ = ["RedTeamConfig", "red_team"]
