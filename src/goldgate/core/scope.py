"""What a target may keep for longer than one message, such as its tools' state."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, AsyncExitStack, nullcontext
from dataclasses import dataclass, field
from typing import Any

Closer = Callable[[], Awaitable[None]]


@dataclass(slots=True)
class ResourceScope:
    """One conversation, or the suite that it is part of."""

    suite: "ResourceScope | None" = None
    pause: Callable[[], AbstractContextManager[None]] = nullcontext
    """Stops the run's clock while it is entered."""
    held: list[tuple[object, Any]] = field(default_factory=list)
    """Pairs, as an owner is found by equality and need not be hashable."""
    closers: list[Closer] = field(default_factory=list)
    closed: bool = False
    redact: Callable[[str], str] | None = None
    """The suite's, for text that a target stores itself."""

    def holds(self, owner: object) -> bool:
        return any(other == owner for other, _ in self.held)

    async def aclose(self) -> None:
        """Call every closer, the latest first, even if one raises."""
        self.closed = True
        async with AsyncExitStack() as stack:
            for closer in self.closers:
                stack.push_async_callback(closer)
            self.closers = []
