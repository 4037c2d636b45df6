"""One list of tool calls, from what the model asked for and what the tool spans recorded."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from goldgate._util.json_values import as_text
from goldgate.core.run import ToolCall
from goldgate.tracing.read.conventions import (
    INPUTS,
    OUTPUTS,
    control_flow,
    decode_value,
    number_attribute,
    span_error,
)
from goldgate.tracing.read.fields import first_value
from goldgate.tracing.read.messages import (
    is_message,
    output_messages,
    parse_messages,
    span_attribute,
)
from goldgate.tracing.read.model_calls import TracedModelCall
from goldgate.tracing.read.tree import SpanNode
from goldgate.tracing.span import Span
from goldgate.transcripts.fields import as_id, record_result
from goldgate.transcripts.messages import ToolResult, result_value

_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_IDS = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "tool_arguments"),
    *("ai.toolCall.args", "ai.toolCall.input", "gen_ai.tool.input", *INPUTS),
)
_RESULTS = (
    *("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "tool_response"),
    *("ai.toolCall.result", "ai.toolCall.output", "gen_ai.tool.output", *OUTPUTS),
)
_HANDOFF = re.compile(r"handoff to (.+)|.+ → (.+)\.handoff")
_WRAPPER_KEYS = frozenset(("args", "kwargs", "sanitize_inputs_outputs"))


@dataclass(slots=True)
class ToolExecution:
    node: SpanNode
    call: ToolCall


def tool_executions(tree: Sequence[SpanNode]) -> list[ToolExecution]:
    """Each call once, although a framework, a decorator and an MCP client may all report it."""
    found: list[ToolExecution] = []
    by_node: dict[SpanNode | None, ToolExecution] = {}
    by_id: dict[tuple[str, str | None], ToolExecution] = {}
    errors: dict[SpanNode | None, str | None] = {}
    for node in tree:
        if node.kind != "tool":
            continue
        new = ToolExecution(node, _call(node.span))
        outer, twin = by_node.get(node.actor), by_id.get((new.call.name, new.call.id))
        if outer and _is_same(outer, new):
            # Of several attempts within one call, only the last one's error is the call's.
            outer.call.error = errors.setdefault(node.actor, outer.call.error)
            new = _filled(outer, new.call)
        elif twin and new.call.id and twin.node.span.scope != node.span.scope:
            new = _filled(twin, new.call)
        else:
            found.append(new)
        by_node[node] = by_id[new.call.name, new.call.id] = new
    return _without_resumed(found)


def _without_resumed(executions: list[ToolExecution]) -> list[ToolExecution]:
    """Once it is approved, a call that paused starts again, in a span of its own."""
    paused: list[ToolExecution] = []
    resumed = set()
    for each in sorted(executions, key=lambda each: each.node.span.start):
        same = (p for p in paused if (p.call.name, p.call.args) == (each.call.name, each.call.args))
        if (earlier := next(same, None)) and not earlier.node.overlaps(each.node):
            paused.remove(earlier)
            resumed.add(earlier.node)
        if each.call.status == "pending":
            paused.append(each)
    return [each for each in executions if each.node not in resumed]


def _is_same(outer: ToolExecution, inner: ToolExecution) -> bool:
    first, second = outer.call, inner.call
    if first.name != second.name:
        return first.id is not None and first.id == second.id
    if outer.node.span.scope != inner.node.span.scope:
        return True
    # Within one library, other arguments mean that the tool called itself.
    return first.args is None or second.args is None or first.args == second.args


def _filled(execution: ToolExecution, other: ToolCall) -> ToolExecution:
    for name in ("args", "result", "error", "id"):
        if getattr(execution.call, name) is None:
            setattr(execution.call, name, getattr(other, name))
    return execution


def _call(span: Span) -> ToolCall:
    attributes = span.attributes
    name = first_value(attributes, *_NAMES)
    call = ToolCall(
        name=str(name or span.name.removeprefix("execute_tool ").removesuffix(".tool") or "tool"),
        id=as_id(first_value(attributes, *_IDS)),
    )
    arguments, result = _arguments(span), _result(span)
    if name is None and (handoff := _HANDOFF.fullmatch(span.name)):
        # The OpenAI Agents SDK reports the call of a transfer tool as a move between agents.
        call.name = "transfer_to_" + re.sub(r"\W", "_", handoff[1] or handoff[2]).lower()
        arguments = result = None
    if arguments == result == "{}" and "gcp.vertex.agent.tool_response" in attributes:
        arguments = result = None  # ADK's way to leave content out
    if arguments is not None:
        call.args = _named(decode_value(arguments), _parameters(span))
        call.raw_args = as_text(arguments) if call.args is None else None
    _settle(call, span, result)
    if (control_flow(span) or "").endswith("Interrupt"):
        call.status = "pending"
    if (status := attributes.get("goldgate.tool.status")) in ("invalid", "blocked", "pending"):
        call.status = status
    if (step := number_attribute(attributes, "goldgate.step")) is not None:
        call.step = int(step)
    return call


def _arguments(span: Span) -> Any:
    if (given := first_value(span.attributes, *_ARGUMENTS)) is not None:
        return given
    for event in span.events:
        if event.name == "gen_ai.tool.message":
            return event.attributes.get("content")
    for message in parse_messages(span_attribute(span, "gen_ai.input.messages"), "assistant") or ():
        for call in message.calls:
            return call.args
    return _logged(span, "input", "content")


def _result(span: Span) -> Any:
    if (given := first_value(span.attributes, *_RESULTS)) is not None:
        return given
    for event in span.events:
        if event.name == "gen_ai.choice":
            return event.attributes.get("message")
    for message in parse_messages(span_attribute(span, "gen_ai.output.messages"), "tool") or ():
        for result in message.results:
            return result.value
    return _logged(span, "output", "message")


def _logged(span: Span, side: str, key: str) -> Any:
    """The content of the log record that CloudWatch keeps apart from the span."""
    match span_attribute(span, side):
        case {"messages": [*_, {"content": content}]}:
            return content.get(key, content) if isinstance(content, dict) else content
    return None


def _parameters(span: Span) -> list[str]:
    """The names in the tool's definition, which is a JSON Schema or only its properties."""
    schema = decode_value(span.attributes.get("tool.parameters"))
    if not isinstance(schema, dict):
        return []
    properties = schema.get("properties") if schema.get("type") == "object" else schema
    return list(properties) if isinstance(properties, dict) else []


