"""The loop's states and endings, and the log in which a run explains itself."""

from enum import StrEnum

from goldgate.core.run import TRANSITION, Event


class State(StrEnum):
    PLAN = "PLAN"
    CALL_MODEL = "CALL_MODEL"
    EXECUTE_TOOLS = "EXECUTE_TOOLS"
    OBSERVE = "OBSERVE"
    DONE = "DONE"
    FAILED = "FAILED"


class Ending(StrEnum):
    """A run's `termination`."""

    COMPLETED = "COMPLETED"
    WALL_CLOCK = "WALL_CLOCK"
    MAX_STEPS = "MAX_STEPS"
    TOKEN_BUDGET = "TOKEN_BUDGET"
    REPEATED_CALL = "REPEATED_CALL"
    GUARD_HALT = "GUARD_HALT"
    OUTPUT_LIMIT = "OUTPUT_LIMIT"
    CONTEXT_WINDOW = "CONTEXT_WINDOW"
    NO_ANSWER = "NO_ANSWER"
    ERROR = "ERROR"


class EventLog:
    """Events, each stamped with the step in progress. Step N holds the Nth model call."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.step = 1

    def enter(self, state: State, reason: str) -> None:
        self.note(state.value, TRANSITION, reason)

    def note(self, subject: str | None, kind: str, reason: str) -> None:
        self.events.append(Event(kind=kind, step=self.step, subject=subject, reason=reason))
