"""A RAG diagnosis in words."""

from goldgate.core.verdict import Verdict
from goldgate.report.prose import listed_ids


def diagnosis_lines(verdict: Verdict) -> list[str]:
    """A headline, then a line for each finding and each approximation."""
    diagnosis = verdict.diagnosis
    if diagnosis is None:
        return []
    part = "" if diagnosis.component == "none" else f"fix {diagnosis.component} first, as "
    lines = [f"Diagnosis: {part}{diagnosis.reason}"]
    for finding in diagnosis.findings:
        cases = listed_ids(list(finding.cases))
        lines.append(f"{finding.component}: {finding.reason}. {finding.advice} Cases: {cases}")
    return [*lines, *diagnosis.notes]


def case_diagnoses(verdict: Verdict) -> dict[str, list[str]]:
    """By id, a line to stand beside a failed case's reasons."""
    cases = verdict.diagnosis.cases if verdict.diagnosis else ()
    return {
        case.id: [f"diagnosis: {case.component} ({case.cause.replace('_', ' ')})"]
        for case in cases
        if case.component != "none"
    }
