"""Telling the tools that change something from those that only read."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import Any, Literal, NamedTuple

from goldgate._util.json_values import parsed_if_json
from goldgate._util.tool_names import name_matcher, split_tool_names
from goldgate.checks.tool_calls import has_error
from goldgate.core.run import Run, ToolCall


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READ_VERBS = _words(
    """get list search find lookup look fetch read retrieve query describe show view browse count
    inspect check verify validate compare estimate preview calculate calculator calc compute
    multiply divide subtract sum think reason reflect analyze analyse summarize summarise classify
    translate convert explain ask recall grep glob ls is has can"""
)
_WRITE_VERBS = _words(
    """create add insert upsert put patch update modify edit change set write save delete remove
    clear reset cancel send submit publish apply assign approve reject revoke grant enable disable
    activate deactivate suspend resume start stop restart deploy install uninstall upload move
    rename merge close reopen resolve escalate invite notify register subscribe unsubscribe
    reserve reschedule rebook buy pay withdraw place make mark toggle append replace restore"""
)
# These are nouns too: `refund_order` changes something, and `refund_status` does not.
_VERBS_OR_NOUNS = _words(
    """book order return refund exchange transfer schedule charge purchase deposit post email
    message reply comment issue ship commit push store record log archive block lock unlock"""
)
_READ_NOUNS = _words("status details detail info information history policy answer")
_USUAL_READS = ("get_*", "list_*", "search_*", "find_*")

_HANDOFF = re.compile(r"(?:transfer|handoff|hand_off|handover|delegate)_(?:back_)?to_")
_CONFIRMATION = re.compile(
    r"\b(?:ok|done|success\w*|created|updated|deleted|removed|added|saved|sent|cancell?ed|booked"
    r"|confirmed|submitted|scheduled|queued|applied|affected)\b",
    re.IGNORECASE,
)
_LONGEST_CONFIRMATION = 200
_READING_REQUEST = re.compile(r"\s*(?:(?:GET|HEAD)$|(?:SELECT|SHOW|EXPLAIN)\s)", re.IGNORECASE)
_WRITING_REQUEST = re.compile(
    r"\s*(?:(?:POST|PUT|PATCH|DELETE)$|INSERT\s+INTO\s|DELETE\s+FROM\s|UPDATE\s+\S+\s+SET\s"
    r"|(?:CREATE|ALTER|DROP)\s+TABLE\s)",
    re.IGNORECASE,
)
_REQUEST_KEYS = ("method", "http_method", "sql", "query", "statement")
_CALLS_READ = 1000
"""Of each tool."""
_ARGUMENTS_READ = 20
_LONGEST_ENUM = 30
_MOST_ENUM_VALUES = 8
_CALLS_PER_ENUM_VALUE = 5


class Effect(NamedTuple):
    writes: bool
    basis: Literal["flag", "annotation", "arguments", "name", "results", "unknown"]


@dataclass(slots=True)
class _Evidence:
    calls: int = 0
    read_only: bool | None = None
    request_writes: bool | None = None
    result_writes: bool | None = None
    has_number: bool = False
    phrases: dict[str, Counter[str]] = field(default_factory=dict)
    """The short texts given for each argument. Longer ones are counted under the empty text."""


class ToolEffects:
    """What runs show of each tool. `writes` and `reads` are names or patterns that overrule it."""

    def __init__(
        self, runs: Iterable[Run] = (), *, writes: Sequence[str] = (), reads: Sequence[str] = ()
    ) -> None:
        self._writes, self._reads = tuple(split_tool_names(writes)), tuple(split_tool_names(reads))
        self._tools: dict[str, _Evidence] = {}
        for run in runs:
            self.observe(run)

    def observe(self, run: Run) -> None:
        for name, read_only in _definitions(run):
            tool = self._tools.setdefault(name, _Evidence())
            tool.read_only = tool.read_only if read_only is None else read_only
        for call in run.tool_calls or ():
            if call.status != "executed":
                continue
            tool = self._tools.setdefault(call.name, _Evidence())
            tool.calls += 1
            if tool.calls <= _CALLS_READ:
                args = call.args or {}
                tool.has_number |= "amount" in args or any(
                    type(value) in (int, float) for value in args.values()
                )
                tool.request_writes = _either(tool.request_writes, _request_writes(args))
                tool.result_writes = _either(tool.result_writes, _result_writes(call))
                for key, value in islice(args.items(), _ARGUMENTS_READ):
                    if isinstance(value, str):
                        is_short = len(value) <= _LONGEST_ENUM
                        tool.phrases.setdefault(key, Counter())[value if is_short else ""] += 1

    def is_enum(self, name: str, key: str, value: Any) -> bool:
        """Whether an argument that looks like free text has only ever been one of a few phrases."""
        seen = self._tools.get(name, _Evidence()).phrases.get(key)
        if not (seen and isinstance(value, str) and " " in value and value in seen) or "" in seen:
            return False
        # One phrase alone may be a model's habit, or the repeats of one run.
        return 1 < len(seen) <= min(_MOST_ENUM_VALUES, seen.total() // _CALLS_PER_ENUM_VALUE)

    @property
    def names(self) -> list[str]:
        return sorted(self._tools)

    def effect(self, name: str) -> Effect:
        tool = self._tools.get(name, _Evidence())
        for patterns, writes in ((self._writes, True), (self._reads, False)):
            if _matches(patterns, name):
                return Effect(writes, "flag")
        if tool.read_only is not None:
            return Effect(not tool.read_only, "annotation")
        if tool.request_writes:
            return Effect(True, "arguments")
        if (by_name := _name_writes(name, tool.has_number)) is not None:
            return Effect(by_name, "name")
        if tool.request_writes is not None:
            return Effect(False, "arguments")
        if tool.result_writes is not None:
            return Effect(tool.result_writes, "results")
        # A read taken for a write fails a good run, in plain sight. The reverse hides a bad one.
        return Effect(True, "unknown")

    def read_patterns(self) -> tuple[str, ...]:
        """For `ignore_tools`. Another good run may use a read that no recording shows."""
        writes = [name for name in self.names if self.effect(name).writes] + list(self._writes)
        reads = [name for name in self.names if not self.effect(name).writes]
        patterns = tuple(
            pattern
            for pattern in dict.fromkeys([*_USUAL_READS, *self._reads])
            if not any(map(name_matcher((pattern,)), writes))
        )
        return (*patterns, *(name for name in reads if not _matches(patterns, name)))

    def unmatched_flags(self) -> list[str]:
        return [
            pattern
            for pattern in (*self._writes, *self._reads)
            if not any(map(name_matcher((pattern,)), self._tools))
        ]


def _matches(patterns: tuple[str, ...], name: str) -> bool:
    return bool(patterns and name_matcher(patterns)(name))


def _either(known: bool | None, found: bool | None) -> bool | None:
    """One call that changed something makes the tool a write."""
    return known if found is None else bool(known) or found


def _definitions(run: Run) -> Iterator[tuple[str, bool | None]]:
    """The tools that a record lists, each with what MCP's or Goldgate's annotation says."""
    for key in ("tools", "tool_definitions"):
        listed = parsed_if_json(run.metadata.get(key))
        for entry in listed if isinstance(listed, list) else ():
            tool = entry.get("function", entry) if isinstance(entry, Mapping) else None
            if isinstance(tool, Mapping) and isinstance(name := tool.get("name"), str):
                hints = tool.get("annotations")
                hints = hints if isinstance(hints, Mapping) else {}
                hint = hints.get("readOnlyHint", hints.get("read_only_hint", tool.get("read_only")))
                if name.strip():
                    yield name, hint if isinstance(hint, bool) else None


def _name_writes(name: str, has_number: bool) -> bool | None:
    own = re.split(r"_{2,}|[./:]", name)[-1]
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", own).lower())
    # Agent frameworks name a handoff `transfer_to_AGENT`. With an amount, it moves money.
    if _HANDOFF.match("_".join(words)) and not has_number:
        return False
    for first, second in pairwise(words):
        is_joined = first in ("and", "or") and second in _WRITE_VERBS | _VERBS_OR_NOUNS
        if is_joined or (first == "check" and second in ("in", "out") and words[-1] != "status"):
            return True
    if verb := next((word for word in words if word in _READ_VERBS or word in _WRITE_VERBS), None):
        return verb in _WRITE_VERBS
    if words and words[-1] in _READ_NOUNS:
        return False
    return True if words and words[0] in _VERBS_OR_NOUNS else None


def _request_writes(args: Mapping[str, Any]) -> bool | None:
    """An HTTP method or an SQL statement says what a general tool was used for."""
    texts = [text for key in _REQUEST_KEYS if isinstance(text := args.get(key), str)]
    if any(map(_WRITING_REQUEST.match, texts)):
        return True
    return False if any(map(_READING_REQUEST.match, texts)) else None


def _result_writes(call: ToolCall) -> bool | None:
    """A write confirms itself briefly, or returns the id of what it made. A read returns data."""
    result = call.result
    if result in (None, "") or has_error(call):
        return None
    if isinstance(result, Mapping):
        if any(isinstance(value, list) for value in result.values()):
            return False
        if "id" in result and result["id"] not in (call.args or {}).values():
            return True
        result = " ".join(f"{key} {value}" for key, value in result.items())
    if not isinstance(result, str):
        return result is True
    return len(result) <= _LONGEST_CONFIRMATION and bool(_CONFIRMATION.search(result))
