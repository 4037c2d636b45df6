"""What the app's queues have in common: their items, and decisions that can be taken back."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict

from goldgate._util.phrasing import one_line
from goldgate.core.errors import GoldgateError
from goldgate.files import write_atomically
from goldgate.report.html.renderer import Json
from goldgate.report.sections import Tone
from goldgate.review.case_form import CaseForm

_Value = TypeVar("_Value")


class ConflictError(GoldgateError):
    """What the person saw is no longer what the files hold, so nothing was written."""


class Decision(BaseModel):
    """What the page sends about one item."""

    model_config = ConfigDict(extra="forbid")

    id: str
    action: str = ""
    version: str = ""
    """Of the item as it was shown."""
    note: str = ""
    form: CaseForm | None = None
    whole_group: bool = False


@dataclass(slots=True)
class Saved:
    message: str
    lines: list[Json]
    """The lines of the list that it changed."""
    before: Mapping[Path, bytes | None]
    """The files that it changed, as they were. None for one that did not exist."""
    after: Mapping[Path, int] = field(init=False)

    def __post_init__(self) -> None:
        self.after = {path: hash(content_of(path)) for path in self.before}

    def undo(self) -> None:
        for path, digest in self.after.items():
            if hash(content_of(path)) != digest:
                raise ConflictError(
                    f"{path.name} has changed since, so this cannot be undone here."
                )
        for path, content in self.before.items():
            if content is None:
                path.unlink(missing_ok=True)
            else:
                write_atomically(path, content)


class Queue(Protocol):
    def listing(self) -> Json:
        """`lines`, and `empty`, which says why there are none."""

    def item(self, key: str) -> Json: ...

    def decide(self, decision: Decision) -> Saved: ...


def line(
    key: str, text: str, status: tuple[str, Tone], *, waits: bool, title: str = "", group: str = ""
) -> Json:
    """One line of a queue's list. It `waits` for a decision, or has had one."""
    return {
        "id": key,
        "title": title or (f"Case {key}" if key.isdigit() else key),
        "text": one_line(text, 300),
        "status": status[0],
        "tone": status[1],
        "waits": waits,
        "group": group,
    }


def gone() -> ConflictError:
    return ConflictError("This is no longer there. It was removed in another tab or program.")


def unknown_action(decision: Decision) -> GoldgateError:
    return GoldgateError(f"'{decision.action:.40}' cannot be done with this item.")


def content_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def stamp(paths: Iterable[Path]) -> list[object]:
    """Differs once any of the files has been written, replaced or removed."""
    stamps: list[object] = []
    for path in paths:
        status = path.stat() if path.exists() else None
        stamps += [
            path,
            status and (status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns),
        ]
    return stamps


class Loaded(Generic[_Value]):
    """What was read from some files, and is read again whenever one of them has changed."""

    def __init__(self, files: Callable[[], Iterable[Path]], load: Callable[[], _Value]) -> None:
        self._files, self._load = files, load
        self._held: tuple[list[object], _Value] | None = None

    def get(self) -> _Value:
        now, held = stamp(self._files()), self._held
        if held is None or held[0] != now:
            held = self._held = now, self._load()
        return held[1]

    def is_current(self) -> bool:
        return self._held is not None and self._held[0] == stamp(self._files())

    def set(self, value: _Value) -> None:
        """After a write of our own, whose effect is known without reading."""
        self._held = stamp(self._files()), value
