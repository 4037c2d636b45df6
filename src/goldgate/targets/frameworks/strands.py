"""Strands' `Agent` and its results."""

import copy
import dataclasses
import threading
from collections.abc import Mapping
from types import MethodType
from typing import Any

from strands import Agent
from strands.agent import AgentResult
from strands.handlers import PrintingCallbackHandler, null_callback_handler
from strands.hooks import AfterModelCallEvent, AfterToolCallEvent

from goldgate.core.errors import Fault, InputError, TargetError
from goldgate.core.run import AWAITING_APPROVAL, ModelCall, Run
from goldgate.targets.frameworks.turn import Conversation, Turn
from goldgate.targets.protocol import Request
from goldgate.transcripts.messages import read_message, result_value

# What an Agent changes as it works. A copy takes these from a new one.
_WORKING_STATE = (
    *("event_loop_metrics", "_interrupt_state", "_concurrency", "_invocation_lock"),
    *("_model_state", "_cancel_signal", "_cancel_lock", "_session_id"),
)


class _Conversation(Conversation):
    """An Agent holds its own conversation and takes one message at a time, so a run has a copy."""

    def __init__(self, agent: Any) -> None:
        self._turn = Turn()
        super().__init__(self._copy(agent, None))

    async def send(self, query: str, invocation_state: Mapping[str, Any] | None = None) -> Run:
        self._turn = Turn()
        before = list(self.agent.messages)
        try:
            result = await self.agent.invoke_async(
                query, invocation_state=dict(invocation_state or {})
            )
        except Exception:
            self.agent.messages = before  # The message may be sent again.
            raise
        return _run_of(result, self._turn)

    def _copy(self, original: Any, name: str | None) -> Any:
        """It shares the model, the tools and the hooks, which may hold clients and locks."""
        agent = copy.copy(original)
        blank = vars(Agent(model=original.model, callback_handler=None))
        vars(agent).update({key: blank[key] for key in _WORKING_STATE if key in blank})
        agent.messages, agent.state = copy.deepcopy((original.messages, original.state.get()))
        agent.state = type(original.state)(agent.state)
        agent.tool_caller = type(original.tool_caller)(agent)
        if type(original.callback_handler) is PrintingCallbackHandler:
            agent.callback_handler = null_callback_handler
        _copy_hooks(agent)
        tools = agent.tool_registry = copy.copy(original.tool_registry)
        tools._tool_providers = []  # Otherwise the copy would close MCP clients as it ends.
        tools.registry = {key: self._own_tool(tool) for key, tool in tools.registry.items()}
        tools.dynamic_tools = dict(tools.dynamic_tools)
        agent.hooks.add_callback(AfterModelCallEvent, lambda event: self._on_reply(event, name))
        agent.hooks.add_callback(AfterToolCallEvent, self._on_result)
        return agent

    def _own_tool(self, tool: Any) -> Any:
        if isinstance(inner := getattr(tool, "_agent", None), Agent):  # from `as_tool`
            tool = copy.copy(tool)
            tool._agent, tool._lock = self._copy(inner, tool.tool_name), threading.Lock()
        return tool

    def _on_reply(self, event: Any, name: str | None) -> None:
        if event.stop_response:
            message, config = event.stop_response.message, event.agent.model.get_config()
            _add_message(self._turn, message, name, is_inner=name is not None)
            model = config.get("model_id") if isinstance(config, Mapping) else None
            self._turn.model_calls.append(
                _model_call(message.get("metadata", {}).get("usage"), model)
            )

    def _on_result(self, event: Any) -> None:
        use = event.tool_use
        is_unknown = event.selected_tool is None
        self._turn.add_result(
            use["toolUseId"],
            use["name"],
            result_value(event.result.get("content")),
            failed=event.result.get("status") == "error" or None,
            status="blocked" if event.cancel_message else "invalid" if is_unknown else None,
        )


