"""The report of how cases' runs differ from their old ones, and its JSON document."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import count, zip_longest
from typing import Any

from goldgate._util.phrasing import pluralize
from goldgate.core.diff import CaseDiff, DiffGroup, Step
from goldgate.diff.alignment import LONGEST_TEXT, excerpts
from goldgate.report.sections import DiffEntry, DiffList, Paragraph, RunPair, Section

FACET = "Difference"
PAIRS_BUILT = 30
"""Of a group. No text format shows more."""

_UNNUMBERED = ("user", "result", "error")
_STEPS_SHOWN = 3
_LONGEST_LINE = 84
_LEAST_TEXT = 40

DiffsByCase = dict[str, tuple[DiffGroup, CaseDiff]]


def diff_sections(
    groups: Sequence[DiffGroup], sides: tuple[str, str], *, held_out: int = 0
) -> list[Section]:
    """`sides` name the old run and the new. `held_out` counts regressed cases left out."""
    unseen = Paragraph(f"Not shown: the runs of {pluralize(held_out, 'held-out case')}.", "muted")
    failing, passing = ([_entry(g) for g in groups if g.failing is f] for f in (True, False))
    return [
        Section(
            "First differences",
            [DiffList(failing, sides), unseen if held_out else None],
            urgent=True,
        ),
        Section("Still passing, with changed calls", [DiffList(passing, sides, brief=True)]),
    ]


def case_diff_section(group: DiffGroup, diff: CaseDiff, *, full: bool) -> Section:
    """One case, from its first difference to the end of both runs."""
    pair = _run_pair(diff, len(diff.steps), LONGEST_TEXT if full else 160)
    alike = [each.id for each in group.cases]
    entry = DiffEntry(group_title(group), group.change, group.failing, alike, [pair])
    listed = DiffList([entry], ("baseline", "now"), whole=True)
    return Section("First difference", [listed], hint=f"of run {diff.attempt + 1}")


def group_title(group: DiffGroup) -> str:
    verb, _, rest = group.change.partition(" ")
    verb = verb if len(group.cases) == 1 else verb.removesuffix("s")
    now = "" if group.kind == "none" else "now "
    return f"{pluralize(len(group.cases), 'case')} {now}{verb} {rest}"


def facet_value(change: str, failing: bool) -> str:
    return change if failing else f"passes, and {change}"


def diffs_by_case(groups: Iterable[DiffGroup]) -> DiffsByCase:
    return {diff.id: (group, diff) for group in groups for diff in group.cases}


def step_numbers(diff: CaseDiff) -> list[int | None]:
    """For each pair of steps. A user's message has no number, and a result shares its call's."""
    numbers = count(1)
    return [
        next(numbers)
        if any(step and step.kind not in _UNNUMBERED for step in (pair.before, pair.after))
        else None
        for pair in diff.steps
    ]


def step_place(diff: CaseDiff) -> str:
    place = "no step differs" if diff.first is None else f"step {_first_step(diff)}"
    return f"{place} ({diff.note})" if diff.note else place


def differences_document(groups: Iterable[DiffGroup]) -> list[dict[str, Any]]:
    return [
        {
            "kind": group.kind,
            "summary": group_title(group),
            "failing": group.failing,
            "cases": [diff.id for diff in group.cases],
            "runs": [case_diff_document(diff) for diff in group.cases],
        }
        for group in groups
    ]


def case_diff_document(diff: CaseDiff) -> dict[str, Any]:
    rest = diff.steps[diff.first or 0 :]
    return {
        "id": diff.id,
        "kind": diff.kind,
        "change": diff.change,
        "attempt": diff.attempt,
        "step": _first_step(diff),
        "before": [asdict(pair.before) for pair in rest if pair.before],
        "after": [asdict(pair.after) for pair in rest if pair.after],
        "note": diff.note or None,
    }


def _first_step(diff: CaseDiff) -> int | None:
    if diff.first is None:
        return None
    return max(filter(None, step_numbers(diff)[: diff.first + 1]))


def _entry(group: DiffGroup) -> DiffEntry:
    pairs = [_run_pair(diff, _STEPS_SHOWN, _LONGEST_LINE) for diff in group.cases[:PAIRS_BUILT]]
    ids = [diff.id for diff in group.cases]
    return DiffEntry(group_title(group), group.change, group.failing, ids, pairs)


def _run_pair(diff: CaseDiff, steps: int, longest: int) -> RunPair:
    rest = diff.steps[-1 if diff.first is None else diff.first :]
    # A large state would crowd out the answer, and matters only where it differs.
    rest = [p for p in rest if not (p.same and p.after and p.after.kind == "state")]
    olds = [pair.before for pair in rest if pair.before][:steps]
    news = [pair.after for pair in rest if pair.after][:steps]
    lines = [_lines(old, new, longest) for old, new in zip_longest(olds, news)]
    before, after = (
        [pair[side] for pair in lines if pair[side]] or ["(no further step)"] for side in (0, 1)
    )
    return RunPair(diff.id, step_place(diff), before, after)


def _lines(old: Step | None, new: Step | None, longest: int) -> list[str]:
    texts = [" ".join(step.text.split()) if step else "" for step in (old, new)]
    room = max(_LEAST_TEXT, longest - max(len(_line(step, "")) for step in (old, new) if step))
    is_alike = old and new and (old.kind, old.name) == (new.kind, new.name)
    if not (old and new and is_alike):
        cut = [excerpts(text, "", room)[0] for text in texts]
    elif max(old.length, new.length) > 3 * min(old.length, new.length) + 1000:
        # The sizes say more than the place at which the texts begin to differ.
        shorter = excerpts(texts[0], texts[1], max(_LEAST_TEXT, room - 20))
        sizes = (pluralize(step.length, "character") for step in (old, new))
        cut = [f"{text} [{size}]" for text, size in zip(shorter, sizes, strict=True)]
    else:
        cut = list(excerpts(texts[0], texts[1], room))
    return [_line(step, text) if step else "" for step, text in zip((old, new), cut, strict=True)]


def _line(step: Step, text: str) -> str:
    if step.kind == "call":
        return f"{step.name}({text})"
    label = f"{step.kind} {step.name}".strip()
    if step.kind in ("result", "error"):
        label = f"{step.name} {'returned' if step.kind == 'result' else 'failed'}"
    return f"{label}: {text if step.length else '(empty)'}"
