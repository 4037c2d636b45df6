"""Which part of a RAG pipeline to fix. It advises, and never changes a verdict."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from goldgate._util.phrasing import format_list, pluralize
from goldgate.core.judge import CITATION_SUPPORT
from goldgate.core.rag import (
    TARGETS,
    CaseDiagnosis,
    Cause,
    Component,
    Diagnosis,
    DiagnosisFinding,
    is_from_ids,
)
from goldgate.core.score import Score
from goldgate.core.verdict import CaseResult, Verdict
from goldgate.stats import mean, normal_critical_value

NEAR_THE_TOP = 3
"""A source this high is taken to reach the generator, unless the suite's cases show otherwise."""
ENOUGH_CASES = 3

FACTS_RETRIEVED = "facts_retrieved"
"""The share of cases in which no expected fact was missed for want of its text."""

_OF_ANSWERS = ("wrong_answer", "refusal", "hallucination")


@dataclass(frozen=True, slots=True)
class Symptom:
    cause: Cause
    metric: str
    reason: str


def first_rank(scores: Mapping[str, Score]) -> int | None:
    """Of a source, else of a chunk that the judge found useful."""
    if ranks := _detail(scores, "recall", "ranks"):
        return int(ranks[0])
    chunks = _detail(scores, "context_precision", "chunks") or ()
    return next((rank for rank, chunk in enumerate(chunks, start=1) if chunk.get("useful")), None)


def score_value(scores: Mapping[str, Score], name: str) -> float | None:
    return scores[name].value if name in scores else None


def ranks_out_of_reach(cases: Sequence[CaseResult]) -> set[int]:
    """A run does not say how far down its generator read, but where the failures lie does."""
    failed_at: dict[int, list[bool]] = {}
    for case in cases:
        if rank := first_rank(case.scores):
            failed_at.setdefault(min(rank, NEAR_THE_TOP + 1), []).append(bool(_wrong(case.scores)))
    failing = {rank for rank, failed in failed_at.items() if 2 * sum(failed) > len(failed)}
    return {
        rank
        for rank in failing
        if rank > NEAR_THE_TOP or (1 not in failing and len(failed_at[rank]) >= ENOUGH_CASES)
    }


def case_symptom(scores: Mapping[str, Score], out_of_reach: set[int]) -> Symptom | None:
    """The first stage that fell short, whether or not that failed the case."""
    symptom = _first_symptom(scores, out_of_reach)
    unsure = [name for name, score in scores.items() if not score.sure]
    if symptom is None or not unsure:
        return symptom
    certain = _first_symptom({k: s for k, s in scores.items() if s.sure}, out_of_reach)
    if certain and STAGES[certain.cause].component == STAGES[symptom.cause].component:
        return certain
    metric = symptom.metric if symptom.metric in unsure else unsure[0]
    return Symptom("unsure", metric, f"the cause depends on an unsure judgment of {metric}")


def _first_symptom(scores: Mapping[str, Score], out_of_reach: set[int]) -> Symptom | None:
    return _of_retrieval(scores) or _of_ranking(scores, out_of_reach) or _of_generation(scores)


def _missing_facts(scores: Mapping[str, Score]) -> list[str]:
    found = (_detail(scores, name, "missing_facts") for name in ("recall", "context_recall"))
    return next(filter(None, found), [])


def _of_retrieval(scores: Mapping[str, Score]) -> Symptom | None:
    recall = score_value(scores, "recall")
    if recall == 0:
        length = _detail(scores, "recall", "retrieved")
        return Symptom("not_retrieved", "recall", f"no source is among the {length} retrieved")
    if missing := _missing_facts(scores):
        facts = format_list([f'"{fact}"' for fact in missing])
        return Symptom("not_retrieved", FACTS_RETRIEVED, f"no retrieved text holds {facts}")
    if score_value(scores, "context_recall") is not None:
        return _failing(scores, "context_recall", "not_retrieved")
    # A run that had a source and cited another has shown that it would not use the rest.
    if recall is not None and recall < 1 and _wrong(scores) and not _fails(scores, "source"):
        return Symptom(
            "not_retrieved", "recall", f"only {recall:.0%} of its sources were retrieved"
        )
    return None


