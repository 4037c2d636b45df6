"""Picking one case's runs out of a recording."""

import difflib
from collections.abc import Iterable
from pathlib import Path

from goldgate.core.errors import Fault, InputError
from goldgate.core.phrasing import format_list
from goldgate.recordings.recorded import RecordedRun

_IDS_SUGGESTED = 8
_SHORTEST_ID = 8


def find_runs(
    runs: Iterable[RecordedRun], wanted: str, source: Path
) -> list[tuple[int, RecordedRun]]:
    """The runs with this id, else this query, else this position, each with its position.

    A position counts from 1 and names only a run without an id, so that a mistyped numeric id
    never shows another case.
    """
    by_id, by_query, by_position = [], [], []
    ids: dict[str, None] = {}
    queries: set[str] = set()
    position, wanted_query, is_traced = 0, _folded(wanted), False
    for position, recorded in enumerate(runs, 1):
        query = recorded.run.query or (recorded.case.query if recorded.case else "")
        queries.add(query)
        is_traced = is_traced or bool(recorded.traces)
        if recorded.case_id is not None:
            ids[recorded.case_id] = None
        if recorded.case_id == wanted or _is_traced_as(recorded, wanted):
            by_id.append((position, recorded))
        elif query and _folded(query) == wanted_query:
            by_query.append((position, recorded))
        elif recorded.case_id is None and wanted == str(position):
            by_position.append((position, recorded))
    if found := by_id or by_query or by_position:
        return found
    hint = _suggestion(wanted, list(ids), queries, position)
    if is_traced:
        hint = f"Give {_SHORTEST_ID} or more digits of a trace's id, a query or a position."
    raise InputError(Fault(f"no run has the id or query '{wanted}'", hint, source))


def _is_traced_as(recorded: RecordedRun, wanted: str) -> bool:
    """By the session's id, or by the start of a trace's."""
    if recorded.traces and recorded.run.metadata.get("session_id") == wanted:
        return True
    start = wanted.lower().removeprefix("0x")
    return len(start) >= _SHORTEST_ID and any(each.id.startswith(start) for each in recorded.traces)


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _suggestion(wanted: str, ids: list[str], queries: set[str], count: int) -> str:
    names = {_folded(name): name for name in [*sorted(queries), *ids]}
    if close := difflib.get_close_matches(_folded(wanted), names, n=1):
        return f"Did you mean '{names[close[0]]}'?"
    if not ids:
        return f"These runs have no ids: give a query, or a position from 1 to {count}."
    return f"Use one of: {format_list(ids, _IDS_SUGGESTED)}."
