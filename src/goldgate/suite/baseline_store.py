"""Taking runs from a results file into a baseline, and writing both to disk."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from goldgate._util.serialization import to_data
from goldgate.core.results import Outcome, Results
from goldgate.core.run import Run
from goldgate.core.score import Score
from goldgate.gate.baseline import Baseline, StoredRun, inputs_fingerprint
from goldgate.gate.baseline_file import runs_folder, write_baseline
from goldgate.gate.baseline_runs import RunFolder
from goldgate.recordings.results_file import read_lines
from goldgate.runner.redaction import without_credentials
from goldgate.suite.suite import Suite


def attach_runs(
    suite: Suite,
    baseline: Baseline,
    results: Results,
    outcomes: Iterable[Outcome],
    previous: Baseline | None = None,
) -> None:
    """Give the records that `outcomes` made their runs; the others keep those of `previous`."""
    if previous:
        rescored = previous.unsaved_runs.items()
        baseline.unsaved_runs = {
            key: runs
            for key, runs in rescored
            if baseline.cases.get(key) is previous.cases.get(key)
        }
    if not (results.path and suite.settings.gate.keep_runs):
        return
    counted = {(o.case_id, o.attempt) for o in outcomes}
    made: dict[str, list[StoredRun]] = {}
    for _, each in read_lines(results.path):
        if each.run and each.outcome and (each.outcome.case_id, each.outcome.attempt) in counted:
            key = each.outcome.case_id
            stored = _stored_run(each.run, each.outcome, suite.settings.gate.gates("latency"))
            stored.measurement = max(baseline.cases[key].by_measurement)
            stored.recording = each.recording
            made.setdefault(key, []).append(stored)
    for key, runs in made.items():
        record, case = baseline.cases[key], results.cases[key]
        earlier = previous.runs(key) if previous and len(record.measurements) > 1 else []
        if len(earlier) + len(runs) == record.attempts:
            baseline.unsaved_runs[key] = earlier + runs
            record.inputs = inputs_fingerprint(case)
            record.scoring = suite.scoring_fingerprint(case)


def save_baseline(
    suite: Suite, baseline: Baseline, held_out: Collection[str], *, spaced: bool = True
) -> None:
    """A held-out case keeps only its counts, so that nobody tunes on its runs."""
    path = suite.baseline_path
    assert path, "a suite that was read from a file has a place for its baseline"
    folder = RunFolder(runs_folder(path))
    for key, record in baseline.cases.items():
        if key in held_out or not suite.settings.gate.keep_runs:
            record.runs = record.inputs = record.scoring = ""
        elif key in baseline.unsaved_runs:
            record.runs = folder.write(key, baseline.unsaved_runs[key])
    write_baseline(path, baseline, spaced=spaced)
    folder.prune([key for key, record in baseline.cases.items() if record.runs])


def _stored_run(run: Run, outcome: Outcome, gates_latency: bool) -> StoredRun:
    """Call ids and timings differ every time, so they would change every file."""
    scores = dict(outcome.scores)
    timed = gates_latency or ("latency" in scores and scores["latency"].status == "fail")
    if not timed:
        scores.pop("latency", None)
    data = to_data(run)
    for part in (data, *data.get("turns", ())):
        if not timed:
            part.pop("latency", None)
        for call in part.get("tool_calls", ()):
            call.pop("id", None)
    masked = without_credentials(data)
    if masked != data:
        masked.setdefault("metadata", {})["redacted"] = True
    for name, score in scores.items():
        if score.reason or score.details:
            scores[name] = Score(**without_credentials(to_data(score)))
    return StoredRun(Run(**masked), replace(outcome, scores=scores))
