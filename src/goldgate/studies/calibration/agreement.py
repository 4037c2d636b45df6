"""One judge's agreement with the labels, and with another judge."""

from collections import Counter
from collections.abc import Sequence

from goldgate.core.calibration import Confusion
from goldgate.core.case import fact_alternatives
from goldgate.core.errors import Fault, InputError
from goldgate.gate.findings import Findings
from goldgate.judges import Judge, Submission
from goldgate.judges.escalation import EscalatingJudge
from goldgate.judges.protocol import CORRECTNESS, FAITHFULNESS, PAIRWISE, PRECISION, RECALL
from goldgate.judges.thresholds import at_threshold, with_thresholds
from goldgate.stats import Interval, mean, paired_rate_interval, proportion_interval
from goldgate.stats.agreement import (
    auroc,
    auroc_interval,
    kappa,
    kappa_interval,
    rank_correlation,
    sign_p_value,
)
from goldgate.studies.calibration.bias import (
    authorship_probe,
    flag_biases,
    generated_probes,
    order_probe,
)
from goldgate.studies.calibration.findings import (
    SIGNIFICANCE,
    ItemResult,
    JudgeAgreement,
    JudgeComparison,
    ThresholdFit,
)
from goldgate.studies.calibration.fit import fit_threshold
from goldgate.studies.calibration.labels import LabelledItem, Labels
from goldgate.studies.calibration.options import JudgeCandidate
from goldgate.studies.calibration.verdicts import (
    Grade,
    Grader,
    GradingOptions,
    recorded_grade,
    submission_for_item,
)

_GRADES = ("pass", "fail")
_CHOICES = ("answer", "rival", "tie")
_OF_SINGLES = ("sensitivity", "specificity", "auroc")


def add_agreement(found: JudgeAgreement, are_pairs: bool) -> None:
    counted = [item for item in found.items if item.counts]
    found.split_groups = _split_groups(found.items)
    if not counted:
        for name in ("agreement", "kappa", *_OF_SINGLES):
            _undefined(found, name, "no item was measured")
        return
    classes = _CHOICES if are_pairs else _GRADES
    cells = Counter((item.label, item.verdict) for item in counted)
    found.matrix = {label: {each: cells[label, each] for each in classes} for label in classes}
    _share(found, "agreement", [item.agrees for item in counted])
    _add_kappa(found, {item.label for item in counted})
    if are_pairs:
        for name in _OF_SINGLES:
            _undefined(found, name, "pairs have no pass or fail")
        if orders := [item.orders for item in counted if item.orders]:
            _share(found, "order_agreement", [first == second for first, second in orders])
    else:
        found.confusion = confusion_matrix(counted)
        _add_by_class(found, counted)
        if 0 < len(sure := [item.agrees for item in counted if item.sure]) < len(counted):
            _share(found, "sure_agreement", sure)


def confusion_matrix(items: Sequence[ItemResult]) -> Confusion:
    cells = Counter((item.label, item.verdict) for item in items)
    return Confusion(*(cells[label, verdict] for label in _GRADES for verdict in _GRADES))


def _add_kappa(found: JudgeAgreement, labels: set[str | None]) -> None:
    matrix = [list(row.values()) for row in found.matrix.values()]
    value = kappa(matrix)
    # Against one class the formula gives zero for any judge that differs, however seldom.
    if value is None or len(labels) < 2:
        why = f"every label is '{labels.pop()}', so skill cannot be told from chance"
        _undefined(found, "kappa", why)
    else:
        _defined(found, "kappa", value, kappa_interval(matrix))


def _add_by_class(found: JudgeAgreement, items: Sequence[ItemResult]) -> None:
    sides = {label: [item for item in items if item.label == label] for label in _GRADES}
    for name, label in (("sensitivity", "pass"), ("specificity", "fail")):
        if sides[label]:
            _share(found, name, [item.agrees for item in sides[label]])
        else:
            for lost in (name, "auroc"):
                _undefined(found, lost, f"no measured item is labelled '{label}'")
    if all(sides.values()):
        good, bad = ([item.score or 0.0 for item in side] for side in sides.values())
        _defined(found, "auroc", auroc(good, bad), auroc_interval(good, bad))


def _share(found: JudgeAgreement, name: str, hits: Sequence[bool]) -> None:
    _defined(found, name, mean(hits), proportion_interval(sum(hits), len(hits)))


def _defined(found: JudgeAgreement, name: str, value: float, interval: Interval | None) -> None:
    setattr(found, name, value)
    found.intervals[name] = interval


def _undefined(found: JudgeAgreement, name: str, why: str) -> None:
    found.intervals[name], found.undefined[name] = None, why


