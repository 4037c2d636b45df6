"""LangGraph's graphs and LangChain's runnables, their states and their messages."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.runnables import Runnable
from pydantic import BaseModel

from goldgate._util.concurrency import in_thread
from goldgate.core.errors import Fault, InputError, TargetError
from goldgate.core.run import AWAITING_APPROVAL, Run, ToolCall
from goldgate.targets.frameworks.langchain_events import (
    TurnRecorder,
    add_ai_message,
    add_tool_message,
    context_of,
    is_instance,
)
from goldgate.targets.frameworks.turn import Conversation, Turn, last_reply_only
from goldgate.targets.protocol import Request

_QUERY_KEYS = ("messages", "question", "query", "input", "user_input", "message", "prompt")
_ANSWER_KEYS = ("structured_response", "answer", "final_answer")
_OUTPUT_KEYS = ("output", "response", "result", "generation")
"""Beside messages these are working values, and not the answer."""
_HISTORY_KEYS = ("chat_history", "history")
_INTERRUPT = "__interrupt__"

_sync_only: WeakValueDictionary[int, Any] = WeakValueDictionary()


class _Chain(Conversation):
    """A runnable, which keeps no state and is sent the conversation so far."""

    def __init__(self, agent: Any) -> None:
        super().__init__(agent)
        self._runnable = agent
        self._messages: list[Any] = []
        self._thread = uuid4().hex

    async def send(
        self,
        query: str,
        inputs: dict[str, Any],
        context: Any = None,
        config: Mapping[str, Any] | None = None,
    ) -> Run:
        message = HumanMessage(query, id=uuid4().hex)
        given = self._input(message, inputs)
        if context is None and (schema := getattr(self.agent, "context_schema", None)):
            with suppress(TypeError, ValueError):  # as LangGraph's server does, if it has defaults
                context = schema()
        keywords = {} if context is None else {"context": context}
        recorder, output, ending = await self._invoke(given, config or {}, keywords)
        state = _as_state(output)
        messages = _messages_in(state or output)
        at = next((at for at, each in enumerate(messages) if each.id == message.id), None)
        # Where the question is not among them, it was trimmed away, or they are all new.
        earlier = {each.id for each in self._messages if each.id}
        new = messages[at + 1 :] if at is not None else [m for m in messages if m.id not in earlier]
        turn = recorder.joined_with(_turn_of(new))
        if ending is None and await self._keep_state(state, turn):
            ending = AWAITING_APPROVAL
        if state and not ending:
            state = self._reply_in(state, recorder, turn)
        run = _run_of(turn, state or output, ending)
        said = [*self._messages, message, AIMessage(run.answer or "")]
        self._messages = said if at is None else messages
        return run

    def _input(self, message: HumanMessage, inputs: dict[str, Any]) -> Any:
        if isinstance(getattr(self.agent, "bound", self.agent), BaseChatModel):
            return [*self._messages, message]
        keys = list(self.agent.get_input_jsonschema().get("properties", ()))
        if not keys or keys == ["root"]:
            return message.content
        given = {key: self._messages for key in _HISTORY_KEYS if key in keys}
        given |= {key: value for key, value in inputs.items() if key in keys}
        return given | _asking(message, [key for key in keys if key not in given], self._messages)

    async def _invoke(
        self, given: Any, config: Mapping[str, Any], keywords: dict[str, Any]
    ) -> tuple[TurnRecorder, Any, str | None]:
        recorder = TurnRecorder()
        configurable = {**config.get("configurable", {}), **self._place()}
        callbacks = [*config.get("callbacks", ()), recorder]
        whole: Any = {**config, "configurable": configurable, "callbacks": callbacks}
        is_sync = id(self.agent) in _sync_only
        try:
            if is_sync:
                output = await in_thread(lambda: self._runnable.invoke(given, whole, **keywords))
            else:
                output = await self._runnable.ainvoke(given, whole, **keywords)
        except NotImplementedError:
            # Middleware may be written for `invoke` alone, which shows only when it is reached.
            if is_sync or recorder.has_run_tools:
                raise
            _sync_only[id(self.agent)] = self.agent
            return await self._invoke(given, config, keywords)
        except RecursionError as error:
            if not is_instance(error, "GraphRecursionError"):
                raise
            return recorder, None, "MAX_STEPS"
        return recorder, output, None

    def _place(self) -> dict[str, Any]:
        return {"thread_id": self._thread, "session_id": self._thread}

    def _reply_in(
        self, state: Mapping[str, Any], recorder: TurnRecorder, turn: Turn
    ) -> Mapping[str, Any]:
        """A chain's mapping that holds no answer, messages or documents is structured output."""
        if "messages" in state or _stated_answer(state) is not None:
            return state
        if _documents_in(state):
            raise _no_answer(state)
        return {"answer": state}

    async def _keep_state(self, state: Mapping[str, Any], turn: Turn) -> bool:
        """Whether the agent has paused."""
        return bool(state.get(_INTERRUPT))


