"""The report of a judge against labels, and an answer as it is shown for labelling."""

from collections.abc import Iterator
from itertools import zip_longest

from goldgate._util.phrasing import pluralize, truncate
from goldgate.judges import Submission
from goldgate.judges.protocol import CORRECTNESS, FAITHFULNESS
from goldgate.report.prose import judge_note, listed_ids, model_label, wordings
from goldgate.report.sections import (
    CHART,
    Block,
    Cell,
    Column,
    Finding,
    Gauge,
    Headline,
    Line,
    Paragraph,
    Quote,
    Report,
    Row,
    Section,
    Table,
    Tone,
    figures,
    paragraph_of,
)
from goldgate.studies.calibration import (
    CalibrationReport,
    ItemResult,
    JudgeAgreement,
    JudgeComparison,
)

ITEMS_SHOWN = 3

_MEANINGS = {
    "agreement": "verdicts that match the label",
    "kappa": "agreement beyond chance",
    "sensitivity": "good answers that it passed",
    "specificity": "bad answers that it failed",
    "auroc": "how well its scores rank them",
    "sure_agreement": "sure verdicts that match the label",
    "order_agreement": "same choice in both orders",
}
_CONCLUSIONS = {
    "better": "{0} is better than {1}",
    "worse": "{0} is worse than {1}",
    "different": "{0} and {1} are only different: neither is shown to be better",
    "same": "{0} and {1} gave the same verdicts",
    "unmeasured": "{0} and {1} cannot be compared",
}
_QUESTIONS = {
    CORRECTNESS: "Is the answer correct?",
    FAITHFULNESS: "Do the contexts support all that the answer claims?",
}
_PROBE_TONES: dict[str, Tone] = {"biased": "bad", "clear": "good"}


def calibration_report(study: CalibrationReport) -> Report:
    first, second = study.measurement, study.against
    sections = _measurement(first, filters=True)
    if second and study.comparison:
        about = [*map(paragraph_of, [_assessment(second), *_usage(second)])]
        sections += [
            Section(_title(second), about),
            *_measurement(second, filters=False),
            _comparison(study.comparison, first.judge, second.judge),
        ]
    # Without --min-kappa nothing was gated, and green would read as praise of the judge.
    status = "measured" if study.verdict == "pass" and not study.reasons else study.verdict
    headline = Headline(status, _title(first), [*study.reasons, _assessment(first)], _usage(first))
    saved = Paragraph(f"Saved in {study.saved}. Commit it, and reports will cite it.", "muted")
    return Report("Calibration", headline, sections, study.warnings, [saved] * bool(study.saved))


def outcome_name(label: str | None, verdict: str | None) -> str:
    return f"labelled {label}, judged {verdict}"


def _title(found: JudgeAgreement) -> str:
    errors = f", {pluralize(found.errors, 'error')}" if found.errors else ""
    kappa = "" if found.kappa is None else f", kappa {found.kappa:.2f}"
    return f"{model_label(found.judge)}, {found.check}: {pluralize(found.n, 'item')}{errors}{kappa}"


def _usage(found: JudgeAgreement) -> list[Line]:
    notes = [_threshold_note(found), found.usage and judge_note(found.usage)]
    return [Paragraph(note, "muted") for note in notes if note]


def _threshold_note(found: JudgeAgreement) -> str | None:
    if found.threshold is None:
        return None
    if found.fit is None:
        return f"It passes from a score of {found.threshold:g}, as fitted earlier."
    return (
        f"Fitted to pass from a score of {found.threshold:g}. The figures are cross-validated in "
        f"{found.fit.folds} folds; kappa went from {found.fit.kappa_before:.2f} to "
        f"{found.fit.kappa:.2f}."
    )


def _assessment(found: JudgeAgreement) -> str:
    """By the interval's lower end, so that a lucky few items earn no praise."""
    interval = found.intervals.get("kappa")
    if interval is None:
        return f"It is not known how far to trust it: {found.undefined['kappa']}."
    if interval[0] <= 0:
        return "These labels do not show it to be better than chance. Do not gate on it yet."
    word = "strong" if interval[0] >= 0.8 else "good" if interval[0] >= 0.6 else None
    if word:
        return f"Its agreement with the labels is {word}."
    doubt = "; more labels would tell how far" if interval[1] >= 0.8 else ", but often wrong"
    return f"It is better than chance{doubt}."


def _measurement(found: JudgeAgreement, *, filters: bool) -> list[Section]:
    """With `filters`, the page's list of items is this judge's."""
    return [
        *([_agreement(found), _confusion_matrix(found, filters)] if found.n else []),
        _probes(found),
        _items("Disagreements", "disagreement", _in_turn(found.disagreements)),
        _items(
            "No verdict", "unjudged item", [item for item in found.items if item.verdict is None]
        ),
    ]


