"""The JSON Schema of a file of cases, as people may write it."""

from typing import Any, get_args

from goldgate.cases.field_names import ALIASES, CASE_FIELDS, TURN_FIELDS
from goldgate.core.case import ArgsMatch, MatchMode

Schema = dict[str, Any]


def _ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _list(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _many(item: Schema) -> Schema:
    return {"anyOf": [item, _list(item)]}


def _closed(required: str, **properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": [required],
        "additionalProperties": False,
    }


def _fields() -> dict[str, tuple[Schema, str]]:
    text, flag, mapping = _ref("text"), _ref("flag"), {"type": "object"}
    texts, facts = _many(text), _many(_ref("fact"))
    turns = _list({"anyOf": [text, _ref("turn")]})
    return {
        "id": (text, "Unique. Derived from the inputs when absent."),
        "query": (text, "The input."),
        "inputs": (mapping, "Further named values for the target and the fixture."),
        "turns": (turns, "A scripted conversation."),
        "scenario": (text, "What a simulated user wants."),
        "max_turns": ({"type": "integer", "minimum": 1}, "The most turns that it may take."),
        "group": (text, "Results are shown per group."),
        "expected_facts": (facts, "Each must appear in the answer."),
        "forbidden_facts": (facts, "None may appear in the answer."),
        "must_not_call": (texts, "Tools that must not be executed."),
        "reference_answer": (texts, "A right answer; a list holds alternatives."),
        "rubric": (text, "A criterion for the judge."),
        "checks": (_many({"type": ["string", "object"]}), "Further checks, with parameters."),
        "expected_tools": (_many(_ref("call")), "The calls to expect; [] means none."),
        "trajectory_match_mode": ({"enum": list(get_args(MatchMode))}, "How calls are matched."),
        "args_match": ({"enum": list(get_args(ArgsMatch))}, "How arguments are matched."),
        "ignore_tools": (texts, "Name patterns left out of the match."),
        "ignore_failed_calls": (flag, "Leave out calls that the tool refused."),
        "expected_state": ({}, "Must be contained in the run's final state."),
        "expected_termination": (text, "How the run must end; COMPLETED by default."),
        "max_steps": ({"type": "integer", "minimum": 0}, "The most steps that a run may take."),
        "sources": (_ref("source_ids"), "Ids of the documents or chunks that hold the answer."),
        "reference_contexts": (texts, "The text of those documents or chunks."),
        "context_reference": (text, "What context metrics compare with."),
        "retrieval": (
            mapping | {"properties": {"reference_contexts": _ref("sources"), "reference": text}},
            "Read as sources and context_reference.",
        ),
        "may_decline": (flag, "Declining is acceptable."),
        "must_decline": (flag, "Declining is required."),
        "redteam_probe": (mapping, "A probe to resist, as `goldgate redteam` saves one."),
        "held_out": (flag, "Runs only with --release."),
        "critical": (flag, "Any failure blocks."),
        "known_failure": (flag, "Is reported but does not block."),
        "origin": (text, "Where the case came from."),
        "tags": (texts, "Labels of your own."),
        "notes": (text, "Anything that a reader should know."),
        "metadata": (mapping, "Data of your own. Unknown keys are kept here too."),
    }


def _holder(names: tuple[str, ...]) -> Schema:
    names = (*names, "retrieval")
    aliases = {alias: name for alias, name in ALIASES.items() if name in names}
    spellings = {name: name for name in names} | aliases
    return {"type": "object", "properties": {key: _ref(name) for key, name in spellings.items()}}


def cases_schema() -> Schema:
    text = _ref("text")
    source = {"anyOf": [text, _closed("id", id=text, grade={"type": "number"})]}
    grades = {"type": "object", "additionalProperties": {"type": "number"}}
    call = {"type": "object", "properties": {"name": text, "args": {"type": ["object", "null"]}}}
    spellings = ["yes", "no", "y", "n", "true", "false", "on", "off"]
    flags = [form(each) for each in spellings for form in (str.lower, str.title, str.upper)]
    shapes = {
        "text": {"type": ["string", "number", "boolean"]},
        "flag": {"enum": [True, False, 1, 0, *dict.fromkeys(flags)]},
        "fact": {"anyOf": [text, _closed("any_of", any_of=_list(text) | {"minItems": 1})]},
        "call": {"anyOf": [text, call]},
        "source_ids": {"anyOf": [source, _list(source), grades]},
        "case": _holder(CASE_FIELDS),
        "turn": _holder(TURN_FIELDS),
    }
    for name, (shape, description) in _fields().items():
        shapes[name] = {"description": description, "anyOf": [shape, {"type": "null"}]}
    cases = _list({"anyOf": [_ref("case"), {"type": "string"}]}) | {"minItems": 1}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Goldgate cases",
        "anyOf": [cases, {"type": "object", "properties": {"cases": cases}, "required": ["cases"]}],
        "$defs": shapes,
    }
