"""The manual's pages, read as GitHub reads them."""

import json
import re
from dataclasses import dataclass
from functools import cache
from itertools import count, pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/**/*.md"))]
GUIDES = sorted(ROOT.glob("docs/guides/*.md"))
NOTEBOOKS = sorted(ROOT.glob("docs/tutorials/*.ipynb"))

_FILE_COMMENT = re.compile(r"(?:#|//) *((?:[\w.-]+/)*[\w-]+\.[a-z]+)(?::? .*)?")


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str

    @property
    def file_name(self):
        """The file that the first line names, as in `# app.py`. A table has no comments."""
        named = _FILE_COMMENT.fullmatch(self.text.partition("\n")[0])
        return named[1] if named else "golden.csv" if self.language == "csv" else None


def name_of(page):
    return page.relative_to(ROOT).as_posix() if page.is_relative_to(ROOT) else page.name


def cells(notebook, kind):
    every = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
    return ["".join(cell["source"]) for cell in every if cell["cell_type"] == kind]


@cache
def _tokens(page):
    is_notebook = page.suffix == ".ipynb"
    text = "\n\n".join(cells(page, "markdown")) if is_notebook else page.read_text(encoding="utf-8")
    return MarkdownIt().enable("table").parse(text)


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def blocks(page):
    return [
        Block(f"{name_of(page)}:{token.map[0] + 1}", token.info.strip(), token.content)
        for token in _tokens(page)
        if token.type == "fence"
    ]


def code_spans(page):
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def links(page):
    found = []
    for token in [*_tokens(page), *_inline(page)]:
        found += filter(None, [token.attrGet("href"), token.attrGet("src")])
        if token.type.startswith("html"):
            found += re.findall(r'(?:href|src|srcset)="([^"]+)"', token.content)
    return found


def anchors(page):
    tokens, found = _tokens(page), set()
    for opening, heading in pairwise(tokens):
        if opening.type == "heading_open":
            title = "".join(child.content for child in heading.children)
            slug = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            numbered = (f"{slug}-{repeat}" if repeat else slug for repeat in count())
            found.add(next(anchor for anchor in numbered if anchor not in found))
    return found
