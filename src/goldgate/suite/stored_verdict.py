"""The verdict of stored results, as it was given. Nothing is run, scored or gated anew."""

from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from goldgate._util.serialization import type_adapter
from goldgate.core.errors import InputError
from goldgate.core.results import Results
from goldgate.core.verdict import Counts, Summary, Verdict
from goldgate.files import validation_faults
from goldgate.gate import GateSettings, decide
from goldgate.gate.decision import with_diagnosis
from goldgate.gate.summary import mark_unchecked
from goldgate.recordings.results_file import (
    Footer,
    read_header,
    read_results,
)


def load_verdict(path: Path) -> tuple[Verdict, Results, GateSettings]:
    """The figures come from the runs; all that needed the baseline comes from the ending."""
    results, ending = read_results(path)
    try:
        gate = GateSettings.model_validate(read_header(path).gate)
        verdict = decide(results, gate)
        assert isinstance(verdict, Verdict), "the gate asks for no runs when none are left"
        if ending is None:
            reason = "the run has not ended, so it has no verdict; `run --resume` finishes it"
        elif results.stopped != ending.stopped or (
            (ending.verdict, verdict.decision) == ("pass", "broken") and _lacks_runs(results)
        ):
            reason = "runs are missing from this file, so the verdict that it records is void"
        else:
            return _as_ended(verdict, ending), results, gate
        return replace(verdict, decision="broken", reasons=[reason]), results, gate
    except ValidationError as error:
        raise InputError(*validation_faults(error, path)) from None


def _lacks_runs(results: Results) -> bool:
    planned = sum(outcome.phase == "planned" for outcome in results.outcomes)
    return not results.outcomes or planned < len(results.cases) * (results.repeats or 0)


def _as_ended(figured: Verdict, ending: Footer) -> Verdict:
    stated = {"decision": ending.verdict, "reasons": ending.reasons, **ending.findings}
    blank = Summary(Counts(), {}, {}, [])
    verdict: Verdict = type_adapter(Verdict).validate_python({**stated, "summary": blank})
    verdict.summary, verdict.held_out_gap = figured.summary, figured.held_out_gap
    verdict.reruns = figured.reruns
    if ending.metrics is not None:
        metrics = verdict.summary.metrics
        verdict.summary.metrics = {
            name: metrics[name] for name in ending.metrics if name in metrics
        }
        if "pass_rate" in metrics.keys() - set(ending.metrics):
            mark_unchecked(verdict.summary)
    return with_diagnosis(verdict)
