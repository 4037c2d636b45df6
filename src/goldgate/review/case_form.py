"""A case as the plain text of a form, and the fields that a filled-in form changes.

Text that comes back as it was shown stands for the value that it was made from. So nothing that
the form cannot express, such as a source's grade or a number's type, is lost by saving it.
"""

import contextlib
import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from goldgate._util.json_values import json_text
from goldgate._util.serialization import to_data
from goldgate.cases.writer import case_to_row
from goldgate.core.case import ArgsMatch, Case, MatchMode, Turn
from goldgate.core.errors import Fault, InputError
from goldgate.core.run import Run
from goldgate.files.json_text import parse_json
from goldgate.files.parsed_values import ParseError

OR = " OR "
"""Parts the wordings of a fact, or the values that an argument may have."""

_LISTS = ("expected_facts", "forbidden_facts", "must_not_call", "sources", "ignore_tools")
_TEXTS = ("query", "rubric", "scenario", "group", "notes")
_AS_GIVEN = ("trajectory_match_mode", "args_match", "critical")


class CallForm(BaseModel):
    name: str
    args: list[tuple[str, str]]


class TurnForm(BaseModel):
    """A list is text with an entry on each line."""

    model_config = ConfigDict(extra="forbid")

    query: str
    expected_facts: str
    forbidden_facts: str
    reference_answer: list[str]
    rubric: str
    sources: str
    must_not_call: str
    ignore_tools: str
    declining: Literal["no", "may", "must"]
    checks_calls: bool
    calls: list[CallForm]


class CaseForm(TurnForm):
    scenario: str
    group: str
    notes: str
    trajectory_match_mode: MatchMode
    args_match: ArgsMatch
    critical: bool
    turns: list[TurnForm]


def form_of(case: Case) -> CaseForm:
    row = case_to_row(case)
    turns = [
        TurnForm(**_shown(*each)) for each in zip(case.turns, row.get("turns", ()), strict=True)
    ]
    texts = {name: _text(getattr(case, name)) for name in _TEXTS}
    given = {name: getattr(case, name) for name in _AS_GIVEN}
    return CaseForm.model_validate(_shown(case, row) | texts | given | {"turns": turns})


def _shown(stated: Case | Turn, row: dict[str, Any]) -> dict[str, Any]:
    return {
        **{name: "\n".join(map(_entry_text, row.get(name) or ())) for name in _LISTS},
        "query": _text(stated.query),
        "rubric": _text(stated.rubric),
        "reference_answer": list(map(_text, stated.reference_answer)),
        "declining": "must" if stated.must_decline else "may" if stated.may_decline else "no",
        "checks_calls": stated.expected_tools is not None,
        "calls": [
            CallForm(
                name=call.name, args=[(k, _value_text(v)) for k, v in (call.args or {}).items()]
            )
            for call in stated.expected_tools or ()
        ],
    }


def _text(text: str | None) -> str:
    """With line ends as a browser hands them back."""
    return (text or "").replace("\r\n", "\n").replace("\r", "\n")


def _entry_text(entry: Any) -> str:
    if isinstance(entry, dict):
        entry = OR.join(entry["any_of"]) if "any_of" in entry else entry["id"]
    return " ".join(entry.split())


def _value_text(value: Any) -> str:
    if isinstance(value, dict) and value.keys() == {"any_of"} and isinstance(value["any_of"], list):
        return OR.join(map(_value_text, value["any_of"]))
    return _text(value) if isinstance(value, str) else json_text(value)


