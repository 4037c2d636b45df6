"""Which field a column or a key fills, and which names are probably typos."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import fields
from functools import lru_cache
from typing import NamedTuple

from goldgate.core.case import Case, Turn
from goldgate.files import header_key

CASE_FIELDS = tuple(each.name for each in fields(Case))
TURN_FIELDS = tuple(each.name for each in fields(Turn))

# Where two names for one field are present, the earlier one here fills it.
ALIASES = {
    "name": "id",
    "question": "query",
    "input": "query",
    "user_input": "query",
    "category": "group",
    "mentions": "expected_facts",
    "reference": "reference_answer",
    "expected_output": "reference_answer",
    "source": "sources",
    "ground_truth": "reference_answer",
    "ground_truths": "reference_answer",
    "reference_context_ids": "sources",
    "reference_tool_calls": "expected_tools",
    "expected_outcome": "rubric",
    "comments": "notes",
    "additional_metadata": "metadata",
    **dict.fromkeys(["must_contain", "must_mention", "must_include"], "expected_facts"),
    **dict.fromkeys(["must_not_contain", "must_not_mention", "must_not_say"], "forbidden_facts"),
    **dict.fromkeys(["forbidden_tools", "should_not_call"], "must_not_call"),
    **dict.fromkeys(["expected_answer", "expected_response"], "reference_answer"),
    **dict.fromkeys(["should_decline", "should_refuse", "must_refuse"], "must_decline"),
    **dict.fromkeys(["expected_tool_calls", "expected_trajectory"], "expected_tools"),
    "expected_keywords": "expected_facts",
    "expected_sources": "sources",
}
_NAMES = {name: name for name in (*CASE_FIELDS, "retrieval")} | ALIASES

# A second column for one of these loses no check, so it is kept as metadata.
_DESCRIPTIVE = ("id", "query", "group", "notes", "metadata")
_OPEN_MAPPINGS = ("inputs", "metadata")
_EXPECTATION = re.compile(r"(?:expect(?:ed)?|must|should|forbidden|assert(?:ion)?s?)(?![a-z])")
# These words have other meanings too, so they fill a field only if the case would lack it.
_OTHER_QUERIES = ("prompt", "user_query", "user_question", "questions")
_OTHER_REFERENCES = (
    *("truth", "ground_truth_answer", "reference_response", "correct_answer", "gold_answer"),
    *("golden_answer", "ideal_answer", "ideal"),
)
_RECORDED_ANSWERS = ("answer", "answers")
_AUTHORS = ("query_by", "reference_answer_by")  # in LlamaIndex's data sets
_OF_THE_ANSWER = ("expected_facts", "forbidden_facts", "must_not_call", "rubric", "checks")
_TURN_NAMES = {name: to for name, to in _NAMES.items() if to in (*TURN_FIELDS, "retrieval")}
CASE_HEADERS = (*_NAMES, *_OTHER_QUERIES, *_OTHER_REFERENCES, *_RECORDED_ANSWERS, "target")


class ColumnMapping(NamedTuple):
    """What to do with each of a set of keys."""

    fields: dict[str, str]
    entries: dict[str, tuple[str, str]]
    """Keys that fill one entry of `inputs` or `metadata`."""
    unused: tuple[str, ...]
    problems: dict[str, tuple[str, str]]
    has_answer: bool = False
    """The reference comes from a key that a recording would use for its answer."""


def is_mappable_field(name: str) -> bool:
    """Whether a column may be mapped to this."""
    parent, _, entry = name.partition(".")
    return name in _NAMES or bool(entry and parent in _OPEN_MAPPINGS)


def unused_names(keys: Iterable[str]) -> tuple[str, ...]:
    """The columns or keys that fill no field of a case."""
    return map_columns(tuple(keys)).unused


def column_renames(columns: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    return tuple((header_key(header), name) for header, name in columns.items())


@lru_cache(maxsize=1024)
def map_columns(
    keys: tuple[str, ...], renames: tuple[tuple[str, str], ...] = (), in_turn: bool = False
) -> ColumnMapping:
    known, renamed = _TURN_NAMES if in_turn else _NAMES, dict(renames)
    names = {key: renamed.get(header_key(str(key)), header_key(str(key))) for key in keys}
    if "expected_output" in names.values() and "reference_contexts" not in names.values():
        known = known | {"context": "reference_contexts"}  # DeepEval's word for them
    known = known | _other_names(set(names.values()), known)
    rank = {name: index for index, name in enumerate(known)}
    plan, unused = ColumnMapping({}, {}, (), {}), []
    for key in sorted(
        keys, key=lambda k: (header_key(str(k)) not in renamed, rank.get(names[k], 0))
    ):
        name, field = names[key], known.get(names[key])
        rival = next((other for other, to in plan.fields.items() if to == field), None)
        if field and rival is None:
            plan.fields[key] = field
        elif field and field not in _DESCRIPTIVE and header_key(rival or "") not in renamed:
            plan.problems[key] = (f"'{rival}' and '{key}' both give {field}", "Keep one.")
        elif not field and not in_turn and is_mappable_field(name):
            written = name if header_key(key) in renamed else key
            plan.entries[key] = (name.partition(".")[0], written.partition(".")[2])
        elif not field and (problem := _misplaced(key, name, known)):
            plan.problems[key] = problem
        else:
            unused.append(key)
    has_answer = any(header_key(str(key)) in _RECORDED_ANSWERS for key in plan.fields)
    return plan._replace(unused=tuple(unused), has_answer=has_answer)


def _other_names(names: set[str], known: Mapping[str, str]) -> dict[str, str]:
    filled = {known.get(name.partition(".")[0]) for name in names}
    references = [] if "reference_answer" in filled else [*_OTHER_REFERENCES]
    # Beside something else that grades it, an `answer` is what the system said.
    if references and filled.isdisjoint(_OF_THE_ANSWER):
        references += ["target"] * ("input" in names) + [*_RECORDED_ANSWERS]
    queries = _OTHER_QUERIES if filled.isdisjoint(("query", "inputs", "turns", "scenario")) else ()
    firsts = {
        field: next((name for name in candidates if name in names), None)
        for field, candidates in (("query", queries), ("reference_answer", references))
    }
    return {name: field for field, name in firsts.items() if name}


def _misplaced(key: str, name: str, known: Mapping[str, str]) -> tuple[str, str] | None:
    if _NAMES.get(name, "id") not in (*_DESCRIPTIVE, "origin", "tags"):
        return f"'{key}' cannot be set for one turn", "Move it up to the case."
    if name in _AUTHORS:
        return None
    if meant := likely_typo(name, known):
        hint = f"Did you mean '{meant}'? If it is your own data, call it 'metadata.{key}'."
        return f"'{key}' is not a field", hint
    if _EXPECTATION.match(name):
        hint = (
            f"Rename it, or name its field with --column {shlex.quote(f'{key}=FIELD')}, "
            f"or in a suite with columns: {{{key}: FIELD}}. "
            f"If it is your own data, call it 'metadata.{key}'."
        )
        return f"'{key}' looks like an expectation, and would not be checked", hint
    return None


def likely_typo(name: str, known: Mapping[str, str]) -> str | None:
    """The known name that is a slip or two away. Short words are too often one letter apart."""
    letters = "".join(filter(str.isalnum, name))
    if name in CASE_HEADERS or len(letters) > 40:
        return None
    distances = {}
    for candidate in known:
        other = candidate.replace("_", "")
        allowed = 2 if len(other) >= 10 else int(len(other) >= 5 and other[0] == letters[:1])
        if f"{letters}s" == other:
            return candidate
        if abs(len(other) - len(letters)) <= allowed and candidate not in ("context", "comments"):
            distance = _edit_distance(letters, other)
            if distance <= allowed:
                distances[candidate] = distance
    return min(distances, key=distances.__getitem__, default=None)


def _edit_distance(first: str, second: str) -> int:
    """Insertions, deletions, replacements and swaps of neighbours."""
    rows = [list(range(len(second) + 1))]
    for i, a in enumerate(first, 1):
        row = [i]
        for j, b in enumerate(second, 1):
            cost = min(row[-1] + 1, rows[-1][j] + 1, rows[-1][j - 1] + (a != b))
            if i > 1 and j > 1 and a == second[j - 2] and first[i - 2] == b:
                cost = min(cost, rows[-2][j - 2] + 1)
            row.append(cost)
        rows.append(row)
    return rows[-1][-1]
