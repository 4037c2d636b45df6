"""Pruning the working folder. A file goes only if both its name and its content are Goldgate's."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from goldgate.files.locks import try_lock
from goldgate.files.output_folder import REPORTS_FOLDER
from goldgate.history.stored_files import StoredFile, stored_files, suite_location
from goldgate.runner.journal import lock_file_of

_STAMPED = re.compile(r"\d{8}-\d{6}-[0-9a-f]{8}")
_PAGE_TITLE = " · Goldgate</title>".encode()


@dataclass(slots=True)
class Cleanup:
    removed: list[Path] = field(default_factory=list)
    freed_bytes: int = 0
    kept: int = 0
    """Results, sweeps and studies."""
    warnings: list[str] = field(default_factory=list)


def clean_folder(source: Path, *, keep: int, before: datetime | None, dry_run: bool) -> Cleanup:
    """Keep each suite's latest `keep` files of each command, and any made after `before`."""
    folder, suite = suite_location(source)
    series: dict[tuple[str | None, str], list[StoredFile]] = defaultdict(list)
    for stored in reversed(stored_files(folder, suite)):
        if _is_removable(stored.path):
            series[stored.suite, stored.command].append(stored)
    cleanup = Cleanup()
    for files in series.values():
        old = [each for each in files[keep:] if before is None or each.created < before]
        cleanup.kept += len(files) - len(old)
        for each in old:
            for path in filter(_is_removable, (part.path for part in (*each.parts, each))):
                _remove(path, cleanup, dry_run)
    for page in _pages_of(folder, {path.stem for path in cleanup.removed}):
        _remove(page, cleanup, dry_run)
    return cleanup


def _is_removable(path: Path) -> bool:
    """A file that somebody renamed or linked to is one that they meant to keep."""
    is_linked = path.is_symlink() or path.parent.is_symlink()
    return bool(_STAMPED.fullmatch(path.stem)) and not is_linked


def _pages_of(folder: Path, stems: set[str]) -> Iterator[Path]:
    """Those that `view` wrote of these files."""
    for path in sorted((folder / REPORTS_FOLDER).glob("*.html")):
        names = path.stem.split("--")
        is_named = all(map(_STAMPED.fullmatch, names)) and not stems.isdisjoint(names)
        if is_named and path.is_file() and not (path.is_symlink() or path.parent.is_symlink()):
            with path.open("rb") as file:
                is_page = _PAGE_TITLE in file.read(4096)
            if is_page:
                yield path


def _remove(path: Path, cleanup: Cleanup, dry_run: bool) -> None:
    with contextlib.ExitStack() as held:
        if path.suffix == ".jsonl" and not try_lock(lock_file_of(path), held):
            cleanup.kept += 1
            cleanup.warnings.append(f"{path} is kept, as its run is still going")
            return
        size = path.stat().st_size
        if not dry_run:
            path.unlink()
    cleanup.removed.append(path)
    cleanup.freed_bytes += size
