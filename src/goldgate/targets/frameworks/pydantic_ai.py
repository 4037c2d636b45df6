"""pydantic-ai's `Agent`, its results and its messages."""

from collections.abc import Sequence
from typing import Any

from pydantic_ai import DeferredToolRequests, UsageLimitExceeded, capture_run_messages
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.messages import ModelRequest, ModelResponse

from goldgate.core.errors import TargetError
from goldgate.core.run import AWAITING_APPROVAL, USAGE_IS_TOTAL, CallStatus, ModelCall, Run
from goldgate.targets.frameworks.turn import Conversation, Turn, last_reply_only
from goldgate.targets.protocol import Request
from goldgate.transcripts.fields import requested_call

_NOT_RUN: dict[str, CallStatus] = {"denied": "blocked", "skipped": "blocked"}
_OUTPUT_TOOL = "final_result"
_OUTPUT_RESULTS = ("Final result processed.", "Output tool not used")


class _Conversation(Conversation):
    def __init__(self, agent: Any) -> None:
        super().__init__(agent)
        self._messages: list[Any] = []
        self._deps: Any = None

    async def send(
        self, query: str, deps: Any = None, model: Any = None, model_settings: Any = None
    ) -> Run:
        if self._deps is None:
            self._deps = deps
        with capture_run_messages() as messages:
            try:
                result = await self.agent.run(
                    query,
                    message_history=self._messages or None,
                    deps=self._deps,
                    model=model,
                    model_settings=model_settings,
                )
            except UsageLimitExceeded:
                return _turn_of(messages[len(self._messages) :]).as_run("", "MAX_STEPS")
        self._messages = result.all_messages()
        return _run_of(result)


def conversation_type(agent: Any) -> type[Conversation] | None:
    return _Conversation if isinstance(agent, AbstractAgent) else None


def read_result(result: Any, request: Request) -> Run | None:
    if hasattr(result, "new_messages"):
        if not getattr(result, "is_complete", True):
            raise TargetError("the streamed run has not ended. Await its get_output() first.")
        return _run_of(result)
    if isinstance(result, ModelResponse):
        return last_reply_only(_turn_of([result]).as_run())
    if not isinstance(result, list) or not isinstance(result[-1], ModelRequest | ModelResponse):
        return None
    asked = [
        (at, part.content)
        for at, message in enumerate(result)
        for part in message.parts
        if part.part_kind == "user-prompt"
    ]
    start = asked[request.index_among([query for _, query in asked])][0] if asked else 0
    run = _turn_of(result[start:]).as_run()
    return run if asked else last_reply_only(run)


def _run_of(result: Any) -> Run:
    result = result if hasattr(result, "output") else getattr(result, "result", result)
    new = result.new_messages()
    turn = _turn_of(new, earlier=result.all_messages()[: -len(new) or None])
    output = getattr(result, "output", None)
    is_paused = isinstance(output, DeferredToolRequests)
    # An agent within a tool adds to the total, if it is given `usage=ctx.usage`.
    usage = result.usage if hasattr(result.usage, "requests") else result.usage()
    has_inner = usage.requests > len(turn.model_calls)
    if has_inner:
        turn.model_calls.append(
            ModelCall(
                input_tokens=usage.input_tokens - _total(turn, "input_tokens"),
                output_tokens=usage.output_tokens - _total(turn, "output_tokens"),
            )
        )
    run = turn.as_run(None, AWAITING_APPROVAL) if is_paused else turn.as_run(output)
    if has_inner:
        run.metadata[USAGE_IS_TOTAL] = True
    return run


def _total(turn: Turn, name: str) -> int:
    return sum(getattr(call, name) or 0 for call in turn.model_calls)


def _turn_of(messages: Sequence[Any], earlier: Sequence[Any] = ()) -> Turn:
    turn = Turn()
    if earlier and messages and earlier[-1].kind == "response":
        # A run that resumes after an approval makes the calls that the last one asked for.
        answered = {getattr(part, "tool_call_id", None) for part in messages[0].parts}
        turn.add_calls([call for call in _calls(earlier[-1]) if call.id in answered], None)
    for message in messages:
        if message.kind == "response":
            text = "\n\n".join(part.content for part in message.parts if part.part_kind == "text")
            turn.add_reply(text, _calls(message), None)
            turn.stop_reason = message.finish_reason
            turn.model_calls.append(_model_call(message))
        for part in message.parts:
            _add_result(turn, part)
    turn.drop(
        lambda call: (
            call.name.startswith(_OUTPUT_TOOL) or str(call.result).startswith(_OUTPUT_RESULTS)
        )
    )
    return turn


def _calls(response: Any) -> list[Any]:
    return [
        requested_call(part.tool_name, part.args or {}, part.tool_call_id)
        for part in response.parts
        if part.part_kind.endswith("tool-call")
    ]


def _add_result(turn: Turn, part: Any) -> None:
    if part.part_kind.endswith("tool-return"):
        outcome = getattr(part, "outcome", "success")
    elif part.part_kind == "retry-prompt" and part.tool_name:
        outcome = "retried"
    else:
        return
    status = _NOT_RUN.get(outcome)
    if outcome == "retried" and _was_invalid(part.content):
        status = "invalid"
    failed = outcome != "success" or None
    turn.add_result(part.tool_call_id, part.tool_name, part.content, failed=failed, status=status)


def _was_invalid(feedback: Any) -> bool:
    """A tool that asks for a retry has run; one that is unknown or got bad arguments has not."""
    if isinstance(feedback, str):
        return feedback.startswith("Unknown tool name")
    return isinstance(feedback, list)


def _model_call(response: Any) -> ModelCall:
    usage = response.usage
    if not usage.input_tokens:  # It is 0 when the provider did not say.
        return ModelCall(response.model_name)
    counts = usage.input_tokens, usage.output_tokens
    return ModelCall(
        response.model_name, *counts, usage.cache_read_tokens, usage.cache_write_tokens
    )
