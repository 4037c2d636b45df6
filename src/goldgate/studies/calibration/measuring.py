"""One judge's verdicts on the labelled items, with their figures and probes."""

from collections.abc import Sequence

from goldgate.core.errors import Fault, InputError
from goldgate.gate.findings import Findings
from goldgate.judges import Submission
from goldgate.judges.protocol import CORRECTNESS, FAITHFULNESS, PAIRWISE, PRECISION, RECALL
from goldgate.stats.agreement import rank_correlation
from goldgate.studies.calibration.choosing import JudgeCandidate
from goldgate.studies.calibration.figures import add_agreement
from goldgate.studies.calibration.findings import ItemResult, JudgeAgreement
from goldgate.studies.calibration.grading import (
    Grade,
    Grader,
    GradingOptions,
    recorded_grade,
    submission_for_item,
)
from goldgate.studies.calibration.labels import LabelledItem, Labels
from goldgate.studies.calibration.probes import (
    authorship_probe,
    flag_biases,
    generated_probes,
    order_probe,
)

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

    async def measure(self, contender: JudgeCandidate, *, probes: bool) -> JudgeAgreement:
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
            found = self._measurement(contender, await grader.grade_all(questions))
            found.usage = grader.usage
            found.usage.name = contender.name
            if probes:
                await self._probe(found, grader, questions)
            self._note_spending(grader, contender.name)
        if orders := [item.orders for item in found.items if item.counts and item.orders]:
            found.probes.insert(0, order_probe(orders))
        flag_biases(found.probes)
        return found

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
