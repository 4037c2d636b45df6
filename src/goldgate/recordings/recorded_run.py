"""A run as a file holds it, and the choice of which traces to read."""

import hashlib
import heapq
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError
from goldgate.core.results import Outcome
from goldgate.core.run import Run

if TYPE_CHECKING:
    from goldgate.tracing.read.tree import SpanNode

_AGE = re.compile(r"(\d{1,6}(?:\.\d+)?)\s*([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_SAMPLE = re.compile(r"(\d{1,12})|(\d{0,3}\.?\d+)\s*(%?)")


@dataclass(frozen=True, slots=True)
class TraceFilter:
    since: datetime | None = None
    count: int | None = None
    share: float | None = None
    group_by: str | None = None

    @classmethod
    def of_flags(cls, since: str | None, sample: str | None, group_by: str | None) -> "TraceFilter":
        count, share = (None, None) if sample is None else _sample(sample)
        return cls(None if since is None else parse_time(since, "--since"), count, share, group_by)

    def sampled(self, ids: Collection[str]) -> set[str]:
        """By a hash of the id, so that the same runs are drawn whatever their order."""
        count = self.count if self.share is None else math.ceil(round(self.share * len(ids), 6))
        return set(ids if count is None else heapq.nsmallest(count, ids, key=_sample_position))


def _sample_position(key: str) -> bytes:
    return hashlib.blake2b(key.encode(errors="replace"), digest_size=8).digest()


def parse_time(text: str, flag: str) -> datetime:
    """An age or a date."""
    try:
        if age := _AGE.fullmatch(text.strip().lower()):
            return datetime.now(UTC) - timedelta(seconds=float(age[1]) * _SECONDS[age[2]])
        time = datetime.fromisoformat(text.strip())
    except (ValueError, OverflowError):
        hint = "Give an age, such as 30m, 24h or 7d, or a date, such as 2026-03-01T12:00Z."
        raise InputError(Fault(f"{flag} '{text}' is not a time", hint)) from None
    return time.replace(tzinfo=time.tzinfo or UTC)


def _sample(text: str) -> tuple[int | None, float | None]:
    if match := _SAMPLE.fullmatch(text.strip()):
        if match[1] and int(match[1]):
            return int(match[1]), None
        if match[2] and 0 < (share := float(match[2]) / (100 if match[3] else 1)) <= 1:
            return None, share
    hint = "Give a number of runs, such as 500, or a share, such as 10% or 0.1."
    raise InputError(Fault(f"--sample '{text}' is not a size", hint))


@dataclass(slots=True)
class SourceTrace:
    """The trace that a turn was read from."""

    id: str
    tree: "Sequence[SpanNode]" = ()
    group: str | None = None
    """The value of the attribute that was asked for."""
    is_rerun: bool = False
    has_failed: bool = False
    """Only Goldgate's own spans tell these two."""


@dataclass(slots=True)
class RecordedRun:
    """One run, with whatever else its file says about it."""

    run: Run
    place: str
    """Where it was read, such as "runs.json, item 3"."""
    case_id: str | None = None
    case: Case | None = None
    """Present when the file itself holds expectations."""
    outcome: Outcome | None = None
    """The stored scores; only Goldgate's own results have them."""
    unused: tuple[str, ...] = ()
    """The row's columns that describe neither the run nor a case."""
    traces: tuple[SourceTrace, ...] = ()
    """One for each turn of a run that was read from spans."""
