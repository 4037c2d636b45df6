"""Wrappers around the tool executor, which may rewrite, repeat or replace a result."""

import asyncio
from bisect import bisect_right
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import Any

from goldgate._util.backoff import backoff
from goldgate._util.json_values import as_text
from goldgate.core.errors import Fault, InputError
from goldgate.core.tool_spec import ToolSpec
from goldgate.tools.protocol import SMALLEST_CAP, ToolResult, parse_structured


@dataclass(frozen=True, slots=True)
class Invocation:
    """A valid call that the guards allowed, on its way to the tool."""

    spec: ToolSpec
    args: dict[str, Any]
    run_id: str = ""
    step: int = 1
    note: Callable[[str, str], None] = lambda kind, reason: None
    """Adds an event of that kind to the run's log."""
    query: str = ""
    memory: dict[object, Any] = field(default_factory=dict)
    """Shared by the calls of one turn, for what a wrapper must remember."""


Proceed = Callable[[Invocation], Awaitable[ToolResult]]
Wrapper = Callable[[Invocation, Proceed], Awaitable[ToolResult]]


def apply_wrappers(execute: Proceed, wrappers: tuple[Wrapper, ...]) -> Proceed:
    """`execute` inside the wrappers, of which the first is the outermost."""
    if not wrappers:
        return execute
    inner = apply_wrappers(execute, wrappers[1:])

    async def outer(invocation: Invocation) -> ToolResult:
        result: object = await wrappers[0](invocation, inner)
        if not isinstance(result, ToolResult):
            raise TypeError(f"a wrapper returned {type(result).__name__}, not a ToolResult")
        return result

    return outer


@dataclass(frozen=True, slots=True)
class Retry:
    """Tries again after a transient error, if the tool is read-only or idempotent."""

    attempts: int = 3
    delay: float = 0.1
    """Seconds before the second attempt; each later wait is twice the last."""

    def __post_init__(self) -> None:
        if self.attempts < 1 or not self.delay >= 0:
            raise InputError(Fault("Retry needs attempts of 1 or more, and a delay of 0 or more"))

    async def __call__(self, invocation: Invocation, proceed: Proceed) -> ToolResult:
        result = await proceed(invocation)
        for failed in range(1, self.attempts):
            if result.error is None or not result.transient:
                break
            if not (invocation.spec.read_only or invocation.spec.idempotent):
                invocation.note("retry", "not tried again: neither read-only nor idempotent")
                break
            invocation.note("retry", f"attempt {failed} of {self.attempts} failed: {result.error}")
            await asyncio.sleep(backoff(failed, self.delay))
            result = await proceed(invocation)
        return result


@dataclass(frozen=True, slots=True)
class PayloadCap:
    """Shortens a result to `characters`, and tells the model. JSON loses whole items if it can."""

    characters: int = 4000

    def __post_init__(self) -> None:
        if self.characters < SMALLEST_CAP:
            raise InputError(Fault(f"a payload cap must be at least {SMALLEST_CAP} characters"))

    async def __call__(self, invocation: Invocation, proceed: Proceed) -> ToolResult:
        result = await proceed(invocation)
        text = as_text(result.content) if result.error is None else result.error
        if len(text) <= self.characters:
            return result
        invocation.note("payload_cap", f"{len(text):,} characters cut to {self.characters:,}")
        if result.error is not None:
            return replace(result, error=self._cut(text))
        return replace(result, content=self._fewer_items(result.content) or self._cut(text))

    def _cut(self, text: str) -> str:
        notice = f" [truncated from {len(text):,} characters]"
        return text[: self.characters - len(notice)] + notice

    def _fewer_items(self, content: Any) -> dict[str, Any] | None:
        """The first items of the largest list; None if not even one fits."""
        data = parse_structured(content)
        whole = data if isinstance(data, dict) else {"items": data}
        lists = [key for key, value in whole.items() if isinstance(value, list)]
        if not lists:
            return None
        key = max(lists, key=lambda name: len(as_text(whole[name])))
        items = whole[key]

        def first(count: int) -> dict[str, Any]:
            notice = f"showing the first {count} of {len(items)} {key}"
            return {**whole, key: items[:count], "truncated": notice}

        from_one = range(1, min(len(items), self.characters) + 1)
        count = bisect_right(from_one, self.characters, key=lambda n: len(as_text(first(n))))
        return first(count) if count else None
