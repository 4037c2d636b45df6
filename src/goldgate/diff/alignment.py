"""Laying two runs side by side, step by step, around their first difference."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from os.path import commonprefix

from goldgate.core.diff import Step, StepPair
from goldgate.diff.first_difference import FirstDifference
from goldgate.diff.steps import RunStep

LONGEST_TEXT = 2000

_Pair = tuple[RunStep | None, RunStep | None]


def aligned_steps(found: FirstDifference) -> tuple[list[StepPair], int | None]:
    """Every step of both runs, and the index of the first difference."""
    before, after = found.before, found.after
    at_old, at_new = found.at
    pairs: list[_Pair] = []
    i = j = 0
    for x, y in found.shared:
        # An answer that differs in an early turn comes before calls that are the same.
        if (at_old is not None and x > at_old) or (at_new is not None and y > at_new):
            break
        pairs += [*_paired(before[i:x], after[j:y]), (before[x], after[y])]
        i, j = x + 1, y + 1
    if found.kind == "none":
        return _rows([*pairs, *_paired(before[i:], after[j:])]), None
    # A step that only one run took stands after as many messages of the other run.
    x = _after_messages(before, i, (at_new or 0) - j) if at_old is None else at_old
    y = _after_messages(after, j, x - i) if at_new is None else at_new
    head = _rows([*pairs, *_paired(before[i:x], after[j:y])])
    old, new = None if at_old is None else before[x], None if at_new is None else after[y]
    rest = _paired(before[x + bool(old) :], after[y + bool(new) :])
    return [*head, *_rows([(old, new), *rest])], len(head) + (found.kind == "result")


def excerpts(before: str, after: str, most: int) -> tuple[str, str]:
    """Two texts cut to about `most` characters, so that each shows where they begin to differ."""
    common = len(commonprefix([before, after]))  # noqa: RUF071 (text, not paths)
    fits = max(len(before), len(after)) <= most
    start = 0 if fits or before == after or common < most * 2 // 3 else common - most // 4
    old, new = (
        "…" * (start > 0) + text[start : start + most] + "…" * (len(text) > start + most)
        for text in (before, after)
    )
    return old, new


def _after_messages(steps: Sequence[RunStep], start: int, most: int) -> int:
    end = start
    while end < min(start + most, len(steps)) and steps[end].kind in ("user", "answer"):
        end += 1
    return end


def _paired(before: Sequence[RunStep], after: Sequence[RunStep]) -> Iterator[_Pair]:
    olds, news = ([(step.kind, step.name) for step in side] for side in (before, after))
    for _, i, x, j, y in SequenceMatcher(None, olds, news).get_opcodes():
        for old, new in zip_longest(before[i:x], after[j:y]):
            is_unlike = old and new and old.kind != new.kind
            yield from [(old, None), (None, new)] if is_unlike else [(old, new)]


def _rows(pairs: Sequence[_Pair]) -> list[StepPair]:
    rows = []
    for old, new in pairs:
        rows.append(_row(old, new))
        if any(results := (old and old.result, new and new.result)):
            rows.append(_row(*results))
    return rows


def _row(old: RunStep | None, new: RunStep | None) -> StepPair:
    texts = excerpts(old.text if old else "", new.text if new else "", LONGEST_TEXT)
    before, after = (
        Step(step.kind, _label(step), text, len(step.text)) if step else None
        for step, text in zip((old, new), texts, strict=True)
    )
    return StepPair(before, after, bool(old and new and old.matches(new)))


def _label(step: RunStep) -> str:
    return step.name if step.status == "executed" else f"[{step.status}] {step.name}"
