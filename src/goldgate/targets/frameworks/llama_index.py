"""LlamaIndex's agents, query engines, chat engines and retrievers, and their responses."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from llama_index.core.agent.workflow import (
    AgentOutput,
    AgentWorkflow,
    BaseWorkflowAgent,
    ToolCallResult,
)
from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.base.llms.types import ChatResponse, CompletionResponse
from llama_index.core.chat_engine.types import BaseChatEngine
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.schema import NodeWithScore
from llama_index.core.workflow import Context as WorkflowContext
from llama_index.core.workflow import InputRequiredEvent, Workflow

from goldgate._util.concurrency import in_thread
from goldgate.core.errors import Fault, InputError
from goldgate.core.run import AWAITING_APPROVAL, Context, ModelCall, Run
from goldgate.targets.frameworks.turn import Conversation, Turn, last_reply_only
from goldgate.targets.protocol import Request
from goldgate.targets.serialization import snapshot
from goldgate.transcripts.fields import as_id, model_call_of, requested_call

_listening: ContextVar[tuple[Turn, dict[str | None, Any]] | None] = ContextVar("turn", default=None)
"""The turn in progress, with the name of each model that it has called, by span."""


class _UsageListener(BaseEventHandler):  # type: ignore[misc,unused-ignore]
    """Responses hold no usage, so it is taken from the events of every model call."""

    def handle(self, event: Any, **more: Any) -> None:
        if (listening := _listening.get()) is None:
            return
        turn, models = listening
        kind = event.class_name()
        if kind in ("LLMChatStartEvent", "LLMCompletionStartEvent"):
            models[event.span_id] = event.model_dict.get("model")
        elif kind in ("LLMChatEndEvent", "LLMCompletionEndEvent") and event.response:
            raw = event.response.raw
            # A chat that wraps a completion, or the reverse, ends twice with one reply.
            if raw is None or raw is not models.get("last"):
                models["last"] = raw
                turn.model_calls.append(_model_call(event.response, models.get(event.span_id)))


get_dispatcher().add_event_handler(_UsageListener())


@contextmanager
def _new_turn() -> Iterator[Turn]:
    turn = Turn()
    token = _listening.set((turn, {}))
    try:
        yield turn
    finally:
        _listening.reset(token)


class _Agent(Conversation):
    def __init__(self, agent: Any) -> None:
        super().__init__(agent)
        self._context = WorkflowContext(agent)
        self._messages: list[Any] = []

    async def send(self, query: str, max_iterations: int | None = None) -> Run:
        with _new_turn() as turn:
            handler = self.agent.run(
                query, list(self._messages), ctx=self._context, max_iterations=max_iterations
            )
            try:
                run = await _follow(handler, turn)
                if run.termination != AWAITING_APPROVAL:
                    # The context keeps the agent's state between runs, but drops its memory.
                    memory = await self._context.store.get("memory")
                    self._messages = await memory.aget_all()
                return run
            finally:
                if not handler.is_done():  # It paused or timed out, and would otherwise go on.
                    await handler.cancel_run()


async def _follow(handler: Any, turn: Turn) -> Run:
    agents = []
    async for event in handler.stream_events():
        if isinstance(event, AgentOutput):
            agents.append(name := event.current_agent_name)
            calls = map(_call, event.tool_calls)
            turn.add_reply(event.response.content, calls, None if name == agents[0] else name)
        elif isinstance(event, ToolCallResult):
            _add_result(turn, event)
        elif isinstance(event, InputRequiredEvent):
            run = turn.as_run(getattr(event, "prefix", None), AWAITING_APPROVAL)
            if len(turn.waiting) > 1:  # The event does not say which of them asks.
                run.tool_calls = None
            return run
    try:
        output = await handler
    except Exception as error:
        if not str(error).startswith("Max iterations of"):
            raise
        for call in turn.waiting:
            call.status = "blocked"
        return turn.as_run("", "MAX_STEPS")
    return turn.as_run(_answer(output))


class _Engine(Conversation):
    """A chat engine holds its conversation, so a run has a copy with a memory of its own."""

    def __init__(self, agent: Any) -> None:
        super().__init__(agent)
        if isinstance(agent, BaseChatEngine):
            self.agent = copy.copy(agent)
            self.agent._memory = ChatMemoryBuffer.from_defaults(
                chat_history=list(agent.chat_history),
                token_limit=getattr(agent._memory, "token_limit", None),
            )

    async def send(self, query: str) -> Run:
        engine = self.agent
        name = next(name for name in ("chat", "query", "retrieve") if hasattr(engine, name))
        with _new_turn() as turn:
            # Many vector stores work only with the sync methods, unless given a second client.
            return await in_thread(lambda: _read_response(getattr(engine, name)(query), turn))


def conversation_type(agent: Any) -> type[Conversation] | None:
    if isinstance(agent, BaseWorkflowAgent | AgentWorkflow):
        return _Agent
    if isinstance(agent, Workflow):
        hint = "Name a function as the target that runs it and returns its result."
        raise InputError(Fault("a workflow does not say how it takes the query", hint))
    return _Engine if isinstance(agent, BaseChatEngine | BaseQueryEngine | BaseRetriever) else None


def read_result(result: Any, request: Request) -> Run | None:
    turn = Turn()
    if isinstance(result, AgentOutput):
        for each in result.tool_calls:
            turn.add_calls([_call(each)], None)
            if isinstance(each, ToolCallResult):
                _add_result(turn, each)
        return turn.as_run(_answer(result))
    if isinstance(result, ChatResponse):
        return last_reply_only(turn.as_run(result.message.content or ""))
    if isinstance(result, CompletionResponse):
        return last_reply_only(turn.as_run(result.text))
    is_retrieved = isinstance(result, list) and isinstance(result[-1], NodeWithScore)
    return _read_response(result, turn) if is_retrieved or hasattr(result, "source_nodes") else None


def _read_response(response: Any, turn: Turn) -> Run:
    if isinstance(response, list):
        return Run(contexts=list(map(_context, response)))
    answer = str(response)  # This reads a stream to its end.
    turn.add_contexts(map(_context, response.source_nodes))
    run = turn.as_run(answer if getattr(response, "response", "") is not None else "")
    run.tool_calls = None  # An engine may call tools within, and does not tell.
    return run


def _answer(output: Any) -> Any:
    return output.structured_response or output.response.content or ""


def _call(selection: Any) -> Any:
    return requested_call(selection.tool_name, selection.tool_kwargs, selection.tool_id)


def _add_result(turn: Turn, event: Any) -> None:
    output = event.tool_output
    nodes = getattr(output.raw_output, "source_nodes", output.raw_output)
    is_retrieval = isinstance(nodes, list) and all(isinstance(n, NodeWithScore) for n in nodes)
    if is_retrieval and (nodes or hasattr(output.raw_output, "source_nodes")):
        turn.add_contexts(map(_context, nodes))
    is_data = isinstance(output.raw_output, dict | list) and not (is_retrieval and nodes)
    value = output.raw_output if is_data else output.content
    turn.add_result(as_id(event.tool_id), event.tool_name, value, failed=output.is_error or None)


def _context(found: Any) -> Context:
    about = found.node.metadata
    source = about.get("file_name") or about.get("source") or found.node.ref_doc_id
    return Context(found.node.get_content(), found.node.node_id, as_id(source), found.score)


def _model_call(response: Any, model: str | None) -> ModelCall:
    raw = snapshot(response.raw)
    raw = raw.get("response") or raw if isinstance(raw, Mapping) else {}  # a stream's last event
    call = (model_call_of(raw) if isinstance(raw, Mapping) else None) or ModelCall()
    if call.input_tokens is None:
        counts = response.additional_kwargs
        call.input_tokens = counts.get("prompt_tokens")
        call.output_tokens = counts.get("completion_tokens")
    call.model = call.model or model
    return call