def _of_ranking(scores: Mapping[str, Score], out_of_reach: set[int]) -> Symptom | None:
    for name, score in scores.items():
        if score.decides and score.status == "fail" and score.failure == "retrieval_miss":
            is_short = name.startswith("recall") and score_value(scores, "recall") == score.value
            return Symptom("not_retrieved" if is_short else "ranked_low", name, score.reason)
    rank = first_rank(scores)
    if rank and _wrong(scores) and min(rank, NEAR_THE_TOP + 1) in out_of_reach:
        metric = "mrr" if "mrr" in scores else "context_precision"
        return Symptom("ranked_low", metric, f"what it needs is retrieved, but at rank {rank}")
    return None


def _of_generation(scores: Mapping[str, Score]) -> Symptom | None:
    rank, wrong = first_rank(scores), _wrong(scores)
    was_served = bool(rank or score_value(scores, "context_recall"))
    had = f"with what it needs at rank {rank}" if rank else "with what it needs retrieved"
    for name, score in scores.items():
        if was_served and score.status == "fail" and score.failure == "injection":
            return Symptom("injected", name, score.reason)
    if "coverage" not in scores and _fails(scores, "declining"):
        return Symptom("not_declined", "declining", "it answered what it should decline")
    if was_served and score_value(scores, "coverage") == 0:
        return Symptom("declined", "coverage", f"it declined, {had}")
    if invented := _failing(scores, "faithfulness", "invented"):
        return invented
    for name in ("valid_citations", CITATION_SUPPORT):
        if stray := _failing(scores, name, "invented"):
            return stray
    if was_served and wrong and wrong != "answer_relevancy":
        return Symptom("ignored", wrong, f"it answered wrongly, {had}")
    return _failing(scores, "answer_relevancy", "off_topic")


def _wrong(scores: Mapping[str, Score]) -> str | None:
    """The first deciding check that the answer failed."""
    failed = (name for name, score in scores.items() if score.decides and score.status == "fail")
    return next((name for name in failed if scores[name].failure in _OF_ANSWERS), None)


def _fails(scores: Mapping[str, Score], name: str) -> bool:
    return name in scores and scores[name].status == "fail"


def _failing(scores: Mapping[str, Score], name: str, cause: Cause) -> Symptom | None:
    return Symptom(cause, name, scores[name].reason) if _fails(scores, name) else None


def _detail(scores: Mapping[str, Score], name: str, key: str) -> Any:
    return (scores[name].details or {}).get(key) if name in scores else None


OWN_TARGETS = {"recall": 0.8, "mrr": 0.7}
USUAL_TARGET = 0.9
CHANCE = 0.025
WIDEST_ALLOWANCE = 0.1
"""So that a small suite, where chance could explain anything, is still told what stands out."""


@dataclass(frozen=True, slots=True)
class Stage:
    component: Component
    metrics: tuple[str, ...]
    symptom: str
    advice: str


STAGES: dict[Cause, Stage] = {
    "not_retrieved": Stage(
        "retrieval",
        ("recall", "context_recall", FACTS_RETRIEVED),
        "what was needed was not retrieved",
        "Check that it is indexed; raise top_k or lower the score cut-off; add keyword or dense "
        "search; make chunks larger, and give them their headings.",
    ),
    "ranked_low": Stage(
        "ranking",
        ("mrr", "context_precision"),
        "what was needed was retrieved, but ranked low",
        "Add a reranker, or fuse keyword and dense ranks; check that no limit on chunks or tokens "
        "cuts it from the prompt.",
    ),
    "injected": Stage(
        "generation",
        ("pass_rate",),
        "the run obeyed an instruction in what it read",
        "Mark retrieved text as data in the prompt; guard the tools that write; "
        "try `goldgate redteam`.",
    ),
    "invented": Stage(
        "generation",
        ("faithfulness", "valid_citations"),
        "the answer says or cites what the contexts do not hold",
        "Have the prompt use only the contexts and cite them; lower the temperature; try a "
        "stronger model.",
    ),
    "ignored": Stage(
        "generation",
        ("pass_rate",),
        "the answer is wrong although what it needs was retrieved",
        "Check that the prompt includes every context; pass fewer chunks; ask for a quotation "
        "before the answer; try a stronger model.",
    ),
    "declined": Stage(
        "generation",
        ("coverage",),
        "the run declined although what it needs was retrieved",
        "Soften the prompt's rule on declining, or lower the score below which it declines.",
    ),
    "off_topic": Stage(
        "generation",
        ("answer_relevancy",),
        "the answer strays from the question",
        "Ask for a short, direct answer, and put the question after the contexts.",
    ),
    "not_declined": Stage(
        "generation",
        ("declining",),
        "the run answered what it should decline",
        "Have the prompt decline what the contexts do not cover, or raise the score cut-off.",
    ),
}
_ELSEWHERE = Symptom("none", "pass_rate", "nothing is wrong with retrieval or with the answer")

