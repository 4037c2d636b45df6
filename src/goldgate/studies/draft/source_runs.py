"""The redacted run that each draft came from, kept for the person who reviews the draft."""

import json
from pathlib import Path

from goldgate._util.serialization import to_data
from goldgate.core.case import Case
from goldgate.core.fingerprint import fingerprint
from goldgate.core.run import Run
from goldgate.files.output_folder import WORKING_FOLDER, make_working_folder
from goldgate.files.text import write_atomically

VERSION = 1


def save_source_run(folder: Path, case: Case, run: Run) -> None:
    """`folder` is the suite's, and `run` is already redacted."""
    path = _path(folder, case)
    make_working_folder(path.parent)
    write_atomically(path, json.dumps({"version": VERSION, "case": case.id, "run": to_data(run)}))


def source_run(folder: Path, case: Case) -> Run | None:
    """None if it was not kept here, as in another checkout, or cannot be read."""
    try:
        stored = json.loads(_path(folder, case).read_bytes())
        return Run(**stored["run"]) if stored["version"] == VERSION else None
    except (OSError, ValueError, TypeError, KeyError):
        return None


def rejection_path(folder: Path, case: Case, run: Run) -> Path:
    """An empty file here keeps the input from being drafted again.

    It is named after what the user said in the run, since a draft's own wording may be edited.
    """
    said = [turn.query for turn in run.turns or [run]]
    return folder / WORKING_FOLDER / "drafts" / f"{fingerprint([said, case.inputs])}.rejected"


def _path(folder: Path, case: Case) -> Path:
    # Two recordings may use the same id.
    name = fingerprint([case.id, (case.origin or "").strip()])
    return folder / WORKING_FOLDER / "drafts" / f"{name}.json"