class _Graph(_Chain):
    """A graph gets a checkpointer of its own if it has one, and otherwise its last state back."""

    def __init__(self, agent: Any) -> None:
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.store.memory import InMemoryStore

        super().__init__(agent)
        own: dict[str, Any] = {}
        if agent.checkpointer:
            own["checkpointer"] = InMemorySaver(serde=getattr(agent.checkpointer, "serde", None))
        if isinstance(agent.store, InMemoryStore):
            store = own["store"] = copy.copy(agent.store)
            store._data, store._vectors = copy.deepcopy((store._data, store._vectors))
        self._runnable = agent.copy(own) if own else agent
        self._state: Mapping[str, Any] = {}
        self._checkpoint: dict[str, Any] | None = None
        self._is_under_way = False

    def _input(self, message: HumanMessage, inputs: dict[str, Any]) -> Any:
        builder = getattr(self.agent, "builder", None)
        if builder is None:  # made with @entrypoint
            return message.content
        keys = list(builder.schemas[builder.input_schema])
        carried = {} if self.agent.checkpointer else self._state
        # The inputs open the conversation. Sent again, they would undo the graph's own changes.
        given = {key: value for key, value in (carried or inputs).items() if key in keys}
        if self._checkpoint:
            given = {}
        free = [key for key in keys if key in _QUERY_KEYS or key not in inputs]
        return given | _asking(message, free, carried.get("messages", []))

    def _place(self) -> dict[str, Any]:
        """A message that is tried again starts where the last reply left the graph."""
        if not self._messages:
            self._thread = uuid4().hex
        is_retry, self._is_under_way = self._is_under_way, True
        return self._checkpoint if is_retry and self._checkpoint else {"thread_id": self._thread}

    def _reply_in(
        self, state: Mapping[str, Any], recorder: TurnRecorder, turn: Turn
    ) -> Mapping[str, Any]:
        """Only what this turn wrote: the state may still hold the last turn's answer."""
        if not hasattr(self.agent, "builder"):
            return super()._reply_in(state, recorder, turn)
        new = {key: state[key] for key in state if key in recorder.written_keys}
        has_replied = turn.texts or turn.calls or turn.model_calls
        if _stated_answer(new) is not None or ("messages" in new and has_replied):
            return new
        texts = [value for value in new.values() if isinstance(value, str)]
        if len(texts) != 1:
            raise _no_answer(new)
        return {**new, "answer": texts[0]}

    async def _keep_state(self, state: Mapping[str, Any], turn: Turn) -> bool:
        self._state, self._is_under_way = state, False
        if self._runnable.checkpointer:
            saved = await self._runnable.aget_state({"configurable": {"thread_id": self._thread}})
            self._checkpoint = dict(saved.config["configurable"])
            return bool(saved.next or state.get(_INTERRUPT))
        has_breakpoints = self.agent.interrupt_before_nodes or self.agent.interrupt_after_nodes
        return bool(state.get(_INTERRUPT) or (has_breakpoints and turn.waiting))


def conversation_type(agent: Any) -> type[Conversation] | None:
    if is_instance(agent, "StateGraph"):
        raise InputError(Fault("the graph is not compiled", "Name what its compile() returns."))
    if is_instance(agent, "Pregel"):
        return _Graph
    return _Chain if isinstance(agent, Runnable) else None


def _no_answer(state: Mapping[str, Any]) -> TargetError:
    return TargetError(
        f"the agent wrote {', '.join(state) or 'nothing'}, and none is known to hold the answer. "
        "Name a function as the target that invokes it and returns the answer under 'answer'."
    )


def _asking(message: HumanMessage, keys: list[str], earlier: list[Any]) -> dict[str, Any]:
    """The part of the input that holds the query."""
    named = [key for key in _QUERY_KEYS if key in keys]
    asking: dict[str, Any] = {}
    if "messages" in named:
        asking["messages"] = [*earlier, message]
    text_keys = [key for key in named if key != "messages"] or (keys if len(keys) == 1 else [])
    if text_keys and text_keys != ["messages"]:
        asking[text_keys[0]] = message.content
    if not asking:
        raise TargetError(
            f"the agent takes {', '.join(keys)}, and none is known to hold the query. "
            "Name a function as the target that invokes it and returns its result."
        )
    return asking


