"""A list of chat messages as a Run."""

from dataclasses import dataclass, field
from typing import Any

from goldgate.core.run import AWAITING_APPROVAL, COMPLETED, ModelCall, Run, ToolCall
from goldgate.transcripts.fields import record_result
from goldgate.transcripts.formats import read_messages
from goldgate.transcripts.messages import Message, ToolResult

ENDINGS = {
    "length": "MAX_TOKENS",
    "max_tokens": "MAX_TOKENS",
    "max_output_tokens": "MAX_TOKENS",
    "model_context_window_exceeded": "MAX_TOKENS",
    "content_filter": "CONTENT_FILTERED",
    "content_filtered": "CONTENT_FILTERED",
    "guardrail_intervened": "CONTENT_FILTERED",
    "malformed_model_output": "MALFORMED_OUTPUT",
    "malformed_tool_use": "MALFORMED_OUTPUT",
    "pause_turn": "PAUSED",
}


def run_from_messages(messages: Any) -> Run:
    """Read a provider's or a framework's messages, as dicts or as the SDKs' objects.

    Raises ValueError, with a message for the user, for what is not a transcript.
    """
    if not isinstance(messages, list | tuple):
        raise ValueError(f"a transcript is a list of messages, not {type(messages).__name__}")
    conversation = _Conversation()
    for number, message in enumerate(messages, 1):
        try:
            for each in read_messages(message):
                conversation.add(each)
        except ValueError as error:
            raise ValueError(f"message {number} cannot be read: {error}") from None
    return conversation.as_run()


@dataclass(slots=True)
class _Turn:
    query: str | None = None
    replies: list[Message] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    opening: int = 0
    """How many replies came before the user spoke; a greeting answers nothing."""

    @property
    def is_answered(self) -> bool:
        return len(self.replies) > self.opening

    def as_run(self, *, has_usage: bool) -> Run:
        run = Run(query=self.query, tool_calls=self.calls)
        if has_usage:
            run.model_calls = [
                reply.model_call or ModelCall() for reply in self.replies if not reply.is_item
            ]
        answering = self._answering()
        interim = [text for reply in self.replies for text in reply.interim_texts]
        interim += [r.text for at, r in enumerate(self.replies) if r.text and at not in answering]
        run.interim_texts = interim or None
        if not self.is_answered:
            return run
        last = self.replies[-1]
        if last.error:
            run.error = last.error
            return run
        if last.refused or last.stop_reason == "refusal":
            run.declined = True
        ending = "INCOMPLETE" if last.is_incomplete else COMPLETED if last.is_final else None
        run.termination = ENDINGS.get(last.stop_reason or "", ending)
        if any(call.status == "pending" for call in last.calls):
            run.termination = AWAITING_APPROVAL
        if last.is_final:
            run.answer = "\n\n".join(self.replies[at].text or "" for at in answering)
        return run

    def _answering(self) -> list[int]:
        """Which replies make up the answer: none, if the transcript stops at a call or a result."""
        if not self.is_answered or not self.replies[-1].is_final:
            return []
        spoken = [at for at in range(self.opening, len(self.replies)) if self.replies[at].text]
        last_call = max((at for at, r in enumerate(self.replies) if not r.is_final), default=-1)
        # A model that has answered beside its last call may close with an empty message.
        return [at for at in spoken if at > last_call] or spoken[-1:]


class _Conversation:
    def __init__(self) -> None:
        self._turns = [_Turn()]
        self._waiting: list[ToolCall] = []
        self._seen_ids: set[str | None] = set()
        self._step = 0
        self._after_item = False

    def add(self, message: Message) -> None:
        if message.role == "system":
            return
        if message.rejects_reply:
            self._reject_reply()
        if message.role == "assistant":
            self._add_reply(message)
        for result in message.results:
            self._add_result(result)
        if message.role == "user" and message.text is not None:
            self._add_query(message.text)
        self._after_item = message.is_item and not message.results

    def _reject_reply(self) -> None:
        for reply in self._turns[-1].replies[-1:]:
            reply.interim_texts += [reply.text] if reply.text else []
            reply.text, reply.ends_in_text = None, False

    def _add_query(self, text: str) -> None:
        turn = self._turns[-1]
        if turn.query is None:
            turn.query, turn.opening = text, len(turn.replies)
        elif turn.is_answered:
            self._turns.append(_Turn(text))
        else:
            turn.query += f"\n\n{text}"

    def _add_reply(self, reply: Message) -> None:
        self._turns[-1].replies.append(reply)
        if reply.calls and not (reply.is_item and self._after_item):
            self._step += 1
        for call in reply.calls:
            self._add_call(call)
        self._waiting += reply.calls

    def _add_call(self, call: ToolCall) -> None:
        call.step = self._step
        self._turns[-1].calls.append(call)
        self._seen_ids.add(call.id)

    def _add_result(self, result: ToolResult) -> None:
        call = self._claim(result)
        if call is None:
            if result.name is None or (result.call_id and result.call_id in self._seen_ids):
                return
            # The request was trimmed from the history, but the result proves that it ran.
            call = ToolCall(name=result.name, id=result.call_id)
            self._step += 1
            self._add_call(call)
        if result.denied:
            call.status = "blocked"
            return
        if call.status == "pending":  # it was approved
            call.status = "executed"
        record_result(call, result.value, failed=result.failed)

    def _claim(self, result: ToolResult) -> ToolCall | None:
        """The call that a result answers: by id, else by name, else by order."""
        unanswered = list(enumerate(self._waiting))
        fits = [(at, call) for at, call in unanswered if call.id and call.id == result.call_id]
        fits = fits or [
            (at, call)
            for at, call in unanswered
            if not (call.id and result.call_id) and result.name in (None, call.name)
        ]
        if not fits:
            return None
        # Ids are reused, so the newest step wins; within it, results come in the calls' order.
        at, _ = max(fits, key=lambda fit: (fit[1].step, fit[1].name == result.name, -fit[0]))
        return self._waiting.pop(at)

    def as_run(self) -> Run:
        first = self._turns[0]
        if first.query is None and not first.replies:
            raise ValueError("the transcript has no message from a user or an assistant")
        has_usage = any(reply.model_call for turn in self._turns for reply in turn.replies)
        turns = [turn.as_run(has_usage=has_usage) for turn in self._turns]
        run = Run.from_turns(turns)
        if len(turns) > 1 and not self._turns[-1].is_answered:
            run.termination, run.declined = turns[-2].termination, turns[-2].declined
        if not (self._turns[-1].is_answered or turns[-1].tool_calls):
            turns[-1].tool_calls = None  # With no reply, nothing shows what it would have called.
        return run
