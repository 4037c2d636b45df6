"""What happens to each call that the model asks for."""

import copy
import json
import reprlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from goldgate._util.concurrency import TimeLimitError, with_timeout
from goldgate.core.context import HarnessHooks, current_context
from goldgate.core.run import CallStatus, Context, ToolCall
from goldgate.harness.contexts import contexts_in
from goldgate.harness.events import Ending, EventLog
from goldgate.harness.guards import GuardContext, guard_name, run_guard
from goldgate.harness.quarantine import quarantine_instructions
from goldgate.harness.settings import Settings
from goldgate.harness.validation import DEEPEST, argument_problems, is_plain_json
from goldgate.models import ToolRequest
from goldgate.tools import Executor, Invocation, ToolResult
from goldgate.tools.protocol import as_json
from goldgate.tools.wrappers import Proceed, apply_wrappers


def with_hooks(execute: Proceed, hooks: HarnessHooks) -> Proceed:
    async def hooked(invocation: Invocation) -> ToolResult:
        content = hooks.before_tool(invocation.spec, invocation.note)
        result = await execute(invocation) if content is None else ToolResult(content)
        if result.error is not None:
            return result
        content = hooks.after_tool(as_json(result.content), invocation.note)
        return result if content is None else replace(result, content=content)

    return hooked


@dataclass(frozen=True, slots=True)
class Turn:
    """What a harness is asked."""

    query: str
    history: Sequence[Mapping[str, str]]
    inputs: Mapping[str, Any]
    run_id: str


class ToolDispatcher:
    """Takes one turn's calls through their stages, one call at a time and in order."""

    def __init__(self, settings: Settings, executor: Executor, turn: Turn, log: EventLog) -> None:
        self.calls: list[ToolCall] = []
        self.contexts: list[Context] = []
        self.stop: tuple[Ending, str] | None = None
        """Set once a call has ended the run."""
        self._settings = settings
        self._executor = executor
        self._turn = turn
        self._log = log
        self._specs = {spec.name: spec for spec in executor.specs}
        attempt: Proceed = self._attempt
        if hooks := current_context().hooks:
            hooks.on_tools(self._specs)
            attempt = with_hooks(attempt, hooks)
        self._execute = apply_wrappers(attempt, settings.wrappers)
        self._times_asked: Counter[str] = Counter()
        self._memory: dict[object, Any] = {}
        settings.check_tools(self._specs)

    async def handle(self, request: ToolRequest) -> None:
        """Add the call to `calls`, with what the model is to be shown as its result."""
        call = self._recorded(request)
        self.calls.append(call)
        if self.stop is not None:
            self._refuse(call, "blocked", "blocked", "the run had been stopped")
        elif self._is_new(call) and self._is_valid(call) and await self._is_allowed(call):
            await self._run(call)

    def discard(self, request: ToolRequest, reason: str) -> None:
        """Record a call of a reply that cannot be trusted to be whole."""
        self.calls.append(self._recorded(request))
        self._refuse(self.calls[-1], "invalid", "invalid_arguments", reason)

    def _recorded(self, request: ToolRequest) -> ToolCall:
        # It stands as blocked until it really starts, whatever interrupts it.
        call = ToolCall(request.name, id=request.id, step=self._log.step, status="blocked")
        if isinstance(request.args, dict) and is_plain_json(request.args):
            call.args = copy.deepcopy(request.args)
        else:
            call.raw_args = request.raw_args or reprlib.repr(request.args)
        return call

    def _is_new(self, call: ToolCall) -> bool:
        request = json.dumps([call.name, call.args, call.raw_args], sort_keys=True)
        self._times_asked[request] += 1
        times = self._times_asked[request]
        if times != self._settings.limits.repeated_calls:
            return True
        self._refuse(call, "blocked", "repeated_call", f"the same request was made {times} times")
        self.stop = Ending.REPEATED_CALL, f"{call.name} was requested {times} times in the same way"
        return False

    def _is_valid(self, call: ToolCall) -> bool:
        spec = self._specs.get(call.name)
        if spec is None:
            self._refuse(call, "invalid", "unknown_tool", "there is no such tool")
            call.result["tools"] = list(self._specs)
            return False
        if call.args is None:
            problems = [f"the arguments are not a JSON object of at most {DEEPEST} levels"]
        elif not (problems := argument_problems(spec, call.args)):
            return True
        self._refuse(call, "invalid", "invalid_arguments", "; ".join(problems))
        call.result["schema"] = copy.deepcopy(spec.parameters)
        return False

    async def _is_allowed(self, call: ToolCall) -> bool:
        turn, guards = self._turn, self._settings.guards
        for guard in guards:
            # Copies, so that a guard cannot change what was validated or recorded.
            *earlier, asked = copy.deepcopy(self.calls)
            context = GuardContext(turn.query, turn.history, earlier, self._specs[call.name])
            decision = await run_guard(guard, asked, context, self._settings.limits.tool_timeout)
            if decision is not None:
                self._show_error(call, "blocked", decision.reason)
                reason = f"{guard_name(guard)}: {decision.reason}"
                self._log.note(call.name, decision.action, reason)
                if decision.action == "halt":
                    self.stop = Ending.GUARD_HALT, reason
                return False
        if guards:
            self._log.note(call.name, "allow", ", ".join(map(guard_name, guards)))
        return True

    async def _run(self, call: ToolCall) -> None:
        call.status = "executed"
        note = partial(self._log.note, call.name)
        spec, args = self._specs[call.name], copy.deepcopy(call.args or {})
        result = await self._execute(
            Invocation(
                spec, args, self._turn.run_id, self._log.step, note, self._turn.query, self._memory
            )
        )
        shown = as_json(result.content if result.error is None else result.error)
        if self._settings.quarantine:
            removed: list[str] = []
            shown = quarantine_instructions(shown, removed)
            if removed:
                note("quarantine", f"removed: {' '.join(removed)}")
        if result.error is not None:
            self._show_error(call, "transient" if result.transient else "tool_error", shown)
            return
        call.result = shown
        if call.name in self._settings.retrieval:
            self.contexts += contexts_in(shown)

    async def _attempt(self, invocation: Invocation) -> ToolResult:
        spec, seconds = invocation.spec, self._settings.limits.tool_timeout
        try:
            # A copy for each attempt, as the tool may change what it is given.
            args = copy.deepcopy(invocation.args)
            return await with_timeout(seconds, self._executor.call(spec.name, args))
        except TimeLimitError as error:
            invocation.note("timeout", str(error))
            doubt = "" if spec.read_only else "; it may still take effect"
            return ToolResult(error=f"timed out: {error}{doubt}", transient=True)

    def _refuse(self, call: ToolCall, status: CallStatus, kind: str, reason: str) -> None:
        call.status = status
        self._show_error(call, kind, reason)
        self._log.note(call.name, kind, reason)

    @staticmethod
    def _show_error(call: ToolCall, kind: str, message: str) -> None:
        call.error, call.result = message, {"error": message, "kind": kind}