def read_result(result: Any, request: Request) -> Run | None:
    state = _as_state(result)
    messages = _messages_in(state or result)
    is_rag = _documents_in(state) and _stated_answer(state) and "contexts" not in state
    if not (messages or state.get(_INTERRUPT) or is_rag or _steps_in(state)):
        return None
    asked = [at for at, each in enumerate(messages) if isinstance(each, HumanMessage)]
    if asked:
        messages = messages[asked[request.index_among([messages[at].text for at in asked])] :]
    turn = _turn_of(messages)
    for action, observation in _steps_in(state):
        given = action.tool_input
        args = given if isinstance(given, dict) else {"input": given}
        turn.add_calls([ToolCall(action.tool, args)], None)
        turn.add_result(None, action.tool, observation)
    interrupts = state.get(_INTERRUPT) or ()
    has_reply = any(isinstance(each, AIMessage) for each in messages)
    if not (has_reply or turn.calls or interrupts or _stated_answer(state) is not None):
        raise TargetError("the reply's messages hold no answer or tool call by the assistant")
    run = _run_of(turn, state or result, AWAITING_APPROVAL if interrupts else None)
    # When one tool of a step interrupts, the state does not show whether the others ran.
    is_before_tools = any("action_requests" in str(each.value) for each in interrupts)
    if interrupts and len(turn.waiting) > len(interrupts) and not is_before_tools:
        run.tool_calls = None
    return run if asked and len(messages) > 1 else last_reply_only(run)


def _turn_of(messages: Sequence[BaseMessage]) -> Turn:
    turn = Turn()
    replies = [each for each in messages if isinstance(each, AIMessage)]
    for message in messages:
        if isinstance(message, AIMessage):
            add_ai_message(turn, message, None if message.name == replies[0].name else message.name)
        elif isinstance(message, ToolMessage):
            add_tool_message(turn, message)
    return turn


def _run_of(turn: Turn, state: Any, ending: str | None) -> Run:
    if not isinstance(state, Mapping):
        if isinstance(state, list) and all(isinstance(each, Document) for each in state):
            return Run(contexts=list(map(context_of, state)))
        return turn.as_run(None if _messages_in(state) else state, ending)
    if documents := _documents_in(state):  # These are what was kept of all that was retrieved.
        turn.contexts = list(map(context_of, documents))
    turn.drop(lambda call: str(call.result).startswith("Returning structured response"))
    answer = _stated_answer(state)
    if answer is None and not turn.last_text and state.get(_INTERRUPT):
        answer = next((i.value for i in state[_INTERRUPT] if isinstance(i.value, str)), None)
    run = turn.as_run(answer, ending)
    if isinstance(error := state.get("error"), str) and error:
        run.error = error
    return run


def _stated_answer(state: Mapping[str, Any]) -> Any:
    keys = _ANSWER_KEYS if "messages" in state else (*_ANSWER_KEYS, *_OUTPUT_KEYS)
    answer = next((state[key] for key in keys if state.get(key) not in (None, "")), None)
    return answer.text if isinstance(answer, BaseMessage) else answer


def _as_state(output: Any) -> Mapping[str, Any]:
    if is_instance(output, "GraphOutput"):
        return {**_as_state(output.value), _INTERRUPT: output.interrupts}
    if isinstance(output, BaseModel) and hasattr(output, "messages"):
        return dict(output)
    if dataclasses.is_dataclass(output) and hasattr(output, "messages"):
        return vars(output)
    return output if isinstance(output, Mapping) else {}


def _messages_in(output: Any) -> list[Any]:
    listed = output.get("messages") if isinstance(output, Mapping) else output
    listed = listed if isinstance(listed, list | tuple) else [listed]
    if not any(isinstance(each, BaseMessage) for each in listed):
        return []
    from langchain_core.messages import convert_to_messages

    return list(convert_to_messages(listed))


def _documents_in(state: Mapping[str, Any]) -> list[Any]:
    lists = [value for value in state.values() if isinstance(value, list) and value]
    return next((each for each in reversed(lists) if isinstance(each[0], Document)), [])


def _steps_in(state: Mapping[str, Any]) -> Sequence[tuple[Any, Any]]:
    """An AgentExecutor's calls."""
    return state.get("intermediate_steps") or ()
