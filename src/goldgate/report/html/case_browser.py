"""A page's list to filter and search, and the cases that it lists, with their runs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from goldgate._util.phrasing import truncate
from goldgate.core.case import Case
from goldgate.core.results import Outcome, Results
from goldgate.core.run import Run
from goldgate.core.verdict import CaseResult, CaseStatus, Verdict
from goldgate.recordings.results_file import read_recorded
from goldgate.report import prose
from goldgate.report.html.page import Page
from goldgate.report.html.renderer import Json, as_text, filled
from goldgate.report.html.run_details import run_blocks
from goldgate.report.prose import spoken
from goldgate.report.sections import (
    STATUS_TONES,
    Paragraph,
    Tone,
    Widget,
)

SEARCHED_CHARACTERS = 1000


@dataclass(frozen=True, slots=True)
class StoredCase:
    """Where a case's runs are in the page, and the words by which a search finds them."""

    number: int | None
    words: str
    status: CaseStatus


def browser_item(
    name: str,
    status: str,
    tone: Tone,
    text: str,
    *,
    note: str = "",
    words: str = "",
    facets: Mapping[str, Sequence[str]],
    sides: Sequence[tuple[str, int | None]],
) -> Json:
    """One line of a browser. `words` are also searched; `sides` are titles with stored details."""
    return {
        "id": name,
        "status": status,
        "tone": tone,
        "facets": filled(**{facet: list(values) for facet, values in facets.items()}),
        "sides": list(sides),
        **filled(text=as_text(text), note=as_text(note), words=as_text(words)),
    }


def browser(title: str, items: Iterable[Json]) -> Widget | None:
    """A list to filter and search, beside the details of the chosen item."""
    held = list(items)
    return Widget({"is": "browser", "title": title, "items": held}) if held else None


def store_cases(page: Page, results: Results, cases: Sequence[CaseResult]) -> dict[str, StoredCase]:
    """The runs are read one at a time, and only what the page shows of them is kept."""
    statuses = {case.id: case.status for case in cases}
    tabs: dict[str, list[tuple[Outcome, int | None]]] = defaultdict(list)
    words: dict[str, str] = {}
    for case, run, outcome in _runs(results):
        status = statuses[case.id]
        number = page.store(run_blocks(case, run, outcome), matters=status != "pass")
        tabs[case.id].append((outcome, number))
        if case.id not in words or outcome.status != "pass":
            tools = dict.fromkeys(call.name for call in run.tool_calls or ())
            words[case.id] = " ".join([*tools, (run.answer or "")[:SEARCHED_CHARACTERS]])
    return {
        case.id: StoredCase(
            _store_attempts(page, case, tabs[case.id]), words.get(case.id, ""), case.status
        )
        for case in cases
    }


def _runs(results: Results) -> Iterator[tuple[Case, Run, Outcome]]:
    for recorded in read_recorded(results.path) if results.path else ():
        if recorded.case and recorded.outcome and recorded.case_id in results.cases:
            yield recorded.case, recorded.run, recorded.outcome


def _store_attempts(
    page: Page, case: CaseResult, runs: list[tuple[Outcome, int | None]]
) -> int | None:
    if not runs:
        return page.store([Paragraph(f"No run to show: {case.error}.", "broken")])
    if len(runs) == 1:
        return runs[0][1]
    runs.sort(key=lambda run: run[0].attempt)
    tabs = [
        [
            f"{'Run' if o.phase == 'planned' else 'Rerun'} {place}",
            o.status,
            STATUS_TONES[o.status],
            number,
        ]
        for place, (o, number) in enumerate(runs, 1)
    ]
    first = next((at for at, (o, _) in enumerate(runs) if o.status == case.status), 0)
    block = Widget({"is": "attempts", "tabs": tabs, "first": first})
    return page.store([block], matters=case.status != "pass")


def case_item(
    case: CaseResult,
    asked: Case,
    sides: Sequence[tuple[str, StoredCase]],
    facets: Mapping[str, Sequence[str]],
    status: tuple[str, Tone] | None = None,
) -> Json:
    """A case as a line of the list, under its own status unless another is given."""
    reasons = prose.explanations(case) if case.status != "pass" else []
    return browser_item(
        case.id,
        *(status or (case.status, STATUS_TONES[case.status])),
        prose.query_of(asked),
        note=truncate(reasons[0], 300) if reasons else "",
        words=" ".join(
            [*(stored.words for _, stored in sides), " ".join(reasons)[:SEARCHED_CHARACTERS]]
        ).strip(),
        facets={"Group": [case.group], "Failure": list(map(spoken, case.failures)), **facets},
        sides=[(title and f"{title}: {stored.status}", stored.number) for title, stored in sides],
    )


def case_facets(verdict: Verdict) -> dict[str, dict[str, list[str]]]:
    """By id, what else a case can be filtered by."""
    facets: dict[str, dict[str, list[str]]] = {}
    for case in verdict.summary.cases:
        kinds = {
            "known failure": case.known_failure,
            "held out": case.held_out,
            "synthetic": case.synthetic,
        }
        facets[case.id] = {"Label": [kind for kind, holds in kinds.items() if holds]}
    for name, ids in prose.case_lists(verdict).items():
        for case_id in facets.keys() & ids:
            facets[case_id]["Label"].append(name)
    for each in verdict.diagnosis.cases if verdict.diagnosis else ():
        if each.component != "none":
            facets[each.id]["Diagnosis"] = [f"{each.component}: {spoken(each.cause)}"]
    return facets
