"""The citations that an answer makes in its text, each with the sentence that it stands in."""

import re
from collections.abc import Collection
from typing import NamedTuple

from goldgate.text.sentences import sentences

LONGEST_RANGE = 20

_FILE = r"[^\s\[\](),;]{1,200}\.(?:mdx?|txt|rst|pdf|docx?|html?|csv|json|xlsx|pptx)(?:#[\w.=-]+)?"
_URL = r"(?:https?|s3)://[^\s\[\]()<>]{1,500}"
_LOCATION = re.compile(f"{_URL}|{_FILE}", re.I)
_NOUN = r"(?:doc(?:ument)?|source|passage|context|chunk|ref(?:erence)?|cit(?:e|ation))s?"
_NUMBERS = re.compile(rf"(?:({_NOUN})[ _#:-]*)?\^?(\d{{1,3}})(?: ?[-–] ?(\d{{1,3}}))?", re.I)
_LEAD = re.compile(rf"(?:({_NOUN}) ?:|see|per|from) +", re.I)
_PAGE = re.compile(r"(?:pp?\.|pages?|section|§) ?[\d.–-]+", re.I)
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.S)
_MARK = re.compile(
    r"\[\[?(?P<square>[^\[\]\n]{1,300})\]\]?(?:\((?P<link>[^()\s]{1,500})\))?"
    r"|【(?P<wide>[^【】\n]{1,300})】|<sup>(?P<raised>[\d,– -]{1,40})</sup>"
    r"|\((?P<round>[^()\[\]\n]{1,300})\)"
)
_BEFORE_A_LIST = re.compile(r"(?:[=\[]|\b(?:is|are|of|returns)) ?$")
_LIST_HEADING = re.compile(
    r"^[ \t#*_]*(?:sources?|references?|citations?)[*_]*(?::|$)", re.I | re.M
)
_FOOTNOTE = re.compile(r"^[ \t]*\[\^?(\d{1,3})\]:(.*)$", re.M)
_LIST_ENTRY = re.compile(r"(?:\[\^?(\d{1,3})\]|^[ \t]*(\d{1,3})[.)] )([^\n]*?)(?=\[\d|$)", re.M)
# A mark is swapped for its index between two private-use characters, until sentences are split.
_SLOT = re.compile(r" ?\ue000(\d+)\ue001")
_SLOTS_AFTER_STOP = re.compile(r"([.!?][\"”’*]*)((?:[ ,]{0,2}\ue000\d+\ue001)+)")


class CitedSentence(NamedTuple):
    text: str
    """Without its marks."""
    names: tuple[str, ...]
    """Each is a context's name, or its number from 1."""


def cited_sentences(answer: str, known: Collection[str] = ()) -> list[CitedSentence]:
    """`known` are the contexts' names, which are citations in whatever form they have."""
    reader = _MarkReader(known)
    body, listed = reader.without_source_list(
        _CODE.sub(_as_words, re.sub("[\ue000\ue001]", "", answer))
    )
    body = _SLOTS_AFTER_STOP.sub(r"\2\1", _MARK.sub(reader.slot_for, body))
    found: list[CitedSentence] = []
    for sentence in sentences(body):
        names = [name for index in _SLOT.findall(sentence) for name in reader.marks[int(index)]]
        text = re.sub(r",+(?=[.!?]?$)", "", _SLOT.sub("", sentence)).strip()
        if not any(map(str.isalnum, text)):  # Marks on a line of their own.
            if not found:
                continue
            text, earlier = found.pop()
            names = [*earlier, *names]
        found.append(CitedSentence(text, tuple(dict.fromkeys(names))))
    if listed and not reader.marks:
        return [CitedSentence(" ".join(each.text for each in found), listed)] if found else []
    return [each for each in found if each.names]


def _as_words(code: re.Match[str]) -> str:
    """Brackets in code are indexes and lists."""
    return "\n" if code[0].startswith("```") else re.sub(r"[\[\]()`]", " ", code[0]).strip()


