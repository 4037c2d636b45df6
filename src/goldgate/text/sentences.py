"""A text as its sentences, each a verbatim piece of it."""

import re
from collections.abc import Iterator
from itertools import pairwise

_MARKER = re.compile(
    r"\s*(?:(?:[-*+•>]|#{1,6}|\**(?:\(?\d{1,2}[.)]|(?i:step) \d{1,2}[.:])\**)\s+)*"
)
# A line that was only wrapped goes on in lower case, and is no label or list item.
_LINE_END = re.compile(r"\n(?![ \t]*+[a-z][a-z ,']*+(?!\w*+[:=)]))|(?<=[.!?:\n])\n")
_INLINE_NUMBER = re.compile(
    r"(?:^|(?<=[.!?:;`])) *+(\d\d?)\. (?=[A-Z*])(?<!\d\.\d\. )(?<!\d[.:]\d\d\. )"
)
_STOP = re.compile(r"""(?<![.!?])[.!?]++["'”’)*]*+(?:\[\d+\])*+\s++|[。！？।]+""")
_ABBREVIATION = re.compile(
    r"(?:(?<![\w'’°-])[A-Z]|\b(?:Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Gov|Sen|Rep|Rev|Lt|Col|Sgt|Capt"
    r"|vs?|e\.g|i\.e|approx))$"
)
_BEFORE_NUMBER = re.compile(r"\b(?:No|Art|Fig|Vol|p|Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec)$")
_LONGEST_ABBREVIATION = 8


def sentences(text: str) -> list[str]:
    """List items, headings and table rows count as sentences, without their markers."""
    lines = (item for line in _LINE_END.split(text) for item in _list_items(line))
    found = (piece.strip() for line in lines for piece in _split(line))
    return [piece for piece in found if any(map(str.isalnum, piece))]


def _list_items(line: str) -> list[str]:
    """A numbered list may be run into one line. A lone "It costs: 5. Pay now" is no list."""
    marks = list(_INLINE_NUMBER.finditer(line))
    numbers = {int(mark[1]) for mark in marks}
    starts = [mark.start() for mark in marks if {int(mark[1]) - 1, int(mark[1]) + 1} & numbers]
    return [line[start:end] for start, end in pairwise([0, *starts, len(line)])]


def _split(line: str) -> Iterator[str]:
    marker = _MARKER.match(line)
    start = marker.end() if marker else 0
    for stop in _STOP.finditer(line, start):
        if _ends_sentence(line, stop):
            yield line[start : stop.end()]
            start = stop.end()
    yield line[start:]


def _ends_sentence(line: str, stop: re.Match[str]) -> bool:
    if stop[0].rstrip() != ".":
        return True
    before = line[max(0, stop.start() - _LONGEST_ABBREVIATION) : stop.start()]
    following = line[stop.end() : stop.end() + 1]
    if following.isdigit() and _BEFORE_NUMBER.search(before):
        return False
    if following.islower() and re.search(r"\.\w$|\b(?:etc|Inc|Ltd|Co|Corp|Ave)$", before):
        return False
    return not _ABBREVIATION.search(before)


def windows(text: str, size: int) -> Iterator[str]:
    """Overlapping pieces that between them hold the whole text, cut at spaces where it has any."""
    start = 0
    while len(text) - start > size:
        space = text.rfind(" ", start + size // 2, start + size)
        end = space if space > 0 else start + size
        yield text[start:end]
        space = text.find(" ", end - size // 4, end)
        start = space + 1 if space > 0 else end - size // 4
    yield text[start:]
