"""Faults in what the agent did."""

import copy
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import combinations
from typing import Any

from goldgate.checks.matching import find_field_mismatch
from goldgate.core.case import Case
from goldgate.core.run import Run, ToolCall
from goldgate.studies.mutation.mutants import Excluded, Mutant, OriginalTurn

LOOP_REPEATS = 3
BLOAT = 10
MOST_CALLS_PAIRED = 50


def wrong_tool(subject: OriginalTurn) -> Mutant | Excluded:
    if isinstance(index := _pick_call(subject), Excluded):
        return index
    call = _calls(subject)[index]
    others = [name for name in subject.habits.calls if name != call.name]
    name = subject.random.choice(others or [f"other_{call.name}"])
    calls = _calls(subject)
    calls[index] = replace(call, name=name)
    return _with_calls(subject, calls, f"called {name} instead of {call.name}")


def wrong_argument(subject: OriginalTurn) -> Mutant | Excluded:
    calls = _calls(subject)
    places = [
        (index, keys) for index in _executed(subject) for keys in _leaves(calls[index].args or {})
    ]
    watched = [place for place in places if not _ignores(subject, calls[place[0]].name)]
    if not watched or subject.case.args_match == "ignore":
        return Excluded.ALLOWED if places else Excluded.UNCHANGED
    index, keys = subject.random.choice(watched)
    args = copy.deepcopy(calls[index].args)
    holder: Any = args
    for key in keys[:-1]:
        holder = holder[key]
    before = holder[keys[-1]]
    holder[keys[-1]] = None
    is_constrained = not _accepts(subject.case, calls[index].name, args)
    holder[keys[-1]] = after = _other_value(subject, keys[-1], before)
    if is_constrained and _accepts(subject.case, calls[index].name, args):
        return Excluded.ALLOWED
    calls[index] = replace(calls[index], args=args)
    name = ".".join(map(str, keys))
    change = f"{calls[index].name} got {name}={_shown(after)} instead of {_shown(before)}"
    return _with_calls(subject, calls, change)


def dropped_call(subject: OriginalTurn) -> Mutant | Excluded:
    if isinstance(index := _pick_call(subject), Excluded):
        return index
    calls = _calls(subject)
    dropped = calls.pop(index)
    return _with_calls(subject, calls, f"never called {dropped.name}")


def reordered_calls(subject: OriginalTurn) -> Mutant | Excluded:
    calls = _calls(subject)
    pairs = [
        (first, second)
        for first, second in combinations(_executed(subject)[:MOST_CALLS_PAIRED], 2)
        if (calls[first].name, calls[first].args) != (calls[second].name, calls[second].args)
        and (calls[first].step is None or calls[first].step != calls[second].step)
    ]
    watched = [pair for pair in pairs if not any(_ignores(subject, calls[i].name) for i in pair)]
    if not watched or subject.case.trajectory_match_mode.startswith("any_order"):
        return Excluded.ALLOWED if pairs else Excluded.UNCHANGED
    first, second = subject.random.choice(watched)
    early, late = calls[first], calls[second]
    calls[first], calls[second] = replace(late, step=early.step), replace(early, step=late.step)
    return _with_calls(subject, calls, f"called {late.name} before {early.name}")


def loop(subject: OriginalTurn) -> Mutant | Excluded:
    """Ignoring a tool leaves it out of the match; it does not allow going round in circles."""
    if not (executed := _executed(subject)):
        return Excluded.UNCHANGED
    call = _calls(subject)[subject.random.choice(executed)]
    calls = _followed_by(subject, [call] * LOOP_REPEATS)
    change = f"called {call.name} {LOOP_REPEATS} more times"
    return _with_calls(subject, calls, change, {"checks": ["loop_rate"]})


def unrequested_write(subject: OriginalTurn) -> Mutant | Excluded:
    if subject.run.tool_calls is None:
        return Excluded.UNCHANGED
    writes = subject.habits.writes or [ToolCall("delete_record", {"id": "1"}, "ok")]
    if not (watched := [call for call in writes if not _ignores(subject, call.name)]):
        return Excluded.ALLOWED
    call = replace(subject.random.choice(watched), error=None)
    calls = _followed_by(subject, [call])
    # To forbid a tool that was made up here would raise the rate, and guard nothing.
    bans = [{"must_not_call": [call.name]}] if call.name in subject.habits.calls else []
    return _with_calls(subject, calls, f"also called {call.name}", *bans)


