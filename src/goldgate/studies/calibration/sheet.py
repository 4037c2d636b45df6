"""The labels file that `goldgate label` adds to. It is whole on disk after every answer."""

import json
from pathlib import Path
from typing import Any

from goldgate.core.case import Fact
from goldgate.core.errors import Fault, InputError
from goldgate.files import TABLE_SUFFIXES, protect_cell, read_table, write_atomically
from goldgate.files.documents import JSON_LINES_SUFFIXES
from goldgate.files.editing import append_lines, encode_for_file
from goldgate.files.table_editing import edit_table, new_table
from goldgate.files.text import read_encoded
from goldgate.golden.writing import as_cell
from goldgate.judges.protocol import CORRECTNESS
from goldgate.studies.calibration.columns import NAMES, label_columns
from goldgate.studies.calibration.labels import read_labels
from goldgate.studies.calibration.sampling import Candidate

MOST_UNDONE = 20


class LabelFile:
    """Rows are only ever added, so whatever else the file holds stays as its owner saved it."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in (*TABLE_SUFFIXES, *JSON_LINES_SUFFIXES):
            hint = "Name a .csv, .tsv, .xlsx or .jsonl file."
            raise InputError(Fault("labels cannot be added to this kind of file", hint, path))
        self.path = path
        labels = read_labels(path) if self._content() else None
        if labels and (labels.are_pairs or labels.has_verdicts):
            problem = "this file holds pairs or recorded verdicts, which new rows would lack"
            raise InputError(Fault(problem, "Name another with --out.", path))
        self.done = {item.id for item in labels.items if item.label} if labels else set()
        self._history: list[tuple[str, bytes | None, bytes]] = []

    def add(self, candidate: Candidate, label: str, note: str) -> None:
        before, row = self._content(), _row(candidate, label, note)
        is_table = self.path.suffix.lower() in TABLE_SUFFIXES
        after = self._with_row(row, before) if is_table else self._with_line(row, before)
        write_atomically(self.path, after)
        self.done.add(candidate.id)
        # Each entry holds the whole file, so only the latest are kept.
        self._history = [*self._history[1 - MOST_UNDONE :], (candidate.id, before, after)]

    def undo(self, candidate: Candidate) -> bool:
        """False when that label is too old, or the file has been edited since."""
        if not self._history or self._history[-1][::2] != (candidate.id, self._content()):
            return False
        _, before, _ = self._history.pop()
        if before is None:
            self.path.unlink()
        else:
            write_atomically(self.path, before)
        self.done.discard(candidate.id)
        return True

    def _content(self) -> bytes | None:
        return self.path.read_bytes() if self.path.exists() else None

    def _with_row(self, row: dict[str, Any], before: bytes | None) -> bytes:
        cells = {name: _cell(name, value) for name, value in row.items()}
        if not before:
            return new_table(self.path, [list(cells), list(cells.values())])
        table = read_table(self.path, NAMES)
        own = label_columns(tuple(table.columns)).fields
        return edit_table(table, {}, [{own.get(k, k): cell for k, cell in cells.items()}])

    def _with_line(self, row: dict[str, Any], before: bytes | None) -> bytes:
        line = json.dumps(row)
        if not before:
            return f"{line}\n".encode()
        text, encoding = read_encoded(self.path)
        return encode_for_file(append_lines(text, [line]), encoding, self.path)


def _row(candidate: Candidate, label: str, note: str) -> dict[str, Any]:
    """With no `judge_label`: `calibrate` is to ask the judge, and a later reader to stay blind."""
    asked = candidate.submission
    optional: dict[str, Any] = {
        "reference_answer": list(asked.references),
        "expected_facts": list(map(_fact, asked.expected_facts)),
        "forbidden_facts": list(map(_fact, asked.forbidden_facts)),
        "rubric": asked.criterion,
        "answer_model": candidate.model,
    }
    row = {
        "id": candidate.id,
        "check": asked.check,
        "group": candidate.group,
        "query": asked.query,
        "answer": asked.answer,
        "human_label": label,
        "rationale": note,
    } | {name: value for name, value in optional.items() if value}
    if asked.contexts_known and asked.check != CORRECTNESS:
        row["context"] = [
            {"text": text, "document": origin} if origin else text
            for text, origin in zip(asked.contexts, asked.origins, strict=True)
        ]
    return row


def _fact(fact: Fact) -> Any:
    return fact if isinstance(fact, str) else {"any_of": list(fact.any_of)}


def _cell(name: str, value: Any) -> str:
    if name == "context":
        return protect_cell(json.dumps(value, ensure_ascii=False))
    return as_cell(name, value) if value else ""
