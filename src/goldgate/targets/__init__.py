"""Ways to obtain a Run. `__all__` holds what a plugin needs to add one."""

from goldgate.core.errors import FatalTargetError, TargetError
from goldgate.targets.driver import Driver as Driver
from goldgate.targets.protocol import Request, Target, TargetKind, TargetSettings
from goldgate.targets.registry import build_target as build_target
from goldgate.targets.replies import read_reply
from goldgate.targets.simulated_user import SimulatedUser as SimulatedUser
from goldgate.targets.simulated_user import build_user as build_user
from goldgate.targets.simulated_user import needs_user as needs_user

__all__ = [
    "FatalTargetError",
    "Request",
    "Target",
    "TargetError",
    "TargetKind",
    "TargetSettings",
    "read_reply",
]
