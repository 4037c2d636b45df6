"""A folder of documents as passages."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from goldgate.core.errors import Fault, InputError
from goldgate.studies.synthesis.formats import SUFFIXES, document_text
from goldgate.text.sentences import windows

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
