"""The events of a Strands graph or swarm, which wrap those of the agent at each node."""

import re
from collections.abc import Sequence

from goldgate.core.errors import TargetError
from goldgate.core.run import AWAITING_APPROVAL, Run
from goldgate.targets.streams import strands
from goldgate.targets.streams.events import Event, check_ending, ended_badly, kind_of

_START, _STOP, _RESULT = "multiagent_node_start", "multiagent_node_stop", "multiagent_result"
_STATUS_IN_REPR = re.compile(r"\w+Result\(status=<Status\.(\w+)")


def is_sign(event: Event) -> bool:
    return kind_of(event).startswith("multiagent_")


def read(events: Sequence[Event], is_done: bool) -> Run:
    """The last node to end gives the answer. Calls after the first node's name their own."""
    results = [event["result"] for event in events if kind_of(event) == _RESULT]
    if not results:
        has_opening = any(kind_of(event) == _START for event in events)
        check_ending(f"'{_RESULT}'", has_opening=has_opening, is_done=is_done)
    status = _status(results[-1]) if results else "completed"
    if status not in ("completed", "interrupted"):
        raise ended_badly(f"the status of the graph or swarm is '{status}'")

    visits = _visits(events)
    runs = [(node, run) for node, inner in visits if (run := _read_node(inner, is_done))]
    if not runs:
        raise TargetError("the stream holds no answer or tool call")
    whole = Run(termination=runs[-1][1].termination, declined=runs[-1][1].declined)
    # A node that runs no agent may have replaced what the agents said.
    whole.answer = runs[-1][1].answer if _has_agent(visits[-1][1]) else None
    said = [text for _, run in runs for text in (*(run.interim_texts or ()), run.answer)]
    whole.interim_texts = list(filter(None, said if whole.answer is None else said[:-1])) or None
    if all(run.model_calls for _, run in runs):
        whole.model_calls = [call for _, run in runs for call in run.model_calls or ()]
    if all(run.tool_calls is not None for _, run in runs):
        whole.tool_calls = []
        for node, run in runs:
            steps = max((call.step or 0 for call in whole.tool_calls), default=0)
            for call in run.tool_calls or ():
                call.step = call.step and call.step + steps
                call.agent = call.agent or (None if node == runs[0][0] else node)
                whole.tool_calls.append(call)
    if status == "interrupted":
        whole.termination = AWAITING_APPROVAL
    return whole


def _visits(events: Sequence[Event]) -> list[tuple[str, list[Event]]]:
    """In the order of their last events. Nodes may run at once, and a node may run again."""
    visits: dict[tuple[str, int], list[Event]] = {}
    counts: dict[str, int] = {}
    for event in events:
        if (kind := kind_of(event)) in (_START, _STOP, "multiagent_node_stream"):
            node = str(event["node_id"])
            counts[node] = counts.get(node, 0) + (kind == _START)
            inner = visits[node, counts[node]] = visits.pop((node, counts[node]), [])
            if "event" in event:
                inner.append(event["event"])
    return [(node, inner) for (node, _), inner in visits.items()]


def _has_agent(events: Sequence[Event]) -> bool:
    return any(is_sign(event) or strands.owns(event) for event in events)


def _read_node(events: Sequence[Event], is_done: bool) -> Run | None:
    if not _has_agent(events):
        return None
    return (read if any(map(is_sign, events)) else strands.read)(events, is_done)


def _status(result: object) -> str:
    """A service sends the result's `to_dict()`, or its repr."""
    if isinstance(result, dict):
        return str(result.get("status")).rpartition(".")[2].lower()
    if found := _STATUS_IN_REPR.match(str(result)):
        return found[1].lower()
    raise TargetError(
        f"'{_RESULT}' does not say whether the graph or swarm failed. "
        "Have the service send the result's to_dict(), and not its str()."
    )
