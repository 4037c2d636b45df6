"""The errors that Goldgate raises on purpose."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

FAULTS_SHOWN = 50


class GoldgateError(Exception):
    """Base of the errors whose message is meant for the user, without a traceback."""


@dataclass(frozen=True, slots=True, init=False)
class Fault:
    """One thing wrong with the user's input: what, how to fix it, and where."""

    problem: str
    mend: str = ""
    """The hint, under the name that JSON output and released programs know it by."""
    file: str | Path | None = None
    place: str | None = None
    """Such as "line 7" or "row 3, column expected_tools"."""

    def __init__(
        self,
        problem: str,
        hint: str = "",
        file: str | Path | None = None,
        place: str | None = None,
        *,
        mend: str = "",
    ) -> None:
        fields = {"problem": problem, "mend": hint or mend, "file": file, "place": place}
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    @property
    def hint(self) -> str:
        return self.mend

    def __str__(self) -> str:
        where = ", ".join(str(part) for part in (self.file, self.place) if part)
        what = f"{self.problem.rstrip('.')}. {self.hint}" if self.hint else self.problem
        return f"{where}: {what}" if where else what


class InputError(GoldgateError):
    """Bad usage or input, with every fault that was found. Commands exit 2."""

    def __init__(self, *faults: Fault) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        if len(self.faults) == 1:
            return str(self.faults[0])
        lines = [f"{len(self.faults)} faults:"]
        lines += [f"  {fault}" for fault in self.faults[:FAULTS_SHOWN]]
        if len(self.faults) > FAULTS_SHOWN:
            lines.append(f"  and {len(self.faults) - FAULTS_SHOWN} more, which --json lists")
        return "\n".join(lines)


class TargetError(GoldgateError):
    """One run could not be obtained. It becomes an error result, and the rest go on."""


class FatalTargetError(TargetError):
    """No further run can succeed, as after a refused credential, so none is started."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A hint for an unknown name: the closest known one, else all of them."""
    names = sorted(known)
    if close := difflib.get_close_matches(word.lower(), names, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Use one of: {', '.join(names)}." if names else ""


def describe_exception(error: BaseException) -> str:
    """An exception as one phrase, for a Run's or a Score's error text."""
    if isinstance(error, GoldgateError):
        return str(error)
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
