"""The agent loop: a state machine in which each state's method gives the next state, and why."""

from collections.abc import Awaitable
from dataclasses import replace
from time import perf_counter

from goldgate._util.concurrency import with_timeout
from goldgate._util.json_values import as_text
from goldgate.core.context import RunContext, current_context
from goldgate.core.errors import FatalTargetError, InputError, TargetError, describe_exception
from goldgate.core.run import STAND_IN, ModelCall, Run
from goldgate.harness.events import Ending, EventLog, State
from goldgate.harness.settings import Settings
from goldgate.harness.tool_calls import ToolDispatcher, Turn
from goldgate.harness.transcript import Transcript
from goldgate.models import Message, Model, Reply, Request
from goldgate.tools import Executor
from goldgate.tracing.context import NullTurnTracer, is_turn_traced

_Next = tuple[State, str]

_CUT_SHORT = {
    "max_tokens": (Ending.OUTPUT_LIMIT, "the reply reached its allowance of tokens"),
    "context_window": (Ending.CONTEXT_WINDOW, "the model's context window is full"),
}


def _watch_turn(context: RunContext) -> NullTurnTracer:
    if not is_turn_traced(context):
        return NullTurnTracer()
    from goldgate.tracing.turn_tracer import TurnTracer

    return TurnTracer(context)


def _complete(model: Model, request: Request) -> Awaitable[Reply]:
    """Replay sees other models by their HTTP requests, and must be shown one that makes none."""
    through_session = getattr(current_context().replay, "complete", None)
    if through_session and getattr(model, "in_process", model.name.startswith(STAND_IN)):
        reply: Awaitable[Reply] = through_session(model, request)
        return reply
    return model.complete(request)


