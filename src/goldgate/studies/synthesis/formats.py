"""The words of a document, as paragraphs with Markdown headings."""

import re
import zipfile
import zlib
from html.parser import HTMLParser
from pathlib import Path

from goldgate.core.errors import Fault, InputError
from goldgate.files import read_text

MOST_BYTES = 20 * 2**20
SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".rst", ".adoc", ".html", ".htm", ".docx")

_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n)(?:.*\n){0,50}?---\n")
_LINK = re.compile(r"\[([^\[\]\n]*)\]\([^()\s]*\)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FENCED = re.compile(r"^(```|~~~).*?(?:^\1|\Z)", re.DOTALL | re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_FIXED_SPACE = re.compile("[\xa0\u2007\u202f]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_UNSEEN = ("script", "style", "template", "title", "nav", "w:instrtext", "w:del", "mc:fallback")
_BLOCKS = ("p", "div", "section", "table", "ul", "ol", "pre", "blockquote", "w:p")
_BREAKS = {
    **dict.fromkeys(_BLOCKS, "\n\n"),
    **dict.fromkeys(("br", "li", "tr", "dt", "dd", "w:br"), "\n"),
    **dict.fromkeys(("td", "th"), " | "),
    **{f"h{level}": "\n\n# " for level in range(1, 7)},
    "w:tab": " ",
}


class _Markup(HTMLParser):
    """Reads Word's XML too, with no entity of the file's own to expand."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._unseen = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unseen += tag in _UNSEEN
        self.pieces.append(_BREAKS.get(tag, ""))
        if tag == "w:pstyle" and (dict(attrs).get("w:val") or "").startswith(("Heading", "Title")):
            self.pieces.append("# ")

    def handle_endtag(self, tag: str) -> None:
        self._unseen = max(self._unseen - (tag in _UNSEEN), 0)
        if _BREAKS.get(tag, "").startswith("\n\n"):
            self.pieces.append("\n\n")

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
    else:
        lines = re.split(r"\r\n?|\n", _FIXED_SPACE.sub(" ", read_text(path)))
        text = _COLOUR.sub("", "\n".join(map(str.rstrip, lines)))
        # Indented, a comment in a block of code is no longer taken for a heading.
        text = _FENCED.sub(lambda code: code[0].replace("\n#", "\n  #"), text)
        text = _LINK.sub(r"\1", _COMMENT.sub("", _FRONT_MATTER.sub("", text)))
    return _CONTROL.sub(" ", text)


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
