"""The tool calls that a run's model traffic proves."""

from collections.abc import Collection, Sequence

from goldgate._util.phrasing import format_list
from goldgate.core.fingerprint import fingerprint
from goldgate.core.run import ToolCall
from goldgate.replay.recording import Exchange
from goldgate.replay.requests import ModelRequest
from goldgate.replay.views import (
    is_system_message,
    pair_results,
    read_leniently,
    view_reply,
    view_request,
)
from goldgate.transcripts.fields import record_result
from goldgate.transcripts.messages import Message, ToolResult


def tool_calls_of(
    exchanges: Sequence[Exchange], output_tools: Collection[str] = ()
) -> list[ToolCall]:
    """The calls that ran, as shown by their results being sent back. In the order of the traffic.

    A call of one of the `output_tools` is the model's answer, and is left out.
    Raises ValueError, with the reason, if the traffic does not prove which calls ran.
    """
    calls: list[ToolCall] = []
    waiting: list[ToolCall] = []
    seen: set[str] = set()
    step = 0
    for exchange in exchanges:
        messages = exchange.request.messages
        # A request that is sent again shows no new result.
        if waiting and (key := fingerprint([len(messages), messages[-2:]])) not in seen:
            seen.add(key)
            for call, result in _newest_results(exchange.request):
                _answer(waiting, call, result)
        reply = view_reply(exchange.request, exchange.response)
        step += bool(reply.calls)
        for call in reply.calls:
            call.step = step
        calls += reply.calls
        waiting += reply.calls
        for call, result in pair_results([reply]):  # of the provider's own tools
            _answer(waiting, call, result)
    calls, waiting = ([c for c in each if c.name not in output_tools] for each in (calls, waiting))
    if unanswered := [call.name for call in waiting if call.status == "executed"]:
        raise ValueError(
            f"the model asked for {format_list(unanswered)} and was sent no result, so the traffic "
            "does not show whether that ran. If the model answers through it, list it under "
            "`replay: {output_tools: [NAME]}`"
        )
    if not calls and not any(view_request(each.request).tools for each in exchanges):
        raise ValueError("no model was offered tools, so the traffic does not show which ran")
    return calls


def _newest_results(request: ModelRequest) -> list[tuple[ToolCall | None, ToolResult]]:
    """Those that follow the model's last reply. Earlier ones are history, sent before."""
    tail: list[Message] = []
    has_reply = False
    for raw in reversed(request.messages):
        if is_system_message(raw):
            continue
        message = read_leniently(raw)
        if has_reply and message.role in ("user", "tool"):
            break
        has_reply |= message.role == "assistant"
        tail.append(message)
    return pair_results(tail[::-1])


def _answer(waiting: list[ToolCall], sent: ToolCall | None, result: ToolResult) -> None:
    """Clients mint ids of their own and servers reuse theirs, so the arguments count first."""

    def fit(call: ToolCall) -> int:
        has_id = call.id is not None and call.id == result.call_id
        is_same = sent is not None and (call.name, call.args) == (sent.name, sent.args)
        return 2 * is_same + (has_id and (sent is None or sent.name == call.name))

    fits = [fit(call) for call in waiting]
    if best := max(fits, default=0):
        record_result(waiting.pop(fits.index(best)), result.value, failed=result.failed)