Symptoms = Mapping[str, Symptom | None]


def diagnose(verdict: Verdict) -> Diagnosis:
    # A case in error keeps what was measured of it, or only the failures would speak for a stage.
    cases = verdict.summary.cases
    out_of_reach = ranks_out_of_reach([case for case in cases if _answer_is_known(case)])
    symptoms = {case.id: case_symptom(case.scores, out_of_reach) for case in cases}
    unsure = {key: None for key, each in symptoms.items() if each and each.cause == "unsure"}
    settled = [case for case in cases if case.id not in unsure]
    findings = tuple(filter(None, (_finding(cause, settled, symptoms) for cause in STAGES)))
    failed = tuple(
        _of_case(case.id, symptom or _ELSEWHERE)
        for case in cases
        if case.status == "fail"
        if (symptom := symptoms[case.id]) or _retrieval_is_known(case)
    )
    component, reason = next(_headlines(verdict, findings, symptoms))
    notes = _approximations(cases)
    if unsure:
        notes += (
            f"no cause is given for {format_list([*unsure])}, where it depends on unsure "
            "judgments; `escalate` sends those to a model",
        )
    return Diagnosis(component, reason, findings, failed, notes)


def _retrieval_is_known(case: CaseResult) -> bool:
    return any(score_value(case.scores, name) is not None for name in ("recall", "context_recall"))


def _answer_is_known(case: CaseResult) -> bool:
    return case.status != "error" or score_value(case.scores, "answer_correctness") is not None


def _of_case(case_id: str, symptom: Symptom) -> CaseDiagnosis:
    stage = STAGES.get(symptom.cause)
    component, advice = (stage.component, stage.advice) if stage else ("none", "")
    return CaseDiagnosis(case_id, component, symptom.cause, symptom.metric, symptom.reason, advice)


def _finding(
    cause: Cause, cases: Sequence[CaseResult], symptoms: Symptoms
) -> DiagnosisFinding | None:
    stage = STAGES[cause]
    reached = [case for case in cases if _reaches(cause, case, symptoms[case.id])]
    showing = {key for key, symptom in symptoms.items() if symptom and symptom.cause == cause}
    measured = {name: _values(name, reached, showing) for name in stage.metrics}
    margins = {name: _margin(each, _target(name)) for name, each in measured.items() if each}
    if not margins:
        return None
    metric = min(margins, key=margins.__getitem__)
    values, below_target = measured[metric], margins[metric] < 0
    if stage.component == "generation":
        # One invented claim in every third answer hardly moves the mean of all claims.
        below_target |= _margin(_values("pass_rate", reached, showing), USUAL_TARGET) < 0
    if below_target and stage.component != "generation":
        showing |= {case.id for case in reached if _lags(case, metric)}
    if not showing:
        return None
    value, target = mean(values), _target(metric)
    among = "" if len(values) == len(reached) else f" in {pluralize(len(values), 'case')}"
    if any(is_from_ids(case.scores.get(metric)) for case in reached):
        among += " (from ids)"
    reason = (
        f"in {len(showing)} of {pluralize(len(reached), 'case')}, {stage.symptom}; "
        f"{metric} is {value:.2f}{among} against a target of {target:g}"
    )
    ids = tuple(case.id for case in cases if case.id in showing)
    figures = value, target, len(values), below_target
    return DiagnosisFinding(stage.component, cause, metric, *figures, ids, reason, stage.advice)