def _copy_hooks(agent: Any) -> None:
    """The conversation manager and the retry strategy count as they go, so they are copied too."""
    copies = {}
    for key in ("conversation_manager", "_retry_strategy"):
        if owner := getattr(agent, key, None):
            copies[id(owner)] = vars(agent)[key] = copy.copy(owner)

    def rebound(entry: Any) -> Any:
        if owner := copies.get(id(getattr(getattr(entry, "callback", None), "__self__", None))):
            return dataclasses.replace(entry, callback=MethodType(entry.callback.__func__, owner))
        return entry

    hooks = agent.hooks = copy.copy(agent.hooks)
    hooks._registered_callbacks = {
        event: list(map(rebound, entries)) for event, entries in hooks._registered_callbacks.items()
    }


def conversation_type(agent: Any) -> type[Conversation] | None:
    hint = "Name a function as the target that builds it for each `run_id` and returns its result."
    if any(base.__name__ == "MultiAgentBase" for base in type(agent).__mro__):
        raise InputError(Fault("all runs would share the state of this graph or swarm", hint))
    if not isinstance(agent, Agent):
        return None
    if agent._session_manager:
        raise InputError(Fault("all runs would share the session of this agent", hint))
    return _Conversation


def read_result(result: Any, request: Request) -> Run | None:
    turn = Turn()
    if isinstance(result, AgentResult):
        _add_invocation(turn, result, None)
        return _run_of(result, turn)
    if not hasattr(result, "results") or not hasattr(result, "accumulated_usage"):
        return None
    if result.status.value == "failed":
        raise TargetError("the graph or swarm ended with the status 'failed'")
    visited = getattr(result, "node_history", None) or getattr(result, "execution_order", ())
    order = [node.node_id for node in visited] or list(result.results)
    replies = [(key, each) for key in order for each in result.results[key].get_agent_results()]
    for key, each in replies:
        _add_invocation(turn, each, None if key == order[0] else key)
    run = _run_of(replies[-1][1], turn) if replies else turn.as_run()
    if result.interrupts or len(set(order)) < len(order):
        run.tool_calls = run.model_calls = None  # The result keeps each node's last visit alone.
    if result.interrupts:
        run.termination = AWAITING_APPROVAL
    return run


def _add_invocation(turn: Turn, result: Any, agent: str | None) -> None:
    """A result holds only its last message, and its metrics hold the others."""
    cycles = result.metrics.latest_agent_invocation.cycles
    for trace in result.metrics.traces[-len(cycles) :]:
        for child in trace.children:
            if child.message:
                _add_message(turn, child.message, agent)
    turn.model_calls += [_model_call(cycle.usage, None) for cycle in cycles]


def _add_message(
    turn: Turn, written: Mapping[str, Any], agent: str | None, *, is_inner: bool = False
) -> None:
    """The user never sees the words of an inner agent, which runs within a tool."""
    message = read_message({"role": written["role"], "content": written["content"]})
    if is_inner:
        turn.add_calls(message.calls, agent)
    elif message.role == "assistant":
        turn.add_reply(message.text, message.calls, agent)
    for result in message.results:
        turn.add_result(result.call_id, None, result.value, failed=result.failed)


def _run_of(result: Any, turn: Turn) -> Run:
    if result.interrupts:
        return turn.as_run(None, AWAITING_APPROVAL)
    turn.stop_reason = result.stop_reason
    if (structured := result.structured_output) is not None:
        turn.drop(lambda call: call.name == type(structured).__name__)
        return turn.as_run(structured)
    # A hook or a guardrail may have changed the model's last words.
    final = read_message({"role": "assistant", "content": result.message["content"]}).text or ""
    if turn.texts and turn.texts[-1] == turn.last_text:
        turn.texts.pop()
    return turn.as_run(final)


def _model_call(usage: Mapping[str, int] | None, model: str | None) -> ModelCall:
    if not usage or not usage.get("totalTokens"):
        return ModelCall(model)
    # Some providers count cached tokens in the input and others apart, but all in the total.
    written = usage["outputTokens"]
    cached = usage.get("cacheReadInputTokens"), usage.get("cacheWriteInputTokens")
    read = usage["inputTokens"]
    if read + written != usage["totalTokens"] or read < sum(each or 0 for each in cached):
        read += sum(each or 0 for each in cached)
    return ModelCall(model, read, written, *cached)
