"""The file that accepted cases go to, and the cases that they must not repeat."""

import os
from collections.abc import Sequence
from pathlib import Path

from goldgate.cases import CaseSource, GoldenSet, load_cases
from goldgate.cases.editor import append_cases, has_no_cases, write_first_cases
from goldgate.cases.readers import FORMATS, SUFFIXES
from goldgate.cases.writer import write_cases
from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError
from goldgate.suite import Suite
from goldgate.suite.add_cases import case_files


class OutputFile:
    """Refuses before any call is paid for. The file is not touched until a case is accepted."""

    def __init__(self, path: Path, *, append: bool, force: bool) -> None:
        self.path = path
        self._source = CaseSource(path=str(path))
        self._appends = append and path.exists()
        self._kept: list[Case] = []
        if append and force:
            raise InputError(Fault("--append and --force contradict", "Give one of them."))
        if path.is_dir() or path.suffix.lower() not in SUFFIXES:
            raise InputError(Fault("cases cannot be written under this name", FORMATS, path))
        if path.exists() and not (append or force):
            hint = "Add to it with --append, replace it with --force, or name another with -o."
            raise InputError(Fault("the file already exists", hint, path))
        folder = next(each for each in path.absolute().parents if each.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(Fault("its folder cannot be written to", "Name another file.", path))

    def cases(self) -> list[Case]:
        """Those already there, that will stay."""
        return _cases_in(self.path, self._source) if self._appends else []

    def keep(self, case: Case) -> None:
        self._kept.append(case)
        if not self._appends:
            write_cases(self.path, self._kept)
        elif has_no_cases(self.path, self._source):
            write_first_cases(self.path, self._source, [case])
        else:
            append_cases(_load(self.path, self._source), [case])


def known_cases(suites: Sequence[Suite], destination: OutputFile) -> list[Case]:
    """A suite may already list the destination, which need not exist yet."""
    known = destination.cases()
    for suite in suites:
        for path, source in case_files(suite):
            if path.resolve() != destination.path.resolve():
                known += _cases_in(path, source)
    return known


def _cases_in(path: Path, source: CaseSource) -> list[Case]:
    is_empty = path.exists() and has_no_cases(path, source)
    return [] if is_empty else list(_load(path, source).cases)


def _load(path: Path, source: CaseSource) -> GoldenSet:
    here = source.model_copy(update={"path": str(path)})
    return load_cases([here], folder=Path(), suite_has_checks=True)