def _split_groups(items: Sequence[ItemResult]) -> list[str]:
    verdicts: dict[tuple[str, str | None], set[str]] = {}
    for item in items:
        if item.probe_group and item.verdict:
            verdicts.setdefault((item.probe_group, item.label), set()).add(item.verdict)
    return list(dict.fromkeys(group for (group, _), seen in verdicts.items() if len(seen) > 1))


def compare_judges(first: JudgeAgreement, second: JudgeAgreement) -> JudgeComparison:
    """McNemar's exact test of which one agrees with the labels more often."""
    pairs = [
        (a, b) for a, b in zip(first.items, second.items, strict=True) if a.counts and b.counts
    ]
    gains = [a.id for a, b in pairs if a.agrees and not b.agrees]
    losses = [a.id for a, b in pairs if b.agrees and not a.agrees]
    changes = [a.agrees - b.agrees for a, b in pairs]
    found = JudgeComparison(
        verdict="same" if pairs else "unmeasured",
        n=len(pairs),
        differ=sum(a.verdict != b.verdict for a, b in pairs),
        only_first_right=gains,
        only_second_right=losses,
        p_value=sign_p_value(len(gains), len(losses)),
        change=mean(changes) if pairs else None,
        interval=paired_rate_interval(changes) if pairs else None,
    )
    if found.p_value <= SIGNIFICANCE:
        found.verdict = "better" if len(gains) > len(losses) else "worse"
    elif found.differ:
        found.verdict = "different"
    return found


_NEEDS = {
    CORRECTNESS: "Add reference_answer or expected_facts, or choose another check with --check.",
    FAITHFULNESS: "Add a context column.",
    **dict.fromkeys([RECALL, PRECISION], "Add context and reference_answer columns."),
}


