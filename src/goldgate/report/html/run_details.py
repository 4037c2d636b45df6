"""The case browser's details: what a run did and answered, beside what its case expected."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from goldgate._util.json_values import json_text
from goldgate.checks.sources import forms_of, names_of
from goldgate.checks.tool_calls import AlignedCall, Mark, align
from goldgate.core.case import Case, ExpectedCall, Fact
from goldgate.core.metrics import LISTING_MARK, metric_kind
from goldgate.core.results import Outcome
from goldgate.core.run import USAGE_IS_TOTAL, Context, Run, model_names
from goldgate.core.score import Score
from goldgate.report.html.renderer import as_text, cell_json, filled
from goldgate.report.prose import arguments, call_arguments, figure, model_label, spoken, wordings
from goldgate.report.sections import (
    CHART,
    STATUS_TONES,
    Bar,
    Block,
    Cell,
    Column,
    Facts,
    Paragraph,
    Row,
    Section,
    Table,
    Tone,
    Widget,
    figures,
)

_MARK_TONES: dict[Mark, Tone] = {
    "matched": "good",
    "allowed": "muted",
    "ignored": "muted",
    "unchecked": "muted",
    "blocked": "warn",
    "invalid": "warn",
    "pending": "warn",
}
_MODES = {
    "exact": "these calls, in this order",
    "in_order_subset": "in this order; others allowed",
    "any_order": "these calls, in any order",
    "any_order_subset": "in any order; others allowed",
}
_SEVERITY = {"fail": 0, "error": 1, "pass": 2, "skip": 3}


def run_blocks(case: Case, run: Run, outcome: Outcome) -> list[Block | None]:
    scores = outcome.scores
    parts = [_problems(outcome)]
    for index, turn in enumerate(run.turns):
        own = case.for_turn(index) if index < len(case.turns) else Case(id=case.id)
        stated = _expectations(own, turn)
        own.must_not_call += case.must_not_call
        own.forbidden_facts += case.forbidden_facts
        own.sources += case.sources
        exchange = [Paragraph(turn.query or "", title="User"), *_exchange(own, turn, scores)]
        parts.append(Section(f"Turn {index + 1}", [*exchange, stated]))
    if not run.turns:
        parts += _exchange(case, run, scores)
    elif case.expected_tools is not None:
        parts.append(_trajectory("Trajectory of all turns", case, run))
    parts += [
        _growth(run, scores.get("context_growth")),
        _expectations(case, run),
        _events(run),
        Section("Scores", [_scores(scores)]),
        Section("About this run", [_about(case, run)]),
    ]
    return parts


def answer_block(text: str | None, marks: Sequence[Sequence[str]] = ()) -> Block:
    """Each mark is a quotation from the text, what is wrong with it, and why."""
    if not text:
        return Paragraph("Not recorded." if text is None else "Empty.", "muted")
    return Widget({"is": "answer", "text": as_text(text), "marks": list(marks)})


def _facts(pairs: Sequence[tuple[str, Any]]) -> Facts:
    return Facts(
        [(name, each if isinstance(each, str | None) else json_text(each)) for name, each in pairs]
    )


def _problems(outcome: Outcome) -> Block | None:
    failed = [pair for pair in outcome.scores.items() if pair[1].status in ("fail", "error")]
    failed.sort(key=lambda pair: not pair[1].decides)
    problems = [
        [
            name if score.decides else f"{name} (does not decide the case)",
            as_text(score.reason),
            STATUS_TONES[score.status] if score.decides else "warn",
        ]
        for name, score in failed
    ]
    if outcome.error and not any(score.reason in outcome.error for _, score in failed):
        problems.insert(0, ["error", as_text(outcome.error), "broken"])
    return Widget({"is": "problems", "problems": problems}) if problems else None


def _exchange(case: Case, run: Run, scores: Mapping[str, Score]) -> Iterator[Block | None]:
    yield _trajectory("Trajectory", case, run)
    yield Section("Answer", [_answer(case, run, scores)], hint="declined" if run.declined else "")
    # An agent that used other tools was not meant to retrieve.
    if run.contexts or (run.contexts is not None and (case.sources or not run.tool_calls)):
        judged = _verdicts(scores, "context_precision", "chunks")
        useful = {str(each.get("text")): bool(each.get("useful")) for each in judged}
        chunks = [_chunk(context, case, run, useful) for context in run.contexts]
        empty = Paragraph("Nothing was retrieved.", "muted")
        yield Section(
            "Retrieved", [Widget({"is": "chunks", "chunks": chunks}) if chunks else empty]
        )


def _trajectory(title: str, case: Case, run: Run) -> Block | None:
    is_checked = case.expected_tools is not None
    if run.tool_calls is None:
        if not is_checked:
            return None
        calls = (f"{each.name}({_wanted_arguments(each)})" for each in case.expected_tools or ())
        wanted = "\n".join(calls) or "no call"
        return Section(title, [Facts([("Expected", wanted), ("Actual", "not recorded")])])
    rows = [_step(row) for row in align(case, run)]
    if not rows:
        return Section(title, [Paragraph("No tool was called.", "muted")]) if is_checked else None
    mode = _MODES[case.trajectory_match_mode] if case.expected_tools else "no call"
    return Section(
        title, [Widget({"is": "trajectory", "expects": is_checked and mode, "rows": rows})]
    )


def _step(row: AlignedCall) -> dict[str, Any]:
    step = filled(mark=spoken(row.mark), tone=_MARK_TONES.get(row.mark, "bad"), note=row.difference)
    if row.wanted and row.position is not None:
        step["expected"] = [row.position + 1, row.wanted.name, _wanted_arguments(row.wanted)]
    if call := row.call:
        step["actual"] = filled(
            name=call.name,
            args=as_text(call_arguments(call)),
            step=None if call.step is None else str(call.step),
            agent=call.agent,
            result=None if call.result is None else as_text(call.result) or "(empty)",
            error=None if call.error is None else as_text(call.error) or "(no message)",
        )
    return step


def _wanted_arguments(wanted: ExpectedCall) -> str:
    return "…" if wanted.args is None else as_text(arguments(wanted.args))


def _answer(case: Case, run: Run, scores: Mapping[str, Score]) -> Block:
    marks = [
        [str(claim.get("text")), "unsupported", str(claim.get("reason") or "")]
        for claim in _verdicts(scores, "faithfulness", "claims")
        if not claim.get("supported")
    ]
    if (forbidden := scores.get("forbidden_facts")) and forbidden.status == "fail":
        said = (run.answer or "").casefold()
        each = (getattr(fact, "any_of", [fact]) for fact in case.forbidden_facts)
        marks += [[t, "forbidden", ""] for texts in each for t in texts if t.casefold() in said]
    return answer_block(run.answer, marks)


def _verdicts(scores: Mapping[str, Score], check: str, key: str) -> list[dict[str, Any]]:
    """A judge's verdicts on parts. A user's own check may put anything in its details."""
    found = []
    for name, score in scores.items():
        invents = key == "claims" and score.failure == "hallucination"
        if score.details and (invents or name.partition(LISTING_MARK)[0] == check):
            listed = score.details.get(key)
            found += listed if isinstance(listed, list) else []
    return [each for each in found if isinstance(each, dict)]


def _chunk(context: Context, case: Case, run: Run, useful: Mapping[str, bool]) -> dict[str, Any]:
    forms = {form for name in names_of(context) for form in forms_of(name)}
    tags: list[tuple[str, Tone, bool]] = [
        ("expected source", "good", any(source.id in forms for source in case.sources)),
        ("cited", "", not forms.isdisjoint(run.citations or ())),
        ("useful", "good", useful.get(context.text or "") is True),
        ("not useful", "muted", useful.get(context.text or "") is False),
    ]
    return filled(
        name=context.id or context.document,
        score=None if context.score is None else f"{context.score:.3g}",
        text="(text not recorded)" if context.text is None else as_text(context.text),
        tags=[cell_json(Cell(text, tone, badge=True)) for text, tone, holds in tags if holds],
    )


def _expectations(case: Case, run: Run) -> Block | None:
    states = case.expected_state is not None
    stated = [
        ("Must say", _each(case.expected_facts)),
        ("Must not say", _each(case.forbidden_facts)),
        ("Reference", "\n".join(case.reference_answer)),
        ("Rubric", case.rubric),
        ("Sources", _each([source.id for source in case.sources])),
        ("Must not call", _each(case.must_not_call)),
        ("Declining", "required" if case.must_decline else "allowed" if case.may_decline else None),
        ("Ending", case.expected_termination),
        ("Final state", case.expected_state),
        ("Actual state", ("not recorded" if run.state is None else run.state) if states else None),
    ]
    return Section("Expected", [_facts(stated)])


def _each(facts: Sequence[Fact]) -> str:
    return "  ·  ".join(map(wordings, facts))


def _growth(run: Run, score: Score | None) -> Block | None:
    sizes = [call.input_tokens for call in run.model_calls or ()]
    if len(sizes) < 2 or run.metadata.get(USAGE_IS_TOTAL) or not any(sizes):
        return None
    largest = max(size or 0 for size in sizes)
    grew = score is not None and score.status == "fail"
    rows = [
        Row(
            [
                f"Call {number}",
                Bar(largest, [(size or 0, "bad" if grew and size == largest else "")]),
                "unknown" if size is None else f"{size:,}",
            ]
        )
        for number, size in enumerate(sizes, 1)
    ]
    hint = f"{score.value:.2f} times the first prompt" if score and score.value else ""
    table = Table([Column("Model"), CHART, *figures("Tokens in")], rows)
    return Section("Context growth", [table], hint=hint)


def _events(run: Run) -> Block:
    rows = [
        Row(
            [
                "" if event.step is None else str(event.step),
                Cell(spoken(event.kind), "warn", badge=True),
                event.subject or "",
                as_text(event.reason),
            ]
        )
        for event in run.events or ()
        if not event.is_routine
    ]
    columns = [*map(Column, ("Step", "Event", "Of", "Reason"))]
    return Section("Guards and events", [Table(columns, rows)])


def _scores(scores: Mapping[str, Score]) -> Block | None:
    ordered = sorted(scores.items(), key=lambda p: (_SEVERITY[p[1].status], not p[1].decides))
    rows = [
        [
            name,
            score.status,
            ""
            if score.value is None
            else figure(score.value, score.unit or metric_kind(name).unit),
            int(score.decides),
            as_text(score.reason) if score.status in ("pass", "skip") else "",
        ]
        for name, score in ordered
    ]
    return Widget({"is": "scores", "rows": rows}) if rows else None


def _about(case: Case, run: Run) -> Block | None:
    return _facts(
        [
            ("Ended with", run.termination),
            ("Model", ", ".join(map(model_label, model_names(run.model_calls)))),
            ("Simulated user", ", ".join(map(model_label, model_names(run.user_calls)))),
            ("Citations", ", ".join(run.citations or ())),
            ("Also said", "\n".join(run.interim_texts or ())),
            ("Reward", run.reward),
            ("Scenario", case.scenario),
            ("Inputs", case.inputs or None),
            ("Tags", ", ".join(case.tags)),
            ("Notes", case.notes),
            ("Case's origin", case.origin),
        ]
    )
