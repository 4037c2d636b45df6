"""The OpenAI Agents SDK's `Agent` and `RunResult`."""

import json
from collections.abc import Mapping
from typing import Any

import agents
from agents.models import get_default_model

from goldgate.core.errors import TargetError
from goldgate.core.run import AWAITING_APPROVAL, CallStatus, Context, ModelCall, Run
from goldgate.targets.frameworks.turn import Conversation, Turn
from goldgate.targets.protocol import Request
from goldgate.targets.serialization import snapshot
from goldgate.transcripts.messages import read_message, result_value

_FAILED = "An error occurred while running the tool"
_REJECTED = "Tool execution was not approved"
_HALTS = (
    agents.InputGuardrailTripwireTriggered,
    agents.OutputGuardrailTripwireTriggered,
    agents.ToolInputGuardrailTripwireTriggered,
    agents.ToolOutputGuardrailTripwireTriggered,
)


class _Conversation(Conversation):
    """After a hand-off, the next message goes to the agent that took over."""

    def __init__(self, agent: Any) -> None:
        super().__init__(agent)
        self._items: list[Any] = []
        self._context: Any = None

    async def send(
        self,
        query: str,
        context: Any = None,
        max_turns: int = agents.run.DEFAULT_MAX_TURNS,
        model: Any = None,
        tracing: bool = False,
    ) -> Run:
        prompts: list[tuple[Any, list[Any]]] = []

        def note_prompt(data: Any) -> Any:
            prompts.append((data.agent, list(data.model_data.input)))
            return data.model_data

        if self._context is None:
            self._context = context
        # By default the SDK would upload each run to OpenAI, whichever provider serves it.
        config = agents.RunConfig(
            model=model, tracing_disabled=not tracing, call_model_input_filter=note_prompt
        )
        given = [*self._items, {"role": "user", "content": query}]
        try:
            result = await agents.Runner.run(
                self.agent, given, context=self._context, max_turns=max_turns, run_config=config
            )
        except (agents.MaxTurnsExceeded, *_HALTS) as error:
            if error.run_data is None:
                raise
            is_halt = isinstance(error, _HALTS)
            turn = _turn_of(error.run_data, model, prompts)
            run = turn.as_run("", "GUARD_HALT" if is_halt else "MAX_STEPS")
            # What a guardrail stopped never reached the user.
            run.interim_texts, run.declined = None, is_halt or None
            return run
        self.agent, self._items = result.last_agent, result.to_input_list()
        return _run_of(result, _turn_of(result, model, prompts))


def conversation_type(agent: Any) -> type[Conversation] | None:
    return _Conversation if isinstance(agent, agents.Agent) else None


def read_result(result: Any, request: Request) -> Run | None:
    if not isinstance(result, agents.RunResult | agents.RunResultStreaming):
        return None
    if not getattr(result, "is_complete", True):
        raise TargetError("the streamed run has not ended. Read stream_events() to its end first.")
    return _run_of(result, _turn_of(result, None, []))


def _run_of(result: Any, turn: Turn) -> Run:
    if not result.interruptions:
        return turn.as_run(result.final_output)
    for item in result.interruptions:  # An agent within a tool may be the one that asks.
        if not any((call.id, call.name) == (item.call_id, item.name) for call in turn.waiting):
            turn.add_calls(read_message(snapshot(item.raw_item)).calls, item.agent.name)
    return turn.as_run(None, AWAITING_APPROVAL)


