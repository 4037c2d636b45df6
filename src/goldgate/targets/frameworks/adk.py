"""Google ADK's agents, apps and runners, and the events that they give."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import uuid4

from google.adk.agents import BaseAgent
from google.adk.apps import App
from google.adk.events import Event
from google.adk.plugins import BasePlugin
from google.adk.runners import InMemoryRunner, Runner
from google.adk.sessions import InMemorySessionService, Session
from google.genai.types import Content, Part

from goldgate.core.run import AWAITING_APPROVAL, CallStatus, Context, ModelCall, Run
from goldgate.targets.frameworks.turn import Conversation, Turn, last_reply_only
from goldgate.targets.protocol import Request
from goldgate.transcripts.fields import requested_call

_OWN_CALLS = (
    *("adk_request_confirmation", "adk_request_credential", "adk_request_input"),
    "set_model_response",
)
_REJECTED = {"error": "This tool call is rejected."}
_FILTERED = ("safety", "prohibited_content", "blocklist", "spii", "recitation")


class _Listener(BasePlugin):  # type: ignore[misc,unused-ignore]
    """Unlike the runner's caller, a plugin also hears the agents within an AgentTool."""

    def __init__(self) -> None:
        super().__init__("goldgate")
        self.events: list[Any] = []

    async def on_event_callback(self, *, invocation_context: Any, event: Any) -> None:
        self.events.append(event)


class _Conversation(Conversation):
    """A session in memory, for a user of its own: ADK keeps memory and artifacts by user."""

    def __init__(self, agent: Any) -> None:
        super().__init__(agent)
        self._listener = _Listener()
        app = agent.app if isinstance(agent, Runner) else agent
        if not isinstance(app, App):
            app = App.model_construct(name="app", root_agent=app, plugins=[])
        app = app.model_copy(update={"plugins": [self._listener, *app.plugins]})
        if isinstance(agent, Runner):
            self._runner = Runner(
                app=app,
                session_service=InMemorySessionService(),
                artifact_service=agent.artifact_service,
                memory_service=agent.memory_service,
                credential_service=agent.credential_service,
            )
        else:
            self._runner = InMemoryRunner(app=app)
        self._session: Any = None

    async def send(
        self, query: str, state: Mapping[str, Any] | None = None, user_id: str | None = None
    ) -> Run:
        runner = self._runner
        session = self._session = self._session or await runner.session_service.create_session(
            app_name=runner.app_name, user_id=user_id or uuid4().hex, state=dict(state or {})
        )
        heard = self._listener.events = []
        message = Content(role="user", parts=[Part(text=query)])
        stream = runner.run_async(
            user_id=session.user_id, session_id=session.id, new_message=message
        )
        shown = [event async for event in stream]
        by_id = {event.id: event for event in (*heard, *shown) if not event.partial}
        return _run_of(list(by_id.values()), {event.id for event in shown})


def conversation_type(agent: Any) -> type[Conversation] | None:
    is_node = any(base.__name__ == "BaseNode" for base in type(agent).__mro__)
    return _Conversation if is_node or isinstance(agent, BaseAgent | App | Runner) else None


def read_result(result: Any, request: Request) -> Run | None:
    if isinstance(result, Event):
        return last_reply_only(_run_of([result], {result.id}))
    events = result.events if isinstance(result, Session) else result
    if not isinstance(events, list | tuple) or not all(isinstance(e, Event) for e in events):
        return None
    asked = [at for at, event in enumerate(events) if event.author == "user" and _text(event)]
    if asked:
        events = events[asked[request.index_among([_text(events[at]) for at in asked])] :]
    events = [event for event in events if event.author != "user" and not event.partial]
    return _run_of(events, {event.id for event in events})


def _run_of(events: Sequence[Any], shown: set[str]) -> Run:
    """`shown` holds the ids of the events that reached the user."""
    turn = Turn()
    ending = error = output = None
    for event in events:
        agent = None if event.author == events[0].author else event.author
        calls = [requested_call(c.name, c.args or {}, c.id) for c in event.get_function_calls()]
        if any(call.name.startswith("adk_request_") for call in calls):
            ending = AWAITING_APPROVAL
        calls = [call for call in calls if call.name not in _OWN_CALLS]
        if event.id in shown and (_text(event) or calls):
            turn.add_reply(_text(event), calls, agent)
            output = None
        else:
            turn.add_calls(calls, agent)
        _add_results(turn, event)
        if usage := event.usage_metadata:
            turn.model_calls.append(_model_call(usage, event.model_version))
        if chunks := event.grounding_metadata and event.grounding_metadata.grounding_chunks:
            found = (chunk.retrieved_context for chunk in chunks if chunk.retrieved_context)
            turn.add_contexts(Context(each.text, None, each.uri or each.title) for each in found)
        if event.id in shown:
            output = _output(event, output)
            if event.finish_reason or event.error_code or event.content:
                turn.stop_reason, error = _stop(event)
    run = turn.as_run(None if ending else output, ending)
    run.error = error
    return run


def _add_results(turn: Turn, event: Any) -> None:
    for reply in event.get_function_responses():
        if reply.name in _OWN_CALLS or reply.id in event.actions.requested_tool_confirmations:
            continue
        value = reply.response
        status: CallStatus | None = "blocked" if value == _REJECTED else None
        turn.add_result(reply.id, reply.name, _unwrapped(value), status=status)


def _unwrapped(value: Any) -> Any:
    """ADK wraps a result that is not a mapping."""
    return value["result"] if isinstance(value, Mapping) and value.keys() == {"result"} else value


def _output(event: Any, so_far: Any) -> Any:
    """An answer that is no model's text: a workflow's output, or a result given unsummarised."""
    replies = event.get_function_responses()
    if replies and event.actions.skip_summarization:
        return _unwrapped(replies[-1].response) or so_far
    return so_far if getattr(event, "output", None) is None else event.output


def _stop(event: Any) -> tuple[str | None, str | None]:
    """The stop reason, and the error if the model's call failed."""
    code = event.error_code or event.finish_reason or ""
    reason = str(getattr(code, "value", code)).lower()
    if reason in _FILTERED:
        return "content_filter", None
    if not event.error_code or reason in ("stop", "max_tokens"):
        return reason, None
    return None, f"the model's call ended with {reason.upper()}: {event.error_message}"


def _text(event: Any) -> str:
    parts = (event.content and event.content.parts) or ()
    return "".join(part.text for part in parts if part.text and not part.thought)


def _model_call(usage: Any, model: str | None) -> ModelCall:
    if usage.prompt_token_count is None:
        return ModelCall(model)
    read = usage.prompt_token_count + (usage.tool_use_prompt_token_count or 0)
    # Gemini counts thoughts apart from the reply, and LiteLLM within it; both give the total.
    parts = (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)
    written = usage.total_token_count - read if usage.total_token_count else parts
    return ModelCall(model, read, max(written, 0), usage.cached_content_token_count)
