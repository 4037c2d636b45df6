"""tau2-bench's results: its tasks, and a simulation for each trial."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from goldgate.cases import case_from_row
from goldgate.cases.formats import TAU2_MATCHING
from goldgate.cases.formats.tau2 import to_row
from goldgate.core.run import COMPLETED, Run
from goldgate.recordings.protocol import RecordingFile, RecordingFormat, laid_out_as
from goldgate.recordings.recorded_run import RecordedRun
from goldgate.transcripts.runs import run_from_messages


def _read(file: RecordingFile) -> Iterator[RecordedRun] | None:
    first = file.first_record
    if not isinstance(first, Mapping):
        return None
    if first.keys() >= {"task_id", "termination_reason", "reward_info"}:
        return file.read_each(partial(_read_simulation, []))
    if not (isinstance(first.get("simulations"), list) and isinstance(first.get("tasks"), list)):
        return None
    records = ((f"simulation {at}", each) for at, each in enumerate(first["simulations"], 1))
    return file.read_each(partial(_read_simulation, first["tasks"]), records)


@laid_out_as("tau2-bench")
def _read_simulation(tasks: list[Any], simulation: dict[str, Any], place: str) -> RecordedRun:
    reason, case_id = simulation["termination_reason"], str(simulation["task_id"])
    if reason in ("infrastructure_error", "unexpected_error", "user_error"):
        run = Run(error=f"the simulation ended in '{reason}', which says nothing of the agent")
    else:
        run = run_from_messages(list(_agent_messages(simulation["messages"])))
        run.termination = COMPLETED if reason in ("user_stop", "agent_stop") else reason.upper()
        run.reward = (simulation.get("reward_info") or {}).get("reward")
    run.metadata["trial"] = simulation.get("trial")
    task = next((each for each in tasks if str(each["id"]) == case_id), None)
    row = to_row(task) | TAU2_MATCHING if task else {"id": case_id}
    return RecordedRun(run, place, case_id, case_from_row(row))


def _agent_messages(messages: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The simulated user has tools and usage too, which are not the agent's."""
    for message in messages:
        for each in message.get("tool_messages") or [message]:
            if each["role"] == "user" and each.get("content"):
                yield {"role": "user", "content": each["content"]}
            elif each["role"] != "user" and each.get("requestor") != "user":
                yield each


TAU2_BENCH = RecordingFormat(_read)