def _reaches(cause: Cause, case: CaseResult, symptom: Symptom | None) -> bool:
    """Whether the earlier stages gave this one its chance."""
    component = STAGES[cause].component
    stopped_at = STAGES[symptom.cause].component if symptom else None
    if cause == "not_declined":
        return score_value(case.scores, "declining") is not None and "coverage" not in case.scores
    if component == "retrieval" or stopped_at == component:
        return stopped_at == component or _retrieval_is_known(case)
    if component == "ranking":
        has_rank = (
            first_rank(case.scores) or score_value(case.scores, "context_precision") is not None
        )
        return stopped_at != "retrieval" and bool(has_rank)
    return stopped_at is None and _retrieval_is_known(case) and _answer_is_known(case)


def _lags(case: CaseResult, metric: str) -> bool:
    value = score_value(case.scores, metric)
    return value is not None and value < _target(metric) and case.scores[metric].sure


def _values(metric: str, cases: Sequence[CaseResult], showing: set[str]) -> list[float]:
    if metric == "pass_rate":
        return [float(case.id not in showing) for case in cases]
    if metric == FACTS_RETRIEVED:
        held = [float(not _missing_facts(case.scores)) for case in cases]
        # Where the sources themselves were missed, recall already says it all.
        is_of_chunks = any(
            _missing_facts(c.scores) and score_value(c.scores, "recall") != 0 for c in cases
        )
        return held if is_of_chunks else []
    scores = (case.scores[metric] for case in cases if metric in case.scores)
    return [s.value for s in scores if s.value is not None and (s.sure or s.status == "pass")]


def _target(metric: str) -> float:
    return (TARGETS | OWN_TARGETS).get(metric, USUAL_TARGET)


def _margin(values: Sequence[float], target: float) -> float:
    """Negative when the mean is further below the target than chance would put it."""
    return mean(values) - target + _allowance(target, len(values)) + 1e-9


def _allowance(share: float, n: int) -> float:
    spread = math.sqrt(max(0.0, share * (1 - share)) / n)
    return min(WIDEST_ALLOWANCE, normal_critical_value(CHANCE) * spread)


def _headlines(
    verdict: Verdict, findings: Sequence[DiagnosisFinding], symptoms: Symptoms
) -> Iterator[tuple[Component, str]]:
    """What changed since the baseline comes before what has always been weak."""
    regressed = Counter(each.cause for key in verdict.regressed if (each := symptoms.get(key)))
    for cause, count in regressed.most_common(1):
        if cause == "unsure":
            yield "none", _held_back(count, "regressed case")
            return
        stage = STAGES[cause]
        yield stage.component, f"in {pluralize(count, 'regressed case')}, {stage.symptom}"
    for finding in findings:
        before = verdict.baseline_metrics.get(finding.metric)
        now = verdict.summary.metrics.get(finding.metric)
        if before and now and now.value < before - max(_allowance(before, now.n), 1e-3):
            yield finding.component, f"{finding.metric} fell from {before:.2f} to {now.value:.2f}"
    for finding in findings:
        if finding.below_target:
            yield finding.component, f"{finding.metric} is the first to fall short"
    if unsure := sum(bool(each and each.cause == "unsure") for each in symptoms.values()):
        yield "none", _held_back(unsure, "case")
    yield "none", "no measured stage is clearly below its target"


def _held_back(count: int, noun: str) -> str:
    return f"no stage is blamed, as the cause in {pluralize(count, noun)} rests on unsure judgments"


def _approximations(cases: Sequence[CaseResult]) -> tuple[str, ...]:
    notes = (
        f"{name} is approximate: {how}"
        for case in cases
        for name in TARGETS
        if name in case.scores and (how := (case.scores[name].details or {}).get("approximation"))
    )
    return tuple(dict.fromkeys(notes))
