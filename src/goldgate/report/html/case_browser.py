"""A results file's cases, with their runs stored in a page."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from goldgate.core.case import Case
from goldgate.core.phrasing import shortened
from goldgate.core.results import Outcome, Results
from goldgate.core.run import Run
from goldgate.core.score import Status
from goldgate.core.verdict import CaseResult
from goldgate.recordings.results_file import read_recorded
from goldgate.report import prose
from goldgate.report.html import blocks
from goldgate.report.html.blocks import TONES, Block, spoken
from goldgate.report.html.page import Page
from goldgate.report.html.run_details import run_blocks

SEARCHED_CHARACTERS = 1000


@dataclass(frozen=True, slots=True)
class Stored:
    """Where a case's runs are in the page, and the words by which a search finds them."""

    number: int | None
    words: str
    status: Status


def store_cases(page: Page, results: Results, cases: Sequence[CaseResult]) -> dict[str, Stored]:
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
        case.id: Stored(_opening(page, case, tabs[case.id]), words.get(case.id, ""), case.status)
        for case in cases
    }


def _runs(results: Results) -> Iterator[tuple[Case, Run, Outcome]]:
    for recorded in read_recorded(results.path) if results.path else ():
        if recorded.case and recorded.outcome and recorded.case_id in results.cases:
            yield recorded.case, recorded.run, recorded.outcome


def _opening(page: Page, case: CaseResult, runs: list[tuple[Outcome, int | None]]) -> int | None:
    if not runs:
        return page.store([blocks.paragraph(f"No run to show: {case.error}.", "broken")])
    if len(runs) == 1:
        return runs[0][1]
    runs.sort(key=lambda run: run[0].attempt)
    tabs = [
        [f"{'Run' if o.phase == 'planned' else 'Rerun'} {place}", o.status, TONES[o.status], number]
        for place, (o, number) in enumerate(runs, 1)
    ]
    first = next((at for at, (o, _) in enumerate(runs) if o.status == case.status), 0)
    block: Block = {"is": "attempts", "tabs": tabs, "first": first}
    return page.store([block], matters=case.status != "pass")


def case_item(
    case: CaseResult,
    asked: Case,
    sides: Sequence[tuple[str, Stored]],
    facets: Mapping[str, Sequence[str]],
    status: tuple[str, blocks.Tone] | None = None,
) -> dict[str, Any]:
    """A case as a line of the list, under its own status unless another is given."""
    reasons = prose.explanations(case) if case.status != "pass" else []
    return blocks.item(
        case.id,
        *(status or (case.status, TONES[case.status])),
        prose.opening(asked),
        note=shortened(reasons[0], 300) if reasons else "",
        words=" ".join(
            [*(stored.words for _, stored in sides), " ".join(reasons)[:SEARCHED_CHARACTERS]]
        ).strip(),
        facets={"Group": [case.group], "Failure": list(map(spoken, case.failures)), **facets},
        sides=[(title and f"{title}: {stored.status}", stored.number) for title, stored in sides],
    )