class _MarkReader:
    def __init__(self, known: Collection[str]) -> None:
        self._known = {name.casefold(): name for name in known}
        self._has_urls = any(name.startswith("http") for name in known)
        self._numbered: dict[str, str] = {}
        self.marks: list[list[str]] = []

    def without_source_list(self, answer: str) -> tuple[str, tuple[str, ...]]:
        """The text before any closing list, and that list's names. Its numbers are remembered."""
        entries = _FOOTNOTE.findall(answer)
        body, tail = _FOOTNOTE.sub("", answer), ""
        if (headings := [*_LIST_HEADING.finditer(body)]) and headings[-1].start():
            tail, _, rest = body[headings[-1].end() :].lstrip("*_ \n").partition("\n\n")
            body = f"{body[: headings[-1].start()]}\n{rest}"
            entries += [
                (square or plain, text) for square, plain, text in _LIST_ENTRY.findall(tail)
            ]
        for number, text in entries:
            if names := self._names_in(text):
                self._numbered[number] = names[0]
        listed = self._names_in(tail) or re.findall(r"\[(\d{1,3})\]", tail)
        return body, tuple(dict.fromkeys(listed))

    def _names_in(self, text: str) -> list[str]:
        pieces = (piece.strip(" \t*-.:") for piece in re.split(r"[\n,;\[\]()]", text))
        return [
            name
            for piece in pieces
            for name in (
                [self._known[piece.casefold()]]
                if piece.casefold() in self._known
                else _LOCATION.findall(piece)
            )
        ]

    def slot_for(self, mark: re.Match[str]) -> str:
        """What stands for the mark in its sentence: a slot, or itself if it is no citation."""
        inner = mark["square"] or mark["wide"] or mark["raised"] or mark["round"]
        follows = mark.string[max(0, mark.start() - 9) : mark.start()]
        numbers_count = not (mark["round"] or _BEFORE_A_LIST.search(follows))
        if mark["wide"] and "†" in inner:  # OpenAI's 【4:0†leave.md】 counts results from 0.
            place, _, name = inner.partition("†")
            index = re.fullmatch(r"\d+:(\d{1,3})", place)
            inner = name if self._names_in(name) else str(int(index[1]) + 1) if index else place
        names, kept = self._names_of(inner, numbers_count), ""
        if (link := mark["link"]) and self._is_source(link, is_marked=bool(names)):
            names, kept = [link], "" if names else inner
        if not names:
            return mark[0]
        self.marks.append(names)
        return f"{kept}\ue000{len(self.marks) - 1}\ue001"

    def _is_source(self, link: str, *, is_marked: bool) -> bool:
        """An address is an ordinary link, unless the contexts are named by addresses too."""
        if link.casefold() in self._known:
            return True
        return (
            self._has_urls if "://" in link else not is_marked and bool(_LOCATION.fullmatch(link))
        )

    def _names_of(self, inner: str, numbers_count: bool) -> list[str]:
        """Empty unless every part of the mark is a citation."""
        lead = _LEAD.match(inner := inner.strip())
        inner = inner[lead.end() :] if lead else inner
        is_labelled = bool(lead and lead[1])
        whole = inner.casefold() in self._known
        names: list[str] = []
        for part in [inner] if whole else map(str.strip, re.split(r"[,;]| and | & ", inner)):
            if numbers := _NUMBERS.fullmatch(part):
                is_labelled |= bool(numbers[1])
            if part.casefold() in self._known and (numbers_count or not part.isdigit()):
                names.append(self._numbered.get(part, self._known[part.casefold()]))
            elif numbers and (numbers_count or is_labelled):
                first, last = int(numbers[2]), int(numbers[3] or numbers[2])
                if not (first > 0 and 0 <= last - first < LONGEST_RANGE):
                    return []
                names += (self._numbered.get(str(n), str(n)) for n in range(first, last + 1))
            elif not part or (names and _PAGE.fullmatch(part)):
                continue
            elif is_labelled or (
                _LOCATION.fullmatch(part) and (self._has_urls or "://" not in part)
            ):
                names.append(part)
            else:
                return []
        return names
