"""Streams whose events have types. Each module reads one format into a Run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from goldgate.core.errors import TargetError, describe_exception
from goldgate.core.run import Run
from goldgate.targets.streams import responses, strands, strands_nodes, vercel
from goldgate.targets.streams.events import Event


@dataclass(frozen=True)
class StreamFormat:
    name: str
    is_sign: Callable[[Event], bool]
    """Whether only this format would send the event."""
    owns: Callable[[Event], bool]
    """Whether only `reader` may take an answer from the event, and no path of `reply`."""
    reader: Callable[[Sequence[Event], bool], Run]

    def read(self, events: Sequence[Event], *, is_done: bool) -> Run:
        """`is_done`: the target's own `done` event came. Raises TargetError for a bad ending."""
        try:
            return self.reader(events, is_done)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            problem = f"the stream cannot be read as {self.name} writes it"
            raise TargetError(f"{problem} ({describe_exception(error)})") from None


FORMATS = (
    StreamFormat("the Responses API", responses.is_sign, responses.owns, responses.read),
    StreamFormat("the Vercel AI SDK", vercel.is_sign, vercel.owns, vercel.read),
    StreamFormat("Strands", strands_nodes.is_sign, strands_nodes.is_sign, strands_nodes.read),
    StreamFormat("Strands", strands.is_sign, strands.owns, strands.read),
)


def format_of(events: Sequence[Event]) -> StreamFormat | None:
    return next((each for event in events for each in FORMATS if each.is_sign(event)), None)
