"""Expectations drawn from one good run, which a different good run would also meet."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Any

from goldgate._util.json_values import as_text, leaves
from goldgate.checks.declines import DeclineDetector
from goldgate.checks.facts import answers_of
from goldgate.checks.matching import find_mismatch
from goldgate.checks.sources import names_of, source
from goldgate.checks.tool_calls import has_error
from goldgate.core.case import Case, ExpectedCall, Source
from goldgate.core.run import Run, ToolCall
from goldgate.diff.volatile import Mask
from goldgate.studies.draft.facts import gives_one_figure, propose_facts
from goldgate.studies.draft.tool_effects import ToolEffects
from goldgate.text import states
from goldgate.text.english import FUNCTION_WORDS
from goldgate.text.reasoning import without_reasoning
from goldgate.text.tokens import tokens

_PROSE_KEY = re.compile(
    r"(?i)(?:reason|summary|message|body|notes?|comment|description|subject|title|text|content"
    r"|query|explanation|justification|details)$"
)
_ONE_USE_KEY = re.compile(r"(?i)idempotency|nonce|^(?:request|trace|correlation|session)_?id$")
_IDS_KEY = re.compile(r"(?:^|_)ids$|[a-z]Ids$")
_MATCHER_KEYS = ("any_of", "regex")
"""Within an argument, these would be read as a matcher."""
_MOST_WORDS = 5
_MOST_REORDERED = 3
_MOST_TURNS = 50
_LONGEST_REFERENCE = 2000
_VARIES: Any = object()


def propose_expectations(
    case: Case,
    run: Run,
    tools: ToolEffects | None = None,
    *,
    others: Sequence[Run] = (),
    declines: DeclineDetector | None = None,
) -> Case:
    """A copy of `case`, which holds the run's input, with expectations drawn from the run.

    `tools` knows the tools of a whole recording; without it, only this run's are known. An
    argument, fact or source is dropped if one of `others`, good runs of the same input, lacks it.
    """
    tools = tools or ToolEffects([run, *others])
    case = replace(case, turns=tuple(replace(turn) for turn in case.turns))
    writes = successful_writes(run, tools)
    if run.tool_calls is not None and tools.names:
        case.expected_tools = tuple(_expected_calls(run, tools, others))
        case.trajectory_match_mode, case.ignore_failed_calls = "any_order", True
        case.ignore_tools = tools.read_patterns()
    if not (run.turns or writes):
        declined = (declines or DeclineDetector(None)).declined
        if declined(run):
            case.must_decline = all(map(declined, others))
            return case

    _add_facts(case, run, tools)
    # Where the good runs disagree on a fact, they would on a reference answer too.
    if not (writes or any(stated.expected_facts for stated in (case, *case.turns))):
        _add_reference_answer(case, run)
    for stated in (case, *case.turns):
        stated.expected_facts = tuple(f for f in stated.expected_facts if all_state(others, str(f)))
    if not case.scenario:
        case.sources = tuple(map(Source, _sources(run, others)))
    return case


def _add_facts(case: Case, run: Run, tools: ToolEffects) -> None:
    turns = (run.turns or (run,))[:_MOST_TURNS]
    given = [case.query, case.scenario or "", as_text(case.inputs)]

    def asked(count: int) -> str:
        return "\n".join([*given, *(turn.query or "" for turn in turns[:count])])

    def facts(count: int) -> tuple[str, ...]:
        return tuple(propose_facts(turns[:count], tools, asked(count)))

    if case.turns and len(case.turns) == len(run.turns):
        for count, turn in enumerate(case.turns[:_MOST_TURNS], 1):
            turn.expected_facts = facts(count)
        return
    # A simulated user asks the opening question, but may change its mind on the way to the last.
    later = (
        facts(count)
        for count in range(len(turns), 1, -1)
        if gives_one_figure(turns[count - 1], asked(count))
    )
    case.expected_facts = tuple(dict.fromkeys([*facts(1), *next(later, ())[:1]]))


def _add_reference_answer(case: Case, run: Run) -> None:
    """An answer with no fact to pick out is left to the judge, which allows other wordings."""
    if case.scenario or len(case.turns) != len(run.turns):
        return
    pairs = zip(case.turns, run.turns, strict=True)
    questions = [(turn, recorded) for turn, recorded in pairs if "?" in turn.query]
    for stated, recorded in questions[-1:] if run.turns else [(case, run)]:
        answer = without_reasoning(recorded.answer or "").strip()
        if 0 < len(answer) <= _LONGEST_REFERENCE and Mask()(answer) == answer:
            stated.reference_answer = (answer,)


def _sources(run: Run, others: Sequence[Run]) -> list[str]:
    """What the run cited, else the documents that its answer drew on. Any one will pass."""
    contexts = run.contexts or ()
    if run.citations is not None:
        retrieved = {name for each in contexts for name in names_of(each)}
        names = [cited for cited in run.citations if cited in retrieved]
    else:
        said = set(tokens(run.answer or "")).difference(FUNCTION_WORDS)
        shared = [len(said.intersection(tokens(each.text or ""))) for each in contexts]
        names = [
            each.document or each.id or ""
            for each, count in zip(contexts, shared, strict=True)
            if count and 2 * count >= max(shared)
        ]
    # A rank, or an id that the next indexing would change, names no document.
    names = [
        name
        for name in dict.fromkeys(names)
        if name.strip() and not re.fullmatch(r"\d\d?", name) and Mask()(name) == name
    ]
    case = Case(sources=tuple(map(Source, names)))
    return names if all(source(case, each).status == "pass" for each in (run, *others)) else []


def all_state(runs: Sequence[Run], fact: str) -> bool:
    return all(any(states(answer, fact) for answer in answers_of(run)) for run in runs)


def successful_writes(run: Run, tools: ToolEffects) -> list[ToolCall]:
    return [
        call
        for call in run.tool_calls or ()
        if call.status == "executed" and not has_error(call) and tools.effect(call.name).writes
    ]


def _expected_calls(run: Run, tools: ToolEffects, others: Sequence[Run]) -> Iterator[ExpectedCall]:
    writes = successful_writes(run, tools)
    reads = [call.result for call in run.tool_calls or () if not tools.effect(call.name).writes]
    given = as_text([run.query, [turn.query for turn in run.turns], reads])
    made: set[Any] = set()
    alternatives = [successful_writes(other, tools) for other in others]
    for call in writes:
        args = _identifying(call.args or {}, "", given, made)
        args |= {k: v for k, v in (call.args or {}).items() if tools.is_enum(call.name, k, v)}
        for calls in alternatives:
            shared = (
                _shared_fields(args, each.args or {}) for each in calls if each.name == call.name
            )
            args = max(shared, key=lambda each: len(list(leaves(each))), default=args)
        yield ExpectedCall(call.name, args or None)
        # What a write returned, and nothing had shown before, is an id that it generated.
        made |= {
            value
            for key, value in (call.result.items() if isinstance(call.result, dict) else ())
            if isinstance(value, str | int)
            and str(key).lower().endswith("id")
            and str(value) not in given + as_text(call.args)
        }


def _identifying(value: Any, key: str, given: str, made: set[Any]) -> Any:
    """The value without its free text, generated ids and clock times, or `_VARIES`."""
    if isinstance(value, dict):
        kept = {
            name: _identifying(item, str(name), given, made)
            for name, item in value.items()
            if not (key and name in _MATCHER_KEYS)
        }
        return {name: item for name, item in kept.items() if item is not _VARIES}
    if isinstance(value, list):
        items = [_identifying(item, key, given, made) for item in value]
        if any(item is _VARIES for item in items):
            return _VARIES
        if _IDS_KEY.search(key) and 1 < len(items) <= _MOST_REORDERED:
            return {"any_of": [list(order) for order in permutations(items)]}
        return items
    is_not_json = isinstance(value, float) and not math.isfinite(value)
    if value in (None, "") or is_not_json or _ONE_USE_KEY.search(key):
        return _VARIES
    if key.lower().endswith(("id", "ids")) and isinstance(value, str | int) and value in made:
        return _VARIES
    if isinstance(value, str):
        words = len(value.split())
        is_prose = words > (1 if _PROSE_KEY.search(key) else _MOST_WORDS)
        if is_prose or (Mask()(value) != value and value not in given):
            return _VARIES
    return value


def _shared_fields(expected: dict[str, Any], actual: dict[str, Any]) -> dict[str, Any]:
    kept = {key: _shared(item, actual.get(key)) for key, item in expected.items()}
    return {key: item for key, item in kept.items() if item is not _VARIES}


def _shared(expected: Any, actual: Any) -> Any:
    """As much of the expected value as the actual one meets, or `_VARIES`."""
    if find_mismatch(expected, actual) is None:
        return expected
    if isinstance(expected, dict) and isinstance(actual, dict) and "any_of" not in expected:
        return _shared_fields(expected, actual)
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        items = list(map(_shared, expected, actual))
        return _VARIES if any(item is _VARIES for item in items) else items
    return _VARIES
