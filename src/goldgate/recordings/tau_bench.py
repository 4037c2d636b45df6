"""tau-bench's results: each record is one trial of a task, with the task and its reward."""

from collections.abc import Mapping, Sequence
from typing import Any

from goldgate._util.json_values import as_text
from goldgate.core.case import Case, ExpectedCall
from goldgate.core.run import COMPLETED, Run
from goldgate.recordings.protocol import RecordingFile, RecordingFormat
from goldgate.recordings.recorded_run import RecordedRun
from goldgate.transcripts.runs import run_from_messages


def _read(file: RecordingFile) -> list[RecordedRun] | None:
    return sort_trials(list(file.read_each(read_trial))) if is_trial(file.first_record) else None


TAU_BENCH = RecordingFormat(_read)


def is_trial(record: Any) -> bool:
    return isinstance(record, Mapping) and "task_id" in record and "traj" in record


def read_trial(record: Mapping[str, Any], place: str) -> RecordedRun:
    """One trial. Its case is None if it crashed before the task was written down."""
    if not is_trial(record):
        raise ValueError("this is not a trial of tau-bench, which has 'task_id' and 'traj'")
    info = record.get("info") or {}
    if not isinstance(info, Mapping):
        raise ValueError("'info' must be an object")
    trial = record.get("trial") or 0
    if not isinstance(trial, int):
        raise ValueError(f"'trial' must be a whole number, not {trial!r}")
    # A crash is recorded with a reward of 0, which says nothing about the agent.
    run = Run(error=as_text(info["error"])) if info.get("error") else _run_of(record, info)
    run.metadata["trial"] = trial
    case_id = str(record["task_id"])
    case = _case_of(case_id, info["task"]) if info.get("task") else None
    return RecordedRun(run, place, case_id, case)


def sort_trials(trials: Sequence[RecordedRun]) -> list[RecordedRun]:
    """Trials are saved as they finish. Sort them by task and trial, each with its task's case."""
    cases = {trial.case_id: trial.case for trial in trials if trial.case}
    for trial in trials:
        trial.case = cases.get(trial.case_id) or Case(id=trial.case_id or "")
    return sorted(trials, key=_position)


def _position(trial: RecordedRun) -> tuple[int, str, int]:
    task = trial.case_id or ""
    return len(task), task, trial.run.metadata["trial"]  # by length first, so 9 precedes 10


def _run_of(record: Mapping[str, Any], info: Mapping[str, Any]) -> Run:
    reward = record.get("reward")
    if not isinstance(reward, int | float) or not 0 <= reward <= 1:
        raise ValueError(f"'reward' must be a number from 0 to 1, not {reward!r}")
    run = run_from_messages(record["traj"])
    run.reward = float(reward)
    if "reward_info" in info:
        # The environment grades an episode when it ends; one that ran out of steps never did.
        run.termination = COMPLETED if info["reward_info"] else "MAX_STEPS"
    return run


def _case_of(case_id: str, task: Any) -> Case:
    if not isinstance(task, Mapping):
        raise ValueError("'info.task' must be an object")
    actions = task.get("actions") or []
    if not isinstance(actions, list) or not all(isinstance(each, Mapping) for each in actions):
        raise ValueError("'info.task.actions' must be a list of {name, kwargs}")
    return Case(
        id=case_id,
        scenario=task.get("instruction"),
        expected_tools=tuple(
            ExpectedCall(action.get("name", ""), action.get("kwargs", action.get("arguments")))
            for action in actions
            if action.get("name") != "respond"  # a message to the user, not a tool
        ),
        expected_facts=task.get("outputs") or (),
        # The reward compares final databases: order is free, and a refused call changed nothing.
        trajectory_match_mode="any_order",
        ignore_failed_calls=True,
    )