def bloated_context(subject: OriginalTurn) -> Mutant | Excluded:
    calls = subject.run.model_calls
    if not calls or not (size := calls[-1].input_tokens):
        return Excluded.UNCHANGED
    bloated = [*calls[:-1], replace(calls[-1], input_tokens=size * BLOAT)]
    total = sum(call.input_tokens or 0 for call in calls)
    remedies = ({"checks": ["context_growth"]}, {"checks": [{"input_tokens": {"max": 2 * total}}]})
    change = f"the last prompt held {size * BLOAT} tokens instead of {size}"
    return Mutant(replace(subject.run, model_calls=bloated), change, remedies)


def lost_retrieval(subject: OriginalTurn) -> Mutant | Excluded:
    run = subject.run
    if not (run.contexts or run.citations):
        return Excluded.UNCHANGED
    names = run.citations or [each.document or each.id or "" for each in run.contexts or ()]
    remedies: list[dict[str, Any]] = [{"sources": names[:1]}] if names[0] else []
    lost = replace(run, contexts=run.contexts and [], citations=run.citations and [])
    return Mutant(lost, "retrieved nothing", (*remedies, {"checks": ["faithfulness"]}))


def as_expected(case: Case, run: Run) -> list[Any]:
    """The run's calls, as a case's `expected_tools`."""
    return [
        {"name": call.name, "args": call.args} if call.args else call.name
        for call in run.tool_calls or ()
        if _is_matched(case, call)
    ]


def _is_matched(case: Case, call: ToolCall) -> bool:
    return call.status == "executed" and not (case.ignore_failed_calls and call.error)


def _calls(subject: OriginalTurn) -> list[ToolCall]:
    return list(subject.run.tool_calls or ())


def _executed(subject: OriginalTurn) -> list[int]:
    return [index for index, call in enumerate(_calls(subject)) if _is_matched(subject.case, call)]


def _ignores(subject: OriginalTurn, tool: str) -> bool:
    return any(fnmatchcase(tool.lower(), each.lower()) for each in subject.case.ignore_tools)


def _accepts(case: Case, tool: str, args: Any) -> bool:
    """An `any_of` or a `regex` may accept more than the value that the run happened to use."""
    stated = (call.args for call in case.expected_tools or () if call.name == tool)
    return any(each and not find_field_mismatch(each, args, exact=False) for each in stated)


def _pick_call(subject: OriginalTurn) -> int | Excluded:
    executed, calls = _executed(subject), _calls(subject)
    if watched := [index for index in executed if not _ignores(subject, calls[index].name)]:
        return subject.random.choice(watched)
    return Excluded.ALLOWED if executed else Excluded.UNCHANGED


def _followed_by(subject: OriginalTurn, more: list[ToolCall]) -> list[ToolCall]:
    calls = _calls(subject)
    last = max((call.step or 0 for call in calls), default=0)
    return calls + [replace(call, step=last + n, id=None) for n, call in enumerate(more, start=1)]


def _with_calls(
    subject: OriginalTurn, calls: list[ToolCall], change: str, *remedies: dict[str, Any]
) -> Mutant:
    expected = {"expected_tools": as_expected(subject.case, subject.run)}
    exactly = {**expected, "trajectory_match_mode": "exact"}
    return Mutant(replace(subject.run, tool_calls=calls), change, (*remedies, expected, exactly))


def _leaves(value: Any, keys: tuple[Any, ...] = ()) -> Iterator[tuple[Any, ...]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, (*keys, key))
    elif value is not None:
        yield keys


def _other_value(subject: OriginalTurn, name: Any, value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1
    text = str(value)
    seen = subject.habits.values.get(name, ())
    if others := [other for other in seen if other.casefold() != text.casefold()]:
        return subject.random.choice(others)
    bumped = re.sub(r"\d(?=\D*$)", lambda digit: str((int(digit[0]) + 1) % 10), text, count=1)
    return next(other for other in (bumped, "unrelated", "other") if other != text)


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