def _named(arguments: Any, parameters: Sequence[str] = ()) -> dict[str, Any] | None:
    """Arguments by name, out of their wrappers; None where the names were not recorded."""
    if not isinstance(arguments, dict):
        return None
    if "input_str" in arguments and not arguments.keys().isdisjoint(("inputs", "tags", "kwargs")):
        return _named(arguments.get("inputs") or decode_value(arguments["input_str"]))
    if arguments.get("type") == "tool_call" and "args" in arguments:
        return _named(arguments["args"])
    if "kwargs" not in arguments or not arguments.keys() <= _WRAPPER_KEYS:
        return arguments
    match arguments.get("args") or [], arguments["kwargs"] or {}:
        case [], dict(keywords):
            return keywords
        case [dict(only)], keywords if not keywords:
            return only
        case list(values), dict(keywords) if len(values) <= len(parameters):
            return dict(zip(parameters, values, strict=False)) | keywords
    return None


def _settle(call: ToolCall, span: Span, result: Any) -> None:
    value, failed = decode_value(result), None
    if isinstance(value, dict) and value.keys() == {"output", "kwargs"}:
        value = decode_value(value["output"])
    if _is_tool_message(value) and (messages := parse_messages(value, "tool")):
        for each in messages[0].results:
            value, failed, call.id = each.value, each.failed, call.id or each.call_id
    elif isinstance(value, dict) and {"tool_name", "raw_output"} <= value.keys():
        value, failed = value["raw_output"], value.get("is_error") or None  # LlamaIndex
    failure = span_error(span)
    if value is not None:
        record_result(
            call, decode_value(result_value(value)), failed=failed or (failure == "") or None
        )
    if failure is not None:
        call.error = failure or call.error or "the tool reported an error"


def _is_tool_message(value: Any) -> bool:
    if not (isinstance(value, Mapping) and is_message(value)):
        return False
    body = first_value(value, "kwargs", "data") or value
    return isinstance(body, Mapping) and "tool_call_id" in body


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
