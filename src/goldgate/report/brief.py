"""A report cut down to what a reader needs first. What it leaves out, it counts."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from goldgate._util.phrasing import one_line, pluralize
from goldgate.report.sections import (
    Block,
    CaseEntry,
    CaseList,
    Cell,
    DiffList,
    Report,
    Row,
    Section,
    Table,
    paragraph_of,
    visible,
)

CASES_SHOWN = 5
EXAMPLES_SHOWN = 3
"""Of more than `CASES_SHOWN` cases, at least these, even if all failed in one way."""
REASONS_SHOWN = 3
DIFF_GROUPS_SHOWN = 3
RUN_PAIRS_SHOWN = 2

# A query fits one line of 100 columns, and a reason two.
_LONGEST_QUERY = 96
_LONGEST_REASON = 180
_REPEATED = re.compile(r"(?<= )([\w.-]+)(?:, \1(?![\w.-]))+")


def in_brief(report: Report) -> Report:
    """Warnings are always kept."""
    cut = _Cut()
    sections = [
        cut.section(each) for each in report.sections if visible([each], "text") and cut.keeps(each)
    ]
    headline = report.headline
    if headline and headline.brief is not None:
        notes = [line for line in headline.brief if not paragraph_of(line).detail]
        cut.counts["note"] = len(headline.brief) - len(notes)
        headline = replace(headline, reasons=(), notes=notes)
    parts = [*(pluralize(n, noun) for noun, n in cut.counts.items() if n), *cut.named]
    left_out = f"--verbose also shows {_series(parts)}." if parts else ""
    return replace(report, headline=headline, sections=sections, left_out=left_out)


class _Cut:
    """Shortens blocks, and keeps count of what they lost."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.named: list[str] = []

    def keeps(self, block: Block) -> bool:
        if isinstance(block, Section) and block.detail:
            self.named.append(block.detail)
            return False
        return True

    def section(self, section: Section) -> Section:
        blocks = [*filter(self.keeps, visible(section.blocks, "text"))]
        kept = blocks[: section.brief_limit]
        self.counts[section.noun] += len(blocks) - len(kept)
        return replace(section, blocks=[*map(self._block, kept)])

    def _block(self, block: Block) -> Block:
        match block:
            case Section():
                return self.section(block)
            case Table():
                return self._table(block)
            case CaseList():
                return self._cases(block)
            case DiffList():
                return self._diffs(block)
            case _:
                return block

    def _table(self, table: Table) -> Table:
        rows = [row for row in table.rows if not row.detail]
        most = table.brief_limit or table.limit
        if most and len(rows) > most:
            rows = replace(table, rows=rows).ranked()[:most]
        self.counts[table.noun] += len(table.rows) - len(rows)
        filled = [at for at in range(len(table.columns)) if not at or _has_text(rows, at)]
        return replace(
            table,
            columns=[table.columns[at] for at in filled],
            rows=[replace(row, cells=[row.cells[at] for at in filled]) for row in rows],
        )

    def _cases(self, listed: CaseList) -> CaseList:
        ran = [case for case in listed.cases if case.ran]
        shown = _examples([case for case in ran if not case.detail])
        self.counts["case"] += len(ran) - len(shown)
        return CaseList([*map(self._case, shown), *(c for c in listed.cases if not c.ran)])

    def _case(self, case: CaseEntry) -> CaseEntry:
        reasons = case.reasons[: case.deciding or None][:REASONS_SHOWN]
        self.counts["check"] += len(case.reasons) - len(reasons)
        return replace(
            case,
            query=one_line(case.query, _LONGEST_QUERY),
            reasons=[one_line(_shorter(each), _LONGEST_REASON) for each in reasons],
        )

    def _diffs(self, listed: DiffList) -> DiffList:
        """The cases of a group changed in the same way, so one shows it for all."""
        paired = 0 if listed.brief else RUN_PAIRS_SHOWN
        groups = [
            replace(group, pairs=group.pairs[: at < paired])
            for at, group in enumerate(listed.groups[:DIFF_GROUPS_SHOWN])
        ]
        changed = sum(len(group.ids) for group in listed.groups)
        self.counts["run"] += changed - sum(len(group.pairs) for group in groups)
        return replace(listed, groups=groups)


def _examples(cases: Sequence[CaseEntry]) -> list[CaseEntry]:
    """Each kind of failure gets a case before any gets two, and names the others of its kind."""
    kinds: dict[Hashable, list[int]] = {}
    for at, case in enumerate(cases):
        kinds.setdefault(case.kind, []).append(at)
    turns: list[tuple[int, int]] = []
    for kind in kinds.values():
        # Of cases with the very same reasons, the first says it all.
        distinct = {tuple(cases[at].reasons): at for at in reversed(kind)}
        turns += enumerate(sorted(distinct.values()))
    count = CASES_SHOWN
    if len(turns) > CASES_SHOWN:
        count = min(max(len(kinds), EXAMPLES_SHOWN), CASES_SHOWN)
    chosen = {at for _, at in sorted(turns)[:count]}
    examples = []
    for kind in kinds.values():
        if shown := [cases[at] for at in kind if at in chosen]:
            others = [cases[at].id for at in kind if at not in chosen]
            examples += [*shown[:-1], replace(shown[-1], alike=others)]
    return examples


def _shorter(reason: str) -> str:
    """Without the check's name a second time, or a tool's name for each of its calls."""
    name = reason.partition(":")[0]
    if name == "tool_selection":
        return _REPEATED.sub(lambda run: f"{run[1]} x{run[0].count(',') + 1}", reason)
    return reason.replace(f"{name}: expected {name} of ", f"{name}: expected ", 1)


def _has_text(rows: Iterable[Row], at: int) -> bool:
    cells = (row.cells[at] for row in rows)
    return any(cell.text if isinstance(cell, Cell) else cell for cell in cells)


def _series(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
