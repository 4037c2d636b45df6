"""The report of `mutate --prompt`: the prompt, with each line marked."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from goldgate._util.phrasing import one_line, pluralize
from goldgate.report.prose import figure, listed_ids, sentence
from goldgate.report.sections import (
    Cell,
    Column,
    Finding,
    Headline,
    Paragraph,
    Report,
    Row,
    Section,
    Steps,
    Table,
    Tone,
)
from goldgate.studies.mutation.findings import PromptCoverage, PromptEstimate, PromptLine
from goldgate.studies.mutation.protection import LOOKS

LINES_SHOWN = 300
EVIDENCE_SHOWN = 3
PROTECTED_SHOWN = 5

_TONES: dict[str, Tone] = {"protected": "good", "untested": "warn", "unmeasured": "muted"}


def prompt_document(found: PromptCoverage) -> dict[str, Any]:
    return {**asdict(found), "counts": _counts(found)}


def estimate_text(estimate: PromptEstimate, unit: str, budget_runs: int | None) -> str:
    cost = (
        "at an unknown cost" if estimate.cost is None else f"about {figure(estimate.cost, 'usd')}"
    )
    most = min(estimate.max_runs, budget_runs or estimate.max_runs)
    most_cost = ""
    if estimate.max_cost is not None:
        most_cost = f", about {figure(estimate.max_cost * most / estimate.max_runs, 'usd')}"
    text = (
        f"Dropping each of {pluralize(estimate.parts, unit)} takes"
        f" {pluralize(estimate.runs, 'run')}, {cost}. Confirming takes {2 * LOOKS[0]} to"
        f" {2 * LOOKS[-1]} more for each case that then fails, so the most in all is"
        f" {pluralize(most, 'run')}{most_cost}."
    )
    if budget_runs is None:
        text += " A `budget` sets a lower limit."
    elif budget_runs < estimate.runs:
        text += f" The budget of {budget_runs} runs will leave some unmeasured."
    return text


def prompt_report(found: PromptCoverage) -> Report:
    counts = ", ".join(f"{count} {status}" for status, count in _counts(found).items())
    spent = pluralize(found.runs, "run") + (f", {figure(found.cost, 'usd')}" if found.cost else "")
    notes = []
    if any(line.status == "untested" for line in found.lines):
        advice = f"No case fails without an untested {found.unit}. It may still matter"
        notes.append(Paragraph(f"{advice}: add a case that needs it.", "muted"))
    headline = Headline(
        "prompt" if found.verdict == "pass" else found.verdict,
        f"{pluralize(len(found.lines), found.unit)}: {counts} ({spent})",
        found.reasons,
        notes,
    )
    shown, rest = found.lines[:LINES_SHOWN], len(found.lines) - LINES_SHOWN
    steps = [(line.status, _numbered(line), _TONES[line.status]) for line in shown]
    more = Paragraph(f"and {rest:,} more, which --json lists", "muted") if rest > 0 else None
    sections = [
        Section("Prompt", [Steps(steps), more], titled=False, only="text"),
        Section(
            "Protected",
            [*map(_protected, shown)],
            only="text",
            brief_limit=PROTECTED_SHOWN,
            noun="explanation",
        ),
        Section("Unmeasured", [*_unmeasured(shown)], only="text"),
        Section("System prompt", [_table(found)], only="page"),
    ]
    return Report("Prompt coverage", headline, sections, found.warnings)


def _counts(found: PromptCoverage) -> dict[str, int]:
    counts = Counter[str](line.status for line in found.lines)
    return {status: counts[status] for status in _TONES}


def _text(line: PromptLine) -> str:
    if not line.variants:
        return line.text
    return f"{line.text.rstrip()} (and {pluralize(line.variants, 'variant')})"


def _numbered(line: PromptLine) -> str:
    numbered = enumerate(_text(line).expandtabs(4).splitlines(), line.line)
    return "\n".join(f"{number:>3}  {text}" for number, text in numbered)


def _details(line: PromptLine, most: int, listed: Callable[[list[str]], str]) -> list[str]:
    details = [
        f"{each.case} passes {each.passes_without} of {each.runs_without} runs without it, and"
        f" {each.passes_with} of {each.runs_with} with it"
        for each in line.evidence[:most]
    ]
    if rest := line.cases[len(details) :]:
        details.append(f"Also {listed(rest)}")
    return [*details, *([sentence(line.reason)] if line.reason else [])]


def _protected(line: PromptLine) -> Finding | None:
    title = f"Line {line.line}: {one_line(line.text, 80)}"
    return Finding(title, lines=_details(line, EVIDENCE_SHOWN, listed_ids)) if line.cases else None


def _unmeasured(lines: list[PromptLine]) -> Iterator[Paragraph]:
    by_reason: dict[str, list[str]] = {}
    for line in lines:
        if line.status == "unmeasured" and line.reason:
            by_reason.setdefault(line.reason, []).append(str(line.line))
    for reason, numbers in by_reason.items():
        yield Paragraph(f"Line{'s' * (len(numbers) > 1)} {listed_ids(numbers)}: {reason}")


def _table(found: PromptCoverage) -> Table:
    rows = [
        Row(
            [
                str(line.line),
                Cell(line.status, _TONES[line.status], badge=True),
                _text(line),
                ". ".join(_details(line, 1, ", ".join)),
            ]
        )
        for line in found.lines
    ]
    columns = [Column("Line", numeric=True), *map(Column, ("Status", "Text", "Evidence"))]
    return Table(columns, rows, fold=LINES_SHOWN, noun=found.unit)
