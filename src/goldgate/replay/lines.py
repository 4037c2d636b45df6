"""The lines, or the sentences of a long line, in which two texts differ, and undoing them."""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher

from goldgate.replay.matching import Matcher

Piece = tuple[str | None, str | None, str | None]
"""Before, after and location."""
TEXT_LOCATION = re.compile(r"(?:sentence \d+ of )?line \d+")
LONG_LINE = 200
"""A line of more characters is taken a sentence at a time."""

_MOST_PAIRS = 2500
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?]) (?![a-z ])")
_Line = tuple[int, str]


def split_sentences(line: str) -> list[str]:
    """Joined with spaces, they are the line again."""
    return _BETWEEN_SENTENCES.split(line)


def overlap(old: set[str], new: set[str]) -> float:
    return len(old & new) / len(old | new) if old or new else 1.0


def changed_lines(old: str, new: str, matcher: Matcher) -> Iterator[Piece]:
    """A line that moved is removed in one piece and added in another."""
    if matcher.masked(old) == matcher.masked(new):
        return
    for _, gone, come in _differences(old.split("\n"), new.split("\n"), matcher):
        if gone and come and _is_long(gone[1], come[1]):
            found = [*_differences(split_sentences(gone[1]), split_sentences(come[1]), matcher)]
            for _, before, after in found:
                where = f"sentence {(before or after or gone)[0]} of line {gone[0]}"
                yield before and before[1], after and after[1], where
        else:
            yield gone and gone[1], come and come[1], f"line {gone[0]}" if gone else None


def undone_lines(
    old: str,
    new: str,
    matcher: Matcher,
    undoes: Callable[[str | None, str | None], bool],
    *,
    by_sentence: bool = False,
) -> str:
    """`undoes` is asked about each piece that `changed_lines` gives."""
    before, after = (split_sentences(t) if by_sentence else t.split("\n") for t in (old, new))
    # What stands in place of each new line. The extra place is the start of the text.
    places = {0: [], **{number: [line] for number, line in enumerate(after, 1)}}
    undone, is_any_kept = False, False
    for above, gone, come in _differences(before, after, matcher):
        was, now = gone and gone[1], come and come[1]
        if was and now and not by_sentence and _is_long(was, now):
            wanted: str | None = undone_lines(was, now, matcher, undoes, by_sentence=True)
        else:
            wanted = was if undoes(was, now) else now
        is_any_kept |= wanted != was
        if wanted != now:
            undone = True
            if come:
                places[above].pop(0)
            if wanted:
                places[above].append(wanted)
    if not undone:
        return new
    pieces = (line for lines in places.values() for line in lines)
    return (" " if by_sentence else "\n").join(pieces) if is_any_kept else old


def _is_long(old: str, new: str) -> bool:
    """A change of white space alone belongs to no sentence."""
    return max(len(old), len(new)) > LONG_LINE and old.split() != new.split()


def _differences(
    old: list[str], new: list[str], matcher: Matcher
) -> Iterator[tuple[int, _Line | None, _Line | None]]:
    """Each pair comes after the number of the new line at or below which it belongs."""
    before, after = (
        [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
        for lines in (old, new)
    )
    was, now = ([matcher.masked(line) for _, line in side] for side in (before, after))
    blocks = [
        (after[new_start - 1][0] if new_start else 0, before[start:end], after[new_start:new_end])
        for tag, start, end, new_start, new_end in SequenceMatcher(None, was, now).get_opcodes()
        if tag != "equal"
    ]
    removed = {line for _, lines, _ in blocks for _, line in lines}
    moved = removed & {line for _, _, lines in blocks for _, line in lines}
    for above, old_lines, new_lines in blocks:
        for gone, come in _paired(old_lines, new_lines, moved):
            above = come[0] if come else above
            yield above, gone, come


def _paired(
    old: list[_Line], new: list[_Line], moved: set[str]
) -> Iterator[tuple[_Line | None, _Line | None]]:
    """Where one line was reworded and its neighbour removed, each is named for what it was."""
    left = [line for line in new if line[1] not in moved]
    count = sum(text not in moved for _, text in old)
    in_order = count == len(left) or count * len(left) > _MOST_PAIRS
    for line in old:
        if line[1] in moved or not left:
            yield line, None
        elif in_order:
            yield line, left.pop(0)
        else:
            shared = [overlap(set(line[1].split()), set(text.split())) for _, text in left]
            yield line, left.pop(shared.index(max(shared))) if max(shared) >= 0.4 else None
    yield from ((None, line) for line in sorted(left + [n for n in new if n[1] in moved]))
