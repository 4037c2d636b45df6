"""The folder beside a suite that holds its results, caches and reports."""

import os
import time
from pathlib import Path

WORKING_FOLDER = Path(".goldgate")
REPORTS_FOLDER = WORKING_FOLDER / "reports"


def make_working_folder(folder: Path) -> None:
    """Make a folder directly within the working folder, all of which git is told to ignore."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (ignore := folder.parent / ".gitignore").exists():
        ignore.write_text("*\n")


def stamped_name(suffix: str) -> str:
    """A name that sorts by time, and that no other process takes."""
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(4).hex()}{suffix}"