def _turn_of(result: Any, model: Any, prompts: list[tuple[Any, list[Any]]]) -> Turn:
    turn = Turn()
    authors = {id(item.raw_item): item.agent for item in result.new_items}
    first = agent = result.new_items[0].agent if result.new_items else result.last_agent
    for response in result.raw_responses:
        agent = next((authors[id(item)] for item in response.output if id(item) in authors), agent)
        turn.model_calls.append(_model_call(response.usage, _model_name(model or agent.model)))
        if response.output:
            _add_output(turn, snapshot(response.output), None if agent is first else agent.name)
    for item in result.new_items:
        if item.type in ("tool_call_output_item", "handoff_output_item"):
            raw = snapshot(item.raw_item)
            output = getattr(item, "output", raw.get("output"))
            _add_result(turn, raw.get("call_id"), output)
    own = {id(each) for each in (first, result.last_agent, *authors.values())}
    inner = [(agent, prompt) for agent, prompt in prompts if id(agent) not in own]
    _add_inner_calls(turn, inner)
    _add_inner_usage(turn, result, {_model_name(model or agent.model) for agent, _ in inner})
    return turn


def _add_output(turn: Turn, items: list[dict[str, Any]], agent: str | None) -> None:
    known = [item for item in items if item.get("type") != "mcp_approval_request"]
    if not known:
        return
    message = read_message({"output": known})
    turn.texts += message.interim_texts
    turn.add_reply(message.text, message.calls, agent)
    turn.stop_reason = "refusal" if message.refused else None
    for result in message.results:  # of the provider's own tools
        turn.add_result(result.call_id, None, result.value, failed=result.failed)
    for item in known:
        if item["type"] == "file_search_call" and item.get("results") is not None:
            turn.add_contexts(
                Context(hit.get("text"), None, hit.get("filename"), hit.get("score"))
                for hit in item["results"]
            )
        if item["type"] in ("web_search_call", "file_search_call", "code_interpreter_call"):
            turn.claim(item.get("id"))  # It ran, whether or not its result is shown.


def _add_result(turn: Turn, call_id: str | None, output: Any) -> None:
    text = output if isinstance(output, str) else ""
    status: CallStatus | None = "blocked" if text.startswith(_REJECTED) else None
    failed = text.startswith((_FAILED, _REJECTED)) or None
    turn.add_result(call_id, None, result_value(snapshot(output)), failed=failed, status=status)


def _add_inner_calls(turn: Turn, prompts: list[tuple[Any, list[Any]]]) -> None:
    """The calls of an agent that runs as a tool show only in its own later prompts."""
    longest = {
        (agent.name, json.dumps(snapshot(prompt[:1]))): prompt
        for agent, prompt in sorted(prompts, key=lambda each: len(each[1]))
    }
    for (name, _), prompt in longest.items():
        inner = Turn()
        for item in snapshot(prompt):
            if isinstance(item, Mapping) and item.get("type") == "function_call":
                inner.add_calls(read_message(item).calls, name)
            elif isinstance(item, Mapping) and item.get("type") == "function_call_output":
                _add_result(inner, item["call_id"], item["output"])
        for call in inner.calls:
            call.step = turn.step = turn.step + 1
        turn.calls += inner.calls


def _add_inner_usage(turn: Turn, result: Any, models: set[str | None]) -> None:
    """The run's usage also counts the agents within its tools."""
    model = models.pop() if len(models) == 1 else None
    own = [(call.input_tokens, call.output_tokens) for call in turn.model_calls]
    for usage in result.context_wrapper.usage.request_usage_entries:
        if (counts := (usage.input_tokens, usage.output_tokens)) in own:
            own.remove(counts)
        else:
            turn.model_calls.append(_model_call(usage, model))


def _model_call(usage: Any, model: str | None) -> ModelCall:
    if not usage.input_tokens:  # The SDK gives 0 when the provider did not say.
        return ModelCall(model)
    details = usage.input_tokens_details
    written = getattr(details, "cache_write_tokens", None)
    return ModelCall(model, usage.input_tokens, usage.output_tokens, details.cached_tokens, written)


def _model_name(model: Any) -> str | None:
    """The SDK drops the name in the provider's reply, so this is the one that was asked for."""
    name = get_default_model() if model is None else getattr(model, "model", model)
    return name if isinstance(name, str) else None
