"""The case browser's view of two runs, aligned step by step."""

from collections.abc import Sequence

from goldgate.core.diff import CaseDiff, DiffGroup, Step
from goldgate.report.diff import FACET, facet_value, step_numbers, step_place
from goldgate.report.html.page import Page
from goldgate.report.html.renderer import Json, filled
from goldgate.report.prose import sentence
from goldgate.report.sections import Paragraph, Section, Widget


def with_diff(
    item: Json, page: Page, diff: CaseDiff, sides: Sequence[str], group: DiffGroup | None = None
) -> Json:
    """A line of the list that opens at the first difference, and is listed with its group."""
    facets = {FACET: [facet_value(group.change, group.failing)]} if group else {}
    number = page.store([diff_section(diff, sides)], matters=bool(group and group.failing))
    return item | {"diff": number, "facets": item["facets"] | facets}


def diff_section(diff: CaseDiff, sides: Sequence[str]) -> Section:
    rows = [
        filled(number=number, before=_step(pair.before), after=_step(pair.after), same=pair.same)
        for number, pair in zip(step_numbers(diff), diff.steps, strict=True)
    ]
    # The step before the difference is what led to it: the call of a result, or the question.
    start = len(rows) if diff.first is None else max(0, diff.first - 1)
    data = {"sides": list(sides), "rows": rows, "first": diff.first, "start": start * (start > 1)}
    told = Paragraph(sentence(f"the new run {diff.change}"))
    return Section(
        "First difference", [told, Widget({"is": "diff", **data})], hint=step_place(diff)
    )


def _step(step: Step | None) -> list[str] | None:
    if step is None:
        return None
    size = f" [of {step.length:,} characters]" if step.length > len(step.text) else ""
    return [step.kind, step.name, step.text + size]
