"""LangChain's messages and callbacks, added to a Turn."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.messages import ToolMessage

from goldgate.core.run import Context, ModelCall, ToolCall
from goldgate.targets.frameworks.turn import Turn
from goldgate.targets.serialization import snapshot
from goldgate.transcripts.fields import as_id, record_result, requested_call, stop_reason_of
from goldgate.transcripts.messages import result_value

_REJECTED = "User rejected the tool call"


def is_instance(value: object, class_name: str) -> bool:
    """For LangGraph's classes, which LangChain's users need not have installed."""
    return any(base.__name__ == class_name for base in type(value).__mro__)


def context_of(document: Any) -> Context:
    about = document.metadata
    score = about.get("score", about.get("relevance_score"))
    return Context(
        document.page_content,
        as_id(document.id or about.get("id")),
        as_id(about.get("source")),
        score if isinstance(score, int | float) else None,
    )


def add_ai_message(turn: Turn, message: Any, agent: str | None, model: str | None = None) -> None:
    about = message.response_metadata
    calls = [
        requested_call(call["name"] or "unnamed", call["args"], call["id"])
        for call in (*message.tool_calls, *message.invalid_tool_calls)
    ]
    refusal = message.additional_kwargs.get("refusal")
    turn.add_reply(str(message.text) or refusal, calls, agent)
    turn.stop_reason = "refusal" if refusal else stop_reason_of(about)
    model = about.get("model_name") or about.get("model") or about.get("model_id") or model
    usage = message.usage_metadata or {}
    if usage or model:  # Otherwise the graph's own code wrote the message.
        cached = usage.get("input_token_details", {})
        counts = usage.get("input_tokens"), usage.get("output_tokens")
        turn.model_calls.append(
            ModelCall(model, *counts, cached.get("cache_read"), cached.get("cache_creation"))
        )


def add_tool_message(turn: Turn, message: Any) -> None:
    failed = message.status == "error" or None
    is_rejected = failed and str(message.content).startswith(_REJECTED)
    asked = next((call.name for call in turn.waiting if call.id == message.tool_call_id), None)
    turn.add_result(
        message.tool_call_id,
        asked or message.name,
        result_value(message.content),
        failed=failed,
        status="blocked" if is_rejected else None,
    )
    if documents := _documents(message.artifact):
        turn.add_contexts(map(context_of, documents))


def _documents(value: Any) -> list[Any]:
    listed = value if isinstance(value, list | tuple) else ()
    return [each for each in listed if isinstance(each, Document)]


class TurnRecorder(BaseCallbackHandler):  # type: ignore[misc,unused-ignore]
    """Hears every model, tool and retriever, also in subgraphs and in agents within tools."""

    run_inline = True
    raise_error = True

    def __init__(self) -> None:
        self.turn = Turn()
        self.written_keys: set[str] = set()
        """The keys of the state that a node wrote."""
        self.has_run_tools = False
        self._lock = threading.Lock()
        self._models: dict[UUID, tuple[Mapping[str, Any], bool]] = {}
        self._tools: dict[UUID, ToolCall] = {}
        self._retrievers: set[UUID | None] = set()
        self._nodes: set[UUID] = set()
        self._agents: list[str | None] = []

    def joined_with(self, told: Turn) -> Turn:
        """Add what only the final messages show, as when a node calls its tools directly."""
        turn = self.turn
        heard = list(turn.calls)
        for call in told.calls:
            same = (at for at, c in enumerate(heard) if (c.id, c.name) == (call.id, call.name))
            is_answered = not any(call is each for each in told.waiting)
            if (at := next(same, None)) is None:
                turn.add_calls([call], call.agent)
                known = call
            else:
                known = heard.pop(at)
            if is_answered and any(known is each for each in turn.waiting):
                turn.waiting = [each for each in turn.waiting if each is not known]
                known.result, known.error, known.status = call.result, call.error, call.status
        # The user sees the messages of the state, and not every model's words.
        turn.texts, turn.last_text = told.texts, told.last_text
        turn.model_calls = turn.model_calls or told.model_calls
        turn.contexts = told.contexts or turn.contexts
        return turn

    def on_chain_start(self, serialized: Any, inputs: Any, *, run_id: UUID, **more: Any) -> None:
        if any(tag.startswith("graph:step:") for tag in more.get("tags") or ()):
            self._nodes.add(run_id)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **more: Any) -> None:
        if run_id in self._nodes:
            for each in outputs if isinstance(outputs, list) else [outputs]:
                if isinstance(update := getattr(each, "update", None), Mapping):
                    self.written_keys.update(update)
                elif isinstance(each, Mapping):
                    self.written_keys.update(each)
                else:
                    self.written_keys.update(getattr(each, "__dict__", ()))

    def on_chat_model_start(
        self, serialized: Any, messages: Any, *, run_id: UUID, **more: Any
    ) -> None:
        is_structured = "ls_structured_output_format" in (more.get("options") or ())
        self._models[run_id] = more.get("metadata") or {}, is_structured

    def on_llm_end(self, response: Any, *, run_id: UUID, **more: Any) -> None:
        about, is_structured = self._models.pop(run_id, ({}, False))
        message = getattr(response.generations[0][0], "message", None)
        with self._lock:
            if message is None:
                self.turn.model_calls.append(ModelCall())
                return
            if is_structured:  # Its call is the answer's form, and no tool's.
                message = message.model_copy(update={"tool_calls": [], "invalid_tool_calls": []})
            add_ai_message(self.turn, message, self._agent(about), about.get("ls_model_name"))

    def on_tool_start(self, serialized: Any, input_str: str, *, run_id: UUID, **more: Any) -> None:
        name, given, call_id = serialized["name"], more.get("inputs"), more.get("tool_call_id")
        args = {"input": input_str} if given is None else snapshot(given)
        with self._lock:
            self.has_run_tools = True
            turn = self.turn
            if call_id is None:  # A node or an AgentExecutor passed on only the arguments.
                asked = [call for call in turn.waiting if call.name == name]
                call_id = next((c.id for c in sorted(asked, key=lambda c: c.args != args)), None)
            if (call := turn.claim(call_id, name)) is None:
                agent = self._agent(more.get("metadata") or {})
                turn.add_calls([ToolCall(name, args, id=call_id)], agent)
                call = turn.waiting.pop()
            self._tools[run_id] = call

    def on_tool_end(self, output: Any, *, run_id: UUID, **more: Any) -> None:
        call, failed = self._tools.pop(run_id), None
        if is_instance(output, "Command"):
            update = output.update if isinstance(output.update, Mapping) else {}
            written = update.get("messages") or [None]
            output = written[-1] if isinstance(written, list) else written
            output = output.get("content") if isinstance(output, Mapping) else output
        if isinstance(output, ToolMessage):
            output, failed = result_value(output.content), output.status == "error" or None
        record_result(call, snapshot(output), failed=failed)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **more: Any) -> None:
        call = self._tools.pop(run_id)
        if is_instance(error, "GraphInterrupt"):
            with self._lock:
                self.turn.waiting.append(call)
        elif not is_instance(error, "ParentCommand"):
            call.error = f"{type(error).__name__}: {error}"

    def on_retriever_start(self, serialized: Any, query: str, *, run_id: UUID, **more: Any) -> None:
        self._retrievers.add(run_id)

    def on_retriever_end(self, documents: Sequence[Any], *, run_id: UUID, **more: Any) -> None:
        # A retriever that wraps others has the last word on what was kept.
        if more.get("parent_run_id") not in self._retrievers:
            with self._lock:
                self.turn.add_contexts(map(context_of, documents))

    def _agent(self, about: Mapping[str, Any]) -> str | None:
        """The agent's name, or its subgraph's; None for the first that was heard."""
        *around, _ = str(about.get("langgraph_checkpoint_ns", "")).split("|")
        name = about.get("lc_agent_name") or (around[-1].partition(":")[0] if around else None)
        self._agents.append(name)
        return None if name == self._agents[0] else name
