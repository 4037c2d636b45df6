"""One list of calls, from what the model asked for and what the tool spans report."""

from collections.abc import Sequence
from dataclasses import replace

from goldgate.core.run import ToolCall
from goldgate.recordings.calls import record_result
from goldgate.recordings.messages import ToolResult, result_value
from goldgate.recordings.traces.content import output_messages
from goldgate.recordings.traces.dialects import decode_value
from goldgate.recordings.traces.fields import first_value
from goldgate.recordings.traces.models import TracedModelCall
from goldgate.recordings.traces.tools import ToolExecution, tool_executions
from goldgate.recordings.traces.tree import SpanNode

NOT_RUN = "the model asked for this call, and the agent went on without making it"

_FINISHED = ("stop", "end_turn")
_OUTPUT_TOOL = "final_result"
_MOST_OPEN = 256


def traced_tool_calls(
    tree: Sequence[SpanNode], exchanges: Sequence[TracedModelCall]
) -> list[ToolCall] | None:
    """None when the trace neither shows calls nor shows that there were none."""
    executions = tool_executions(tree)
    if not (executions or exchanges):
        replies = (output_messages(node.span) for node in tree if node.kind == "agent")
        return [call for each in next(filter(None, replies), ()) for call in each.calls] or None
    if not executions and not _shows_every_call(exchanges):
        return None
    # At equal times, a request comes before its execution.
    happenings: list[TracedModelCall | ToolExecution] = [*exchanges, *executions]
    happenings.sort(key=lambda each: each.node.span.start)
    if _hides_a_call(happenings):
        return None
    trajectory = _Trajectory({each.call.id for each in executions}, _agent(happenings[0].node))
    for each in happenings:
        if isinstance(each, TracedModelCall):
            trajectory.add_exchange(each)
        else:
            trajectory.add_execution(each)
    return trajectory.finished()


def _shows_every_call(exchanges: Sequence[TracedModelCall]) -> bool:
    answered = [each for each in exchanges if each.failure is None]
    if len(answered) == 1 and not answered[0].replies:
        call = answered[0].call
        # Gemini gives the same reason after asking for a tool.
        return call.stop_reason in _FINISHED and "gemini" not in (call.model or "gemini").lower()
    if not all(each.replies for each in answered):
        return False
    if asking := [each for each in answered if each.wants_tools]:
        return all(each.shows_calls for each in asking)
    return not any(map(_follows_action_in_prose, answered[1:]))


def _hides_a_call(happenings: Sequence[TracedModelCall | ToolExecution]) -> bool:
    """A reply without content asked for tools, and its agent went on with no tool span between."""
    waiting: dict[SpanNode | None, SpanNode] = {}
    for each in happenings:
        if isinstance(each, ToolExecution):
            waiting.clear()
        elif (asked := waiting.get(each.node.agent)) and not asked.overlaps(each.node):
            return True
        elif each.wants_tools and not each.shows_calls:
            waiting[each.node.agent] = each.node
    return False


def _follows_action_in_prose(exchange: TracedModelCall) -> bool:
    """ReAct and code agents call tools in their text, where no call can be read."""
    return any("\nObservation:" in f"\n{each.text}" for each in (exchange.prompt or ())[1:])


def _agent(node: SpanNode) -> str | None:
    if node.agent is None:
        return None
    span = node.agent.span
    name = first_value(span.attributes, "gen_ai.agent.name", "agent.name", "graph.node.id")
    return str(name or span.name)


class _Trajectory:
    def __init__(self, executed_ids: set[str | None], main_agent: str | None) -> None:
        self._executed_ids = executed_ids - {None}
        self._main_agent = main_agent
        self._calls: list[ToolCall] = []
        self._open: list[ToolCall] = []
        """Requests with neither a tool span nor a result so far."""
        self._passed_over: set[int] = set()
        self._steps_run: set[int | None] = set()
        self._step = 0
        self._unread_steps: dict[SpanNode | None, int] = {}
        """By agent, the step of a reply that asked for tools and whose content is unknown."""
        self._unasked: dict[SpanNode | None, ToolExecution] = {}

    def add_exchange(self, exchange: TracedModelCall) -> None:
        if self._open and exchange.prompt:
            self._take_results([result for each in exchange.prompt for result in each.results])
            self._passed_over.update(map(id, self._open))
        self._unread_steps.pop(exchange.node.agent, None)
        requests = [replace(call) for reply in exchange.replies or () for call in reply.calls]
        if exchange.wants_tools:
            self._step += 1
            if not requests:
                self._unread_steps[exchange.node.agent] = self._step
        for call in requests:
            call.step, call.agent = self._step, self._sub_agent(exchange.node)
        self._calls += requests
        self._open = self._open[-_MOST_OPEN:] + requests
        # A provider's own tools return within the reply.
        self._take_results([result for each in exchange.replies or () for result in each.results])

    def add_execution(self, execution: ToolExecution) -> None:
        ran = execution.call
        call = self._claim(ran)
        if call is None:
            ran.step = self._unasked_step(execution) if ran.step is None else ran.step
            ran.agent = self._sub_agent(execution.node)
            self._calls.append(ran)
            return
        self._steps_run.add(call.step)
        call.result, call.error, call.id = ran.result, ran.error, call.id or ran.id
        call.step = call.step if ran.step is None else ran.step
        if ran.args is not None:
            call.args, call.raw_args = ran.args, None
        if call.args is not None or ran.status != "executed" or not ran.error:
            call.status = ran.status

    def finished(self) -> list[ToolCall]:
        """A request with no trace of its fate counts as made, lest a forbidden call go unseen."""
        for call in self._open:
            was_dropped = id(call) in self._passed_over and call.step in self._steps_run
            if was_dropped and call.status == "executed":
                call.status, call.error = "blocked", NOT_RUN
        # pydantic-ai has the model give a structured answer as the arguments of a call.
        answers = {id(call) for call in self._open if call.name.startswith(_OUTPUT_TOOL)}
        calls = [call for call in self._calls if id(call) not in answers]
        return sorted(calls, key=lambda call: call.step or 0)

    def _sub_agent(self, node: SpanNode) -> str | None:
        name = _agent(node)
        return None if name == self._main_agent else name

    def _unasked_step(self, execution: ToolExecution) -> int:
        node = execution.node
        if (step := self._unread_steps.get(node.agent)) is not None and not node.is_inner:
            return step
        before, self._unasked[node.above] = self._unasked.get(node.above), execution
        if before and before.call.step and before.node.overlaps(node):
            return before.call.step
        self._step += 1
        return self._step

    def _claim(self, ran: ToolCall) -> ToolCall | None:
        """The request that a span carries out: by id, else by arguments, else the newest."""
        fits = [
            (call.id is not None and call.id == ran.id, call.args == ran.args, call.step, -at)
            for at, call in enumerate(self._open[: _MOST_OPEN * 2])
            if (call.id is not None and call.id == ran.id)
            or (call.name == ran.name and call.id not in self._executed_ids)
        ]
        return self._open.pop(-max(fits)[-1]) if fits else None

    def _take_results(self, results: list[ToolResult]) -> None:
        """Where no tool span follows a request, the model's next prompt may show its result."""
        if not results:
            return
        by_id = {each.call_id: each for each in results}
        by_name = {each.name: each for each in results}
        still_open = []
        for call in self._open:
            result = by_id.get(call.id) if call.id else by_name.get(call.name)
            if result is None or call.id in self._executed_ids:
                still_open.append(call)
            elif result.value is not None:
                record_result(call, decode_value(result_value(result.value)), failed=result.failed)
        self._open = still_open