def changed_fields(case: Case, form: CaseForm, run: Run | None) -> dict[str, Any]:
    """As JSON values. The run tells whether a new argument's 42 is a number or text."""
    old, row = form_of(case), case_to_row(case)
    if len(form.turns) != len(old.turns):
        raise InputError(Fault("turns cannot be added or removed here", "Edit the case's file."))
    changes = _changes(old, form, row, run)
    changes |= {n: getattr(form, n) for n in _AS_GIVEN if getattr(form, n) != getattr(old, n)}
    if form.turns != old.turns:
        changes["turns"] = [
            _stated(written | _changes(before, after, written, run))
            for before, after, written in zip(old.turns, form.turns, row["turns"], strict=True)
        ]
        if case.query:  # Beside turns, a query can only repeat the first.
            changes["query"] = form.turns[0].query.strip()
    return changes


def _stated(turn: dict[str, Any]) -> dict[str, Any]:
    if not turn["query"]:
        raise InputError(Fault("a turn has no message", "Write what the user says."))
    blank = to_data(Turn(query=""), whole=True)
    return {name: value for name, value in turn.items() if value != blank[name]}


def _changes(old: TurnForm, new: TurnForm, row: dict[str, Any], run: Run | None) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for name in (name for name, value in new if value != getattr(old, name)):
        value, earlier = getattr(new, name), row.get(name) or ()
        if name in _LISTS:
            read = _fact if name.endswith("_facts") else _names
            changes[name] = _entries(value.split("\n"), earlier, _entry_text, read)
        elif name in _TEXTS:
            changes[name] = value.strip() or None
        elif name == "reference_answer":
            changes[name] = _entries(value, earlier, _text, lambda text: [text])
        elif name == "declining":
            wanted = {"may_decline": value == "may", "must_decline": value == "must"}
            changes |= {flag: on for flag, on in wanted.items() if on != row.get(flag, False)}
    if (old.checks_calls, old.calls) != (new.checks_calls, new.calls):
        calls = _calls(old.calls, new.calls, row.get("expected_tools") or (), run)
        changes["expected_tools"] = calls if new.checks_calls else None
    return changes


def _entries(
    texts: Iterable[str],
    earlier: Iterable[Any],
    shown: Callable[[Any], str],
    read: Callable[[str], list[Any]],
) -> list[Any]:
    known = {shown(entry).strip(): [entry] for entry in earlier}
    return [
        e for text in filter(None, map(str.strip, texts)) for e in known.get(text) or read(text)
    ]


def _fact(text: str) -> list[Any]:
    wordings = [part.strip() for part in text.split(OR) if part.strip()]
    return [{"any_of": wordings} if len(wordings) > 1 else text]


def _names(text: str) -> list[Any]:
    return [text]


def _calls(
    shown: Sequence[CallForm],
    calls: Sequence[CallForm],
    earlier: Sequence[dict[str, Any]],
    run: Run | None,
) -> list[dict[str, Any]]:
    made = [(call.name, call.args) for call in (run.tool_calls if run else None) or ()]
    known = [*((each["name"], each.get("args")) for each in earlier), *made]
    written = []
    for call in calls:
        name, pairs = call.name.strip(), [pair for pair in call.args if "".join(pair).strip()]
        if call in shown:
            written.append(earlier[shown.index(call)])
        elif not name or not all(key.strip() for key, _ in pairs):
            problem = "a tool call, or one of its details, has no name"
            raise InputError(Fault(problem, "Fill it in, or remove it."))
        else:
            alike = [args for tool, args in known if tool == name and args]
            args = {
                key: _value(text, [each[key] for each in alike if key in each])
                for key, text in ((key.strip(), text) for key, text in pairs)
            }
            written.append({"name": name, "args": args} if args else {"name": name})
    return written


def _value(text: str, examples: Sequence[Any]) -> Any:
    """`examples` are other values of the same argument."""
    for example in examples:
        if _value_text(example) == text:
            return example
    text = text.strip()
    if OR in text and not text.startswith(("{", "[")):
        return {"any_of": [_value(part.strip(), examples) for part in text.split(OR)]}
    if text.startswith("{") or not any(isinstance(each, str) for each in examples):
        with contextlib.suppress(ParseError, ValueError):
            value = parse_json(text)
            json.dumps(value, allow_nan=False)
            return value
    return text
