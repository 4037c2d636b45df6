"""What the readers of typed streams share."""

from collections.abc import Sequence
from typing import Any

from goldgate.core.errors import TargetError
from goldgate.core.run import Run
from goldgate.transcripts.runs import run_from_messages

Event = dict[str, Any]


def kind_of(event: Event) -> str:
    return str(event.get("type"))


def run_of(messages: Sequence[Any], *, shows_calls: bool) -> Run:
    """A service may pass on only the text, and its calls are then unknown, not absent."""
    run = run_from_messages([{"role": "user", "content": "query"}, *messages])
    if run.error:
        raise ended_badly(run.error)
    if run.answer is None and not run.tool_calls:
        raise TargetError("the stream holds no answer or tool call")
    if not shows_calls:
        run.tool_calls = None
    return run


def ended_badly(reason: object) -> TargetError:
    return TargetError(f"the stream ended badly: {reason}")


def check_ending(ending: str, *, has_opening: bool, is_done: bool) -> None:
    """For a stream without its `ending`. One that has no opening either was filtered on purpose."""
    if has_opening or not is_done:
        hint = "" if has_opening else ". If the service sends an ending of its own, set `done`."
        raise TargetError(f"the stream was cut: it ended without {ending}{hint}")
