"""A folder of documents as passages."""

import logging
import os
import re
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path

from goldgate._util.imports import import_extra
from goldgate.core.errors import Fault, InputError
from goldgate.files import read_text
from goldgate.text.sentences import windows

MOST_BYTES = 20 * 2**20
SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".rst", ".adoc", ".html", ".htm", ".docx", ".pdf")
MOST_PAGES = 2000

_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n)(?:.*\n){0,50}?---\n")
_LINK = re.compile(r"\[([^\[\]\n]*)\]\([^()\s]*\)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FENCED = re.compile(r"^(```|~~~).*?(?:^\1|\Z)", re.DOTALL | re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_FIXED_SPACE = re.compile("[\xa0\u2007\u202f]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_UNSEEN = (
    *("script", "style", "template", "title", "nav"),
    *("w:instrtext", "w:del", "w:movefrom", "mc:fallback"),
)
_BLOCKS = ("p", "div", "section", "table", "ul", "ol", "pre", "blockquote", "w:p", "w:tbl")
_BREAKS = {
    **dict.fromkeys(_BLOCKS, "\n\n"),
    **dict.fromkeys(("br", "li", "tr", "dt", "dd", "w:br", "w:cr", "w:tr"), "\n"),
    **dict.fromkeys(("td", "th"), " | "),
    "w:tc": " |",
    **{f"h{level}": "\n\n# " for level in range(1, 7)},
    "w:tab": " ",
    "w:nobreakhyphen": "-",
}


class _Markup(HTMLParser):
    """Reads Word's XML too, with no entity of the file's own to expand."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._unseen = 0
        self._cells = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unseen += tag in _UNSEEN
        self._cells += tag == "w:tc"
        self.pieces.append(self._break(tag))
        if tag == "w:pstyle" and (dict(attrs).get("w:val") or "").startswith(("Heading", "Title")):
            self.pieces.append("# ")

    def handle_endtag(self, tag: str) -> None:
        self._unseen = max(self._unseen - (tag in _UNSEEN), 0)
        self._cells = max(self._cells - (tag == "w:tc"), 0)
        if self._break(tag).startswith("\n\n"):
            self.pieces.append("\n\n")

    def _break(self, tag: str) -> str:
        """Each cell of a Word table is a paragraph, and a row must stay on one line."""
        return " " if tag == "w:p" and self._cells else _BREAKS.get(tag, "")

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.pieces.append(re.sub(r"\s+", " ", data))


def document_text(path: Path) -> str:
    suffix = path.suffix.lower()
    _check_size(path.stat().st_size, path)
    if suffix in (".html", ".htm", ".docx"):
        markup = _Markup()
        markup.feed(_word_xml(path) if suffix == ".docx" else read_text(path))
        markup.close()
        text = "".join(markup.pieces)
    elif suffix == ".pdf":
        text = _pdf_text(path)
    else:
        lines = re.split(r"\r\n?|\n", _FIXED_SPACE.sub(" ", read_text(path)))
        text = _COLOUR.sub("", "\n".join(map(str.rstrip, lines)))
        # Indented, a comment in a block of code is no longer taken for a heading.
        text = _FENCED.sub(lambda code: code[0].replace("\n#", "\n  #"), text)
        text = _LINK.sub(r"\1", _COMMENT.sub("", _FRONT_MATTER.sub("", text)))
    return _CONTROL.sub(" ", text)


def _pdf_text(path: Path) -> str:
    pypdf = import_extra("pypdf", "pdf", f"reading {path.name}")
    logging.getLogger("pypdf").setLevel(logging.ERROR)  # it logs each flaw that it gets past
    try:
        pages = pypdf.PdfReader(path).pages
        is_too_long = len(pages) > MOST_PAGES
        texts = [] if is_too_long else [page.extract_text() for page in pages]
    except Exception:  # pypdf lets through whatever a damaged file makes its parser raise
        hint = "Save it again as PDF, without a password."
        raise InputError(Fault("this is not a readable PDF", hint, path)) from None
    if is_too_long:
        raise InputError(Fault(f"the PDF has over {MOST_PAGES:,} pages", "Split it.", path))
    if not any(map(str.strip, texts)):
        raise InputError(Fault("the PDF holds no text", "If it is a scan, run OCR on it.", path))
    # Typesetting joins letters such as "fi" into one character, which no fact would match.
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), "\n\n".join(texts))
    return _FIXED_SPACE.sub(" ", text)


def _word_xml(path: Path) -> str:
    try:
        with zipfile.ZipFile(path) as archive, archive.open("word/document.xml") as part:
            data = part.read(MOST_BYTES + 1)
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError):
        hint = "Save it again as .docx, without a password."
        raise InputError(Fault("this is not a readable Word document", hint, path)) from None
    _check_size(len(data), path)
    return data.decode(errors="replace")


def _check_size(size: int, path: Path) -> None:
    if size > MOST_BYTES:
        raise InputError(Fault(f"the document is over {MOST_BYTES >> 20} MB", "Split it.", path))


LONGEST_PASSAGE = 1200
MOST_CHARACTERS = 50_000_000

_HEADING = re.compile(r"^ ?#{1,6}[ \t]+(.*)$", re.MULTILINE)
_LONGEST_HEADING = 200
_FORMATS = f"Documents end in {', '.join(SUFFIXES)}."


@dataclass(frozen=True, slots=True, eq=False)
class Passage:
    document: str
    """The file's path within the folder, which is the id under a case's `sources`."""
    heading: str
    text: str


def read_passages(root: Path) -> tuple[list[Passage], list[str]]:
    """The passages, and warnings of the files that were left out."""
    if not root.exists():
        raise InputError(Fault("there is no such folder", "Check the path.", root))
    folder = root if root.is_dir() else root.parent
    passages: list[Passage] = []
    left_out: list[Fault] = []
    other_kinds: dict[str, list[Path]] = defaultdict(list)
    size = 0
    for path in _files(root):
        if path.suffix.lower() not in SUFFIXES or not path.is_file():
            other_kinds[path.suffix.lower()].append(path)
            continue
        try:
            text = document_text(path)
        except InputError as error:
            left_out += error.faults
            continue
        if (size := size + len(text)) > MOST_CHARACTERS:
            problem = f"the documents hold over {MOST_CHARACTERS:,} characters"
            raise InputError(Fault(problem, "Name a smaller folder.", root))
        passages += _split(path.relative_to(folder).as_posix(), text)
    left_out += map(_no_documents, other_kinds.values())
    if not passages:
        raise InputError(*left_out or [Fault("no text was found here", _FORMATS, root)])
    return passages, [f"not read: {fault}" for fault in left_out]


def _files(root: Path) -> Iterator[Path]:
    if not root.is_dir():
        yield root
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(n for n in folders if not n.startswith(".") and n != "node_modules")
        # Word leaves a lock file beside an open document.
        yield from (Path(folder, n) for n in sorted(names) if not n.startswith((".", "~$")))


def _no_documents(paths: Sequence[Path]) -> Fault:
    """One for each ending, so that a folder of images does not bury the other warnings."""
    more = f" (and {len(paths) - 1:,} more with its ending)" if len(paths) > 1 else ""
    return Fault(f"this is no document that can be read{more}", _FORMATS, paths[0])


def _split(document: str, text: str) -> Iterator[Passage]:
    """Paragraphs are gathered up to the limit, and never across a heading."""
    parts = ["", *_HEADING.split(text)]
    for heading, section in zip(parts[::2], parts[1::2], strict=True):
        if len(heading) > _LONGEST_HEADING:
            heading, section = "", f"{heading}\n{section}"
        gathered: list[str] = []
        for paragraph in filter(None, map(str.strip, re.split(r"\n\s*\n", section))):
            for piece in windows(paragraph, LONGEST_PASSAGE):
                if gathered and len(gathered[-1]) + len(piece) < LONGEST_PASSAGE:
                    gathered[-1] += f"\n\n{piece}"
                else:
                    gathered.append(piece)
        yield from (Passage(document, heading.strip(), each) for each in gathered)
