"""What the frameworks' modules share: a conversation, and one turn of it as a Run."""

import json
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from goldgate.core.run import (
    AWAITING_APPROVAL,
    COMPLETED,
    CallStatus,
    Context,
    ModelCall,
    Run,
    ToolCall,
)
from goldgate.targets.serialization import snapshot
from goldgate.transcripts.fields import record_result
from goldgate.transcripts.runs import ENDINGS


class Conversation:
    """One run's state with an agent that all runs share.

    The keywords of `send` are filled from options and inputs, as a function's are.
    """

    send: Callable[..., Awaitable[Run]]
    is_paused = False

    def __init__(self, agent: Any) -> None:
        self.agent = agent


@dataclass
class Turn:
    """All that an agent did for one message, added in order."""

    calls: list[ToolCall] = field(default_factory=list)
    waiting: list[ToolCall] = field(default_factory=list)
    """The calls that have no result yet."""
    texts: list[str] = field(default_factory=list)
    model_calls: list[ModelCall] = field(default_factory=list)
    contexts: list[Context] | None = None
    stop_reason: str | None = None
    last_text: str = ""
    step: int = 0

    def add_reply(self, text: str | None, calls: Iterable[ToolCall], agent: str | None) -> None:
        """`agent` names a sub-agent, and is None for the one that was asked."""
        self.last_text = text or ""
        if self.last_text.strip():
            self.texts.append(self.last_text)
        self.add_calls(calls, agent)

    def add_calls(self, calls: Iterable[ToolCall], agent: str | None) -> None:
        made = list(calls)
        self.step += bool(made)
        for call in made:
            call.step, call.agent = self.step, agent
        self.calls += made
        self.waiting += made

    def claim(self, call_id: str | None, name: str | None = None) -> ToolCall | None:
        """Take the earliest waiting call that fits: some servers reuse their ids."""
        for at, call in enumerate(self.waiting):
            if call.id == call_id and name in (None, call.name):
                return self.waiting.pop(at)
        return None

    def add_result(
        self,
        call_id: str | None,
        name: str | None,
        result: Any,
        *,
        failed: bool | None = None,
        status: CallStatus | None = None,
    ) -> None:
        call = self.claim(call_id, name)
        if call is None and name:  # It was asked for earlier, as before a pause for approval.
            self.add_calls([ToolCall(name, id=call_id)], None)
            call = self.waiting.pop()
        if call:
            record_result(call, snapshot(result), failed=failed)
            call.status = status or call.status

    def add_contexts(self, contexts: Iterable[Context]) -> None:
        self.contexts = [*(self.contexts or ()), *contexts]

    def drop(self, unwanted: Callable[[ToolCall], bool]) -> None:
        """Leave out calls that are no tool's, such as one that carries a structured answer."""
        self.calls = [call for call in self.calls if not unwanted(call)]
        self.waiting = [call for call in self.waiting if not unwanted(call)]

    def as_run(self, output: Any = None, termination: str | None = None) -> Run:
        """Unless the agent paused, a call with no result counts as made, lest one go unseen."""
        if termination == AWAITING_APPROVAL:
            for call in self.waiting:
                call.status = "pending"
        answer = self.last_text if output is None else answer_text(output)
        has_tokens = any(call.input_tokens is not None for call in self.model_calls)
        reason = (self.stop_reason or "").lower()
        return Run(
            answer=answer,
            interim_texts=[text for text in self.texts if text != answer] or None,
            declined=True if reason == "refusal" else None,
            termination=termination or ENDINGS.get(reason, COMPLETED),
            tool_calls=self.calls,
            contexts=self.contexts,
            model_calls=self.model_calls if has_tokens else None,
        )


def answer_text(output: Any) -> str:
    """Structured output is given as JSON."""
    plain = snapshot(output)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def last_reply_only(run: Run) -> Run:
    """A final message does not show what was called before it, or what that cost."""
    if not run.tool_calls:
        run.tool_calls = run.model_calls = None
    return run
