"""A verdict as the JSON document that `--json` prints."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from goldgate.core.run import STAND_IN
from goldgate.core.score import Score
from goldgate.core.verdict import CaseResult, Summary, Verdict
from goldgate.report.diff import differences_document
from goldgate.report.prose import case_lists


def verdict_document(verdict: Verdict, results: Path | None) -> dict[str, Any]:
    """`cases` is an iterator, so that a very large suite can be written out case by case."""
    summary = verdict.summary
    return {
        "verdict": verdict.decision,
        "reasons": verdict.reasons,
        "warnings": verdict.warnings,
        "counts": asdict(summary.counts),
        "metrics": {name: asdict(metric) for name, metric in summary.metrics.items()},
        "groups": {name: _group_document(name, summary) for name in summary.groups},
        "held_out": summary.held_out and asdict(summary.held_out),
        "held_out_gap": verdict.held_out_gap and asdict(verdict.held_out_gap),
        "curated": summary.curated and asdict(summary.curated),
        "synthetic": summary.synthetic and asdict(summary.synthetic),
        **case_lists(verdict),
        "rescored": verdict.rescored,
        "base": verdict.base and verdict.base.ref,
        "accepted": [asdict(each) for each in verdict.base.accepted] if verdict.base else [],
        "loosened": [asdict(each) for each in verdict.base.loosened] if verdict.base else [],
        "differences": differences_document(verdict.differences),
        "changes": [asdict(each) | {"cases": list(each.cases)} for each in verdict.changes],
        "blame": _blame_document(verdict),
        "replay": verdict.replay and asdict(verdict.replay),
        "models": _models_document(summary.models),
        "user_models": _models_document(summary.user_models),
        "judge": summary.judging and asdict(summary.judging),
        "unsure_declines": summary.unsure_declines,
        "calibration": [asdict(trust) for trust in verdict.trust],
        "diagnosis": verdict.diagnosis and asdict(verdict.diagnosis),
        "reruns": verdict.reruns,
        "detectable_drop": verdict.detectable_drop,
        "baseline_metrics": verdict.baseline_metrics,
        "cases": map(_case_document, summary.cases),
        "results": str(results) if results else None,
    }


def _blame_document(verdict: Verdict) -> dict[str, Any] | None:
    if verdict.blame is None:
        return None
    from goldgate.report.blame import blame_document

    return blame_document(verdict.blame)


def _group_document(name: str, summary: Summary) -> dict[str, Any]:
    document = asdict(summary.groups[name])
    if (metrics := summary.group_metrics.get(name)) is not None:
        document["metrics"] = {key: asdict(metric) for key, metric in metrics.items()}
    return document


def _models_document(served: dict[str, int]) -> list[dict[str, Any]]:
    return [
        {"name": name, "runs": runs, "stand_in": name.startswith(STAND_IN)}
        for name, runs in sorted(served.items())
    ]


def _case_document(case: CaseResult) -> dict[str, Any]:
    return {
        "id": case.id,
        "group": case.group,
        "status": case.status,
        "passes": case.passes,
        "attempts": case.attempts,
        "failures": list(case.failures),
        "error": case.error,
        "held_out": case.held_out,
        "known_failure": case.known_failure,
        "synthetic": case.synthetic,
        "scores": {name: score_document(score) for name, score in case.scores.items()},
    }


def score_document(score: Score) -> dict[str, Any]:
    document = {
        "status": score.status,
        "value": score.value,
        "reason": score.reason,
        "failure": score.failure,
        "decides": score.decides,
    }
    if score.judged in ("pass", "fail") or not score.sure or score.confidence:
        document |= {"confidence": score.confidence, "sure": score.sure}
    if score.unit:
        document |= {"unit": score.unit, "direction": score.direction}
    return {**document, "details": score.details} if score.details else document