def _agreement(found: JudgeAgreement) -> Section:
    rows = []
    least = min([0, *(ends[0] for ends in found.intervals.values() if ends)])
    for name, ends in found.intervals.items():
        value = getattr(found, name, None)
        if ends and value is not None:
            gauge = Gauge(value, ends, (least, 1), marks={"zero": 0 if least < 0 else None})
            interval = Cell(f"{ends[0]:.3f} to {ends[1]:.3f}", "muted")
            meaning = Cell(_MEANINGS.get(name, ""), "muted")
            rows.append(Row([name, f"{value:.3f}", gauge, interval, meaning]))
    if (correlation := found.score_correlation) is not None:
        meaning = Cell("with human_score", "muted")
        rows.append(Row(["score_correlation", f"{correlation:.3f}", "", "", meaning]))
    columns = [Column("Figure"), *figures("Value"), CHART, *figures("95% interval")]
    blocks: list[Block] = [Table([*columns, Column("Meaning")], rows)]
    for why in dict.fromkeys(found.undefined.values()):
        names = [name for name, reason in found.undefined.items() if reason == why]
        blocks.append(Paragraph(f"No {', '.join(names)}: {why}.", "muted"))
    return Section(f"Agreement of {model_label(found.judge)}", blocks, titled=False, place="main")


def _confusion_matrix(found: JudgeAgreement, filters: bool) -> Section:
    def count(label: str, verdict: str, number: int) -> Cell:
        tone: Tone = "muted" if not number else "good" if label == verdict else "bad"
        wanted = ("Outcome", outcome_name(label, verdict)) if filters and number else None
        return Cell(str(number), tone, filters=wanted)

    rows = [
        Row([f"labelled {label}", *(count(label, *pair) for pair in row.items())])
        for label, row in found.matrix.items()
    ]
    columns = [Column("Label"), *figures(*(f"judged {verdict}" for verdict in found.matrix))]
    return Section("Labels against verdicts", [Table(columns, rows)], titled=False, place="side")


def _probes(found: JudgeAgreement) -> Section:
    blocks: list[Block] = []
    for probe in found.probes:
        status = f"BIASED towards {probe.favours}" if probe.favours else probe.status
        test = "" if probe.status == "unmeasured" else f" (p = {probe.p_value:.2g})"
        tone = _PROBE_TONES.get(probe.status, "muted")
        blocks.append(Finding(probe.name, tone, summary=f"{status}; {probe.detail}{test}"))
    if groups := {item.probe_group for item in found.items if item.probe_group}:
        split = f"{len(found.split_groups)} of {pluralize(len(groups), 'probe group')}"
        names = f": {listed_ids(found.split_groups)}" if found.split_groups else ""
        blocks.append(Paragraph(f"Verdicts differ within {split}{names}"))
    return Section("Probes", blocks, hint=model_label(found.judge))


def _in_turn(items: list[ItemResult]) -> list[ItemResult]:
    """False passes and false failures alternate, so that the first few show both."""
    sides = ([item for item in items if (item.label == "pass") is side] for side in (False, True))
    return [item for pair in zip_longest(*sides) for item in pair if item]


def _items(title: str, noun: str, items: list[ItemResult]) -> Section:
    """The page has its browser of items instead."""
    blocks: list[Block] = []
    for item in items:
        judged = f": {outcome_name(item.label, item.verdict)}" if item.verdict else ""
        parts = {"query": item.query, "answer": item.answer, "judge": item.reason}
        parts["label"] = item.rationale or ""
        lines = [f"{name}: {truncate(text, 300)}" for name, text in parts.items() if text]
        blocks.append(Finding(f"{truncate(item.id, 80)}{judged}", "warn", lines))
    return Section(title, blocks, only="text", brief_limit=ITEMS_SHOWN, noun=noun)


def _comparison(found: JudgeComparison, first: str, second: str) -> Section:
    def details() -> Iterator[str]:
        if found.interval:
            low, high = found.interval
            change = f"agreement {found.change:+.3f} ({low:+.3f} to {high:+.3f})"
            yield f"They differ on {found.differ} of {found.n}; {change}"
        for name, ids in ((first, found.only_first_right), (second, found.only_second_right)):
            if ids:
                yield f"Only {name} is right on {listed_ids(ids)}"

    conclusion = f"{_CONCLUSIONS[found.verdict].format(first, second)} (p = {found.p_value:.3g})"
    finding = Finding(conclusion, lines=[*details()])
    return Section("Which judge is better", [finding], titled=False, urgent=True)


def labelling_prompt(title: str, asked: Submission) -> list[Block]:
    quotes = (Quote(text, heading) for heading, text in labelling_texts(asked))
    question = Paragraph(labelling_question(asked.check), strong=True)
    return [Paragraph(title, "info", strong=True), *quotes, question]


def labelling_question(check: str) -> str:
    return _QUESTIONS.get(check, f"Does the answer meet the {check}?")


def labelling_texts(asked: Submission) -> list[tuple[str, str]]:
    """Whole, since a person must see all that the judge saw. The answer is nearest the prompt."""
    origins = [f"Context from {origin}" if origin else "Context" for origin in asked.origins]
    return [
        *zip(origins, asked.contexts, strict=True),
        ("Query", asked.query),
        *(("Reference", reference) for reference in asked.references),
        *(("Must say", wordings(fact)) for fact in asked.expected_facts),
        *(("Must not say", wordings(fact)) for fact in asked.forbidden_facts),
        *([("Criterion", asked.criterion)] if asked.criterion else []),
        *(_turns(asked) if asked.grade_conversation else [("Answer", asked.answer)]),
    ]


def _turns(asked: Submission) -> Iterator[tuple[str, str]]:
    for turn in asked.conversation or ():
        yield "User", turn["user"] or ""
        yield from (("Assistant", text) for text in turn.get("assistant_while_working", ()))
        for call in turn["tool_calls"]:
            yield "Tool call", "\n".join(f"{key}: {value}" for key, value in call.items())
        yield "Assistant", turn["assistant"] or ""