class AgreementStudy:
    def __init__(
        self, labels: Labels, check: str, terms: GradingOptions, findings: Findings
    ) -> None:
        self._labels, self._check, self._terms, self._findings = labels, check, terms, findings

    async def measure(
        self,
        contender: JudgeCandidate,
        *,
        probes: bool,
        fit: bool = False,
        threshold: float | None = None,
    ) -> JudgeAgreement:
        """With `fit` the figures are cross-validated; else they are those at any `threshold`."""
        items = self._labels.items
        if contender.judge is None:
            found = self._measurement(contender, [recorded_grade(item) for item in items])
            self._note_missing_scores(found)
            if probes:
                self._findings.warnings.append(
                    "recorded verdicts cannot be probed with new answers; name a judge for that"
                )
        else:
            grader, questions = Grader(contender.judge, self._terms), self._questions()
            fitted = None
            if fit:
                fitted, grades = await self._cross_validate(contender.judge, grader, questions)
                threshold = fitted.threshold
            grader.use(
                with_thresholds(contender.judge, {self._check: threshold} if threshold else {})
            )
            found = self._measurement(
                contender, grades if fit else await grader.grade_all(questions)
            )
            found.fit, found.threshold = fitted, threshold
            found.usage = grader.usage
            found.usage.unsure = sum(not item.sure for item in found.items)
            found.usage.name = contender.name
            if probes:
                await self._probe(found, grader, questions)
            self._note_spending(grader, contender.name)
        if orders := [item.orders for item in found.items if item.counts and item.orders]:
            found.probes.insert(0, order_probe(orders))
        flag_biases(found.probes)
        return found

    async def _cross_validate(
        self, judge: Judge, grader: Grader, questions: Sequence[Submission | Grade]
    ) -> tuple[ThresholdFit, list[Grade]]:
        """Each item is graded as a run would grade it, at a threshold fitted without it."""
        grader.use(judge.inner if isinstance(judge, EscalatingJudge) else judge)
        grades, items = await grader.grade_all(questions), self._labels.items
        judged = {
            index: grade.judgment
            for index, grade in enumerate(grades)
            if grade.judgment and not items[index].probe_group
        }
        fit, thresholds = fit_threshold(
            [(each.score, items[index].label == "pass") for index, each in judged.items()],
            [each.passed for each in judged.values()],
            [items[index].run.answer or "" for index in judged],
        )
        held_out = dict(zip(judged, thresholds or (), strict=False))
        for index, grade in enumerate(grades):
            if grade.judgment and (at := held_out.get(index, fit.threshold)):
                grades[index] = Grade.of(at_threshold(grade.judgment, at))
        if isinstance(judge, EscalatingJudge) and judge.second.can_judge(self._check):
            grader.use(judge.second)
            grades = await self._escalate(judge, grader, questions, grades)
        return fit, grades

    async def _escalate(
        self,
        judge: EscalatingJudge,
        grader: Grader,
        questions: Sequence[Submission | Grade],
        grades: Sequence[Grade],
    ) -> list[Grade]:
        on_error, usage = judge.escalates_errors(self._check), grader.usage
        again = [
            asked if (not grade.judgment.sure if grade.judgment else on_error) else grade
            for asked, grade in zip(questions, grades, strict=True)
        ]
        first = usage.judgments
        final = await grader.grade_all(again)
        usage.escalated = usage.judgments - first
        usage.judgments = sum(grade.judgment is not None for grade in final)
        return final

    def _questions(self) -> list[Submission | Grade]:
        questions = [submission_for_item(item, self._check) for item in self._labels.items]
        if all(isinstance(each, Grade) and each.verdict is None for each in questions):
            hint = _NEEDS.get(self._check, "Add a rubric column.")
            problem = f"no item holds what {self._check} is judged by"
            raise InputError(Fault(problem, hint, self._labels.path))
        return questions

    def _measurement(self, contender: JudgeCandidate, grades: Sequence[Grade]) -> JudgeAgreement:
        items, are_pairs = self._labels.items, self._labels.are_pairs
        results = list(map(self._result, items, grades))
        found = JudgeAgreement(
            judge=contender.name,
            fingerprint=contender.judge.fingerprint if contender.judge else None,
            check=PAIRWISE if are_pairs else self._check,
            n=sum(each.counts for each in results),
            errors=sum(each.verdict is None and not each.probe_group for each in results),
            items=results,
        )
        add_agreement(found, are_pairs)
        scored = [
            (item.human_score, result.score)
            for item, result in zip(items, results, strict=True)
            if result.counts and item.human_score is not None and result.score is not None
        ]
        if scored:
            found.score_correlation = rank_correlation(*zip(*scored, strict=True))
            if found.score_correlation is None:
                found.undefined["score_correlation"] = "the scores of one side are all equal"
        return found

    def _result(self, item: LabelledItem, grade: Grade) -> ItemResult:
        scrub = self._terms.scrub or str
        return ItemResult(
            id=item.id,
            label=item.label,
            verdict=grade.verdict,
            passed=grade.verdict in ("pass", "answer") if grade.verdict else None,
            score=grade.score,
            reason=scrub(grade.reason),
            query=scrub(item.case.query),
            answer=scrub(item.run.answer or ""),
            rationale=item.rationale and scrub(item.rationale),
            probe_group=item.probe_group,
            orders=grade.orders,
            by_judge=grade.by_judge,
            confidence=grade.judgment.confidence if grade.judgment else None,
            sure=grade.judgment is None or grade.judgment.sure,
            references=tuple(map(scrub, item.case.reference_answer)),
            facts=tuple(
                scrub(" or ".join(fact_alternatives(fact))) for fact in item.case.expected_facts
            ),
            forbidden_facts=tuple(
                scrub(" or ".join(fact_alternatives(fact))) for fact in item.case.forbidden_facts
            ),
            rubric=item.case.rubric and scrub(item.case.rubric),
            contexts=tuple(scrub(chunk.text or "") for chunk in item.run.contexts or ()),
            rival=item.rival and scrub(item.rival),
        )

    async def _probe(
        self, found: JudgeAgreement, grader: Grader, questions: Sequence[Submission | Grade]
    ) -> None:
        rows = zip(self._labels.items, found.items, questions, strict=True)
        judged = [(i, r, q) for i, r, q in rows if r.counts and isinstance(q, Submission)]
        found.probes += await generated_probes(grader, [asked for _, _, asked in judged])
        written = [(item.answer_model, result) for item, result, _ in judged if item.answer_model]
        if own := authorship_probe(grader.name, written):
            found.probes.append(own)

    def _note_missing_scores(self, found: JudgeAgreement) -> None:
        rows = zip(self._labels.items, found.items, strict=True)
        missing = sum(result.counts and item.recorded_score is None for item, result in rows)
        if found.auroc is not None and 0 < missing < found.n:
            self._findings.warnings.append(
                f"{missing} item(s) have no judge_score, so auroc takes their verdicts as 1 or 0"
            )

    def _note_spending(self, grader: Grader, name: str) -> None:
        if grader.stopped:
            why = (self._terms.scrub or str)(grader.stopped)
            self._findings.breakages.append(f"{name} stopped early: {why}")
        if grader.usage.unpriced_calls and self._terms.budget is not None:
            self._findings.warnings.append(
                f"the budget could not count the calls of {name}; give its model a `price`"
            )