class AgentLoop:
    """One turn, from the user's message to an ending."""

    def __init__(self, settings: Settings, model: Model, executor: Executor, turn: Turn) -> None:
        self._settings = settings
        self._limits = settings.limits
        self._model = model
        self._executor = executor
        self._log = EventLog()
        self._watch = _watch_turn(current_context())
        self._tools = ToolDispatcher(settings, executor, turn, self._log)
        messages = [
            Message("user" if each["role"] == "user" else "assistant", each["content"])
            for each in turn.history
            if each["content"].strip()  # providers refuse an empty message
        ]
        # A model's own setting replaces the request's, so that is what must be reserved.
        own = getattr(getattr(model, "spec", None), "max_output_tokens", None)
        allowance = own or self._limits.max_output_tokens
        hooks = current_context().hooks
        prompt = hooks.on_prompt(settings.prompt) if hooks else settings.prompt
        self._transcript = Transcript(
            [*messages, Message("user", turn.query)], prompt, executor.specs, allowance
        )
        self._reply = Reply()
        self._model_calls: list[ModelCall] = []
        self._started = perf_counter()
        # No answer is known to be none, so that a stopped run fails rather than errs.
        self._run = Run(query=turn.query, answer="")

    async def run(self) -> Run:
        with self._watch.turn(self._run):
            try:
                await self._to_the_end()
            except BaseException as error:
                self._broken(f"the turn was cut short by {type(error).__name__}")
                raise
            finally:
                self._finish()
        return self._run

    async def _to_the_end(self) -> None:
        handlers = {
            State.PLAN: self._plan,
            State.CALL_MODEL: self._call_model,
            State.EXECUTE_TOOLS: self._execute_tools,
            State.OBSERVE: self._observe,
        }
        state, reason = State.PLAN, "the user wrote"
        while state in handlers:
            self._log.enter(state, reason)
            try:
                state, reason = await handlers[state]()
            except (FatalTargetError, InputError):
                raise
            except Exception as error:
                state, reason = self._broken(_described(error, state))
        self._run.latency = perf_counter() - self._started
        if self._run.error is None:
            try:
                self._run.state = await with_timeout(
                    self._limits.tool_timeout, self._executor.state()
                )
            except Exception as error:
                state, reason = self._broken(f"the tools' state: {describe_exception(error)}")
        self._log.enter(state, reason)

    async def _plan(self) -> _Next:
        limits, transcript = self._limits, self._transcript
        if limits.wall_clock is not None and perf_counter() - self._started >= limits.wall_clock:
            return self._end(Ending.WALL_CLOCK, f"the limit of {limits.wall_clock:g} s has passed")
        if len(self._model_calls) >= limits.max_steps:
            return self._end(Ending.MAX_STEPS, f"the limit is {limits.max_steps} model calls")
        if limits.compact_above is not None:
            self._compact(limits.compact_above)
        size = transcript.size
        if limits.token_budget is not None and transcript.needed > limits.token_budget:
            return self._end(
                Ending.TOKEN_BUDGET,
                f"{transcript.spent:,} tokens spent, {size:,} for the prompt and "
                f"{transcript.allowance:,} for the reply would pass {limits.token_budget:,}",
            )
        return State.CALL_MODEL, f"a prompt of about {size:,} tokens"

    def _compact(self, threshold: int) -> None:
        for dropped in self._transcript.compact(threshold):
            call = next(call for call in self._tools.calls if call.id == dropped.call_id)
            what = f"the result of step {call.step} ({call.id}), {len(dropped.text):,} characters"
            self._log.note(call.name, "compaction", f"dropped {what}")

    async def _call_model(self) -> _Next:
        request, budget = self._transcript.request, self._limits.token_budget
        if budget is not None:  # Reasoning may use only what the budget has left.
            left = min(budget - self._transcript.needed, request.max_reasoning_tokens)
            request = replace(request, max_reasoning_tokens=left)
        with self._watch.part(("chat", len(self._model_calls))):
            reply = await _complete(self._model, request)
        reply = self._reply = self._identified(reply)
        self._model_calls.append(replace(reply.call, model=reply.call.model or self._model.name))
        self._transcript.add_reply(reply)
        if reply.tool_calls and reply.stop_reason not in ("refusal", *_CUT_SHORT):
            if reply.text.strip():
                self._run.interim_texts = [*(self._run.interim_texts or ()), reply.text]
            return State.EXECUTE_TOOLS, ", ".join(call.name for call in reply.tool_calls)
        for call in reply.tool_calls:
            self._tools.discard(call, f"the reply was stopped ({reply.stop_reason})")
        return self._conclude(reply)

    def _identified(self, reply: Reply) -> Reply:
        """Results are paired with calls by id, which some servers leave out or use twice."""
        taken = {call.id for call in self._tools.calls}
        calls = []
        for call in reply.tool_calls:
            unique = call.id
            while not unique or unique in taken:
                unique = f"{unique or 'call'}_{len(taken) + 1}"
            taken.add(unique)
            calls.append(replace(call, id=unique))
        return replace(reply, tool_calls=tuple(calls))

    def _conclude(self, reply: Reply) -> _Next:
        self._run.answer = reply.text or reply.refusal or ""
        if reply.stop_reason in _CUT_SHORT:
            return self._end(*_CUT_SHORT[reply.stop_reason])
        if reply.stop_reason == "refusal":
            self._run.declined = True
            return self._end(Ending.COMPLETED, "the model refused")
        if reply.stop_reason == "malformed":
            return self._end(Ending.NO_ANSWER, "the provider could not read the model's output")
        if not reply.text.strip():
            return self._end(Ending.NO_ANSWER, "the reply held neither text nor a call")
        if self._settings.declines is not None:
            self._run.declined = bool(self._settings.declines(reply.text))
        return self._end(Ending.COMPLETED, "the model answered")

    async def _execute_tools(self) -> _Next:
        for request in self._reply.tool_calls:
            with self._watch.part(("tool", len(self._tools.calls))):
                await self._tools.handle(request)
        if self._tools.stop is not None:
            return self._end(*self._tools.stop)
        return State.OBSERVE, "every call has a result"

    async def _observe(self) -> _Next:
        for call in self._tools.calls[-len(self._reply.tool_calls) :]:
            text, failed = as_text(call.result), call.error is not None
            self._transcript.messages.append(Message("tool", text, (), call.id or "", failed))
        self._log.step += 1
        return State.PLAN, "the results were added to the prompt"

    def _end(self, ending: Ending, reason: str) -> _Next:
        self._run.termination = ending.value
        return State.DONE if ending is Ending.COMPLETED else State.FAILED, f"{ending}: {reason}"

    def _broken(self, reason: str) -> _Next:
        """Not the agent's doing, so the run is an error and is never scored."""
        self._run.error, self._run.answer = reason, None
        return self._end(Ending.ERROR, reason)

    def _finish(self) -> None:
        run = self._run
        run.tool_calls, run.model_calls = self._tools.calls, self._model_calls
        run.contexts = self._tools.contexts if self._settings.retrieval else None
        run.events = self._log.events


def _described(error: Exception, state: State) -> str:
    if isinstance(error, TargetError):
        return str(error)
    who = "a wrapper or the executor" if state is State.EXECUTE_TOOLS else "the model or `declines`"
    return f"{who} raised {describe_exception(error)}"
