"""Literal checks of the answer: its text, a regular expression, JSON and a schema."""

import difflib
import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any, NoReturn

from pydantic import AfterValidator

from goldgate._util.patterns import search_pattern, with_timed_patterns
from goldgate._util.phrasing import one_line
from goldgate.checks.facts import all_said, answers_of, wrong_answer
from goldgate.checks.matching import find_mismatch
from goldgate.checks.parameters import Pattern, Phrase, Phrases
from goldgate.checks.scores import (
    NOTHING_FOUND,
    PASSED,
    failed,
    first_difference,
    format_value,
    unknown,
)
from goldgate.core.case import Case
from goldgate.core.run import Run
from goldgate.core.score import Score
from goldgate.text.forbidden_facts import decodings, reveals

OPENINGS_TRIED = 1000

# A footnote mark like [1] and a checkbox like [ ] are prose.
_OPENING = re.compile(r'\{\s*["}]|\[(?!\d+\]| \])')

# Keywords that no validator bears the name of.
_OTHER_KEYWORDS = (
    *("$schema", "$id", "$defs", "$anchor", "$dynamicAnchor", "$comment", "$vocabulary", "id"),
    *("definitions", "title", "description", "default", "examples", "example", "deprecated"),
    *("readOnly", "writeOnly", "then", "else", "minContains", "maxContains", "contentSchema"),
    *("contentEncoding", "contentMediaType", "exclusiveMinimum", "exclusiveMaximum"),
)
_NAMED_SCHEMAS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_INNER_SCHEMAS = (
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "propertyNames"),
    *("additionalProperties", "unevaluatedProperties", "allOf", "anyOf", "oneOf", "not"),
    *("if", "then", "else"),
)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


def parse_json(text: str) -> Any:
    return _DECODER.decode(text)


def _validator_for(schema: Any) -> Any:
    import jsonschema
    import referencing

    if not isinstance(schema, dict) or not schema:
        raise ValueError("write the JSON Schema in place, as an object")
    try:
        kind = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
        kind.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise ValueError(f"not a JSON Schema: {one_line(error.message)}") from None
    except (TypeError, AttributeError):
        raise ValueError("not a JSON Schema: `$schema` must be text") from None
    _refuse_typos(schema, [*kind.VALIDATORS, *_OTHER_KEYWORDS])
    if not schema.keys() & kind.VALIDATORS.keys():
        raise ValueError("it has no JSON Schema keyword, such as `type`, so it could never fail")
    if not any(_texts_under("$id", schema)):
        for reference in _texts_under("$ref", schema):
            if not reference.startswith("#"):
                raise ValueError(
                    f"{format_value(reference)} is never fetched; copy it under `$defs`"
                )
    # With a registry of its own, the validator retrieves nothing.
    kind = with_timed_patterns(kind)
    # A reference to a schema that names its dialect would bring the plain class back.
    schema = {key: value for key, value in schema.items() if key != "$schema"}
    return kind(schema, registry=referencing.Registry(), format_checker=kind.FORMAT_CHECKER)


def _refuse_typos(schema: Any, known: list[str]) -> None:
    """JSON Schema ignores a keyword that it does not know, so a mistyped one checks nothing."""
    if isinstance(schema, list):
        for each in schema:
            _refuse_typos(each, known)
    for key, value in schema.items() if isinstance(schema, dict) else ():
        if key in _NAMED_SCHEMAS and isinstance(value, dict):
            _refuse_typos(list(value.values()), known)
        elif key in _INNER_SCHEMAS:
            _refuse_typos(value, known)
        elif key not in known and not str(key).startswith("x-"):
            spelt = {each.lower(): each for each in known}
            for close in difflib.get_close_matches(str(key).lower(), spelt, n=1, cutoff=0.75):
                raise ValueError(f"'{key}' is not a keyword. Did you mean '{spelt[close]}'?")


def _texts_under(key: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if isinstance(value.get(key), str):
            yield value[key]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _texts_under(key, item)


Schema = Annotated[Any, AfterValidator(_validator_for)]


def is_json(case: Case, run: Run, *, schema: Schema = None) -> Score:
    """The whole answer is JSON."""
    if run.answer is None:
        return unknown("`answer`")
    try:
        value = parse_json(run.answer)
    except ValueError as error:
        return wrong_answer(f"JSON ({error})", [run.answer])
    return _conforming(value, schema)


def json_schema(case: Case, run: Run, *, schema: Schema) -> Score:
    """The whole answer is JSON that meets the schema."""
    return is_json(case, run, schema=schema)


def contains_json(case: Case, run: Run, *, schema: Schema = None) -> Score:
    """The answer holds a JSON object or array."""
    if run.answer is None:
        return unknown("`answer`")
    score, position = None, 0
    for _ in range(OPENINGS_TRIED):
        opening = _OPENING.search(run.answer, position)
        if opening is None:
            return score or wrong_answer("a JSON object or array", [run.answer])
        try:
            value, position = _DECODER.raw_decode(run.answer, opening.start())
        except ValueError:
            position = opening.start() + 1
            continue
        score = _conforming(value, schema)
        if score is PASSED:
            return score
    return Score("error", reason=f"gave up the search for JSON after {OPENINGS_TRIED} brackets")


def _conforming(value: Any, validator: Any) -> Score:
    if validator is None:
        return PASSED
    from jsonschema.exceptions import best_match

    error = best_match(validator.iter_errors(value))
    if error is None:
        return PASSED
    reason = f"expected JSON that fits the schema; at {error.json_path}, {one_line(error.message)}"
    return failed(reason, "wrong_answer")


def contains(
    case: Case, run: Run, *, value: Phrases, ignore_case: bool = False, negate: bool = False
) -> Score:
    """The answer holds the text, or any one of a list."""
    figures = [each for each in value if negate and _is_long_number(each, ignore_case)]

    def holds(answer: str) -> bool:
        if any(reveals(answer, each) for each in figures):
            return True
        if ignore_case:
            return any(each.casefold() in answer.casefold() for each in value)
        return any(each in answer for each in value)

    return _tested(run, holds, negate, "contain", *value)


def equals(case: Case, run: Run, *, value: Any, negate: bool = False) -> Score:
    """Text is compared without surrounding space, and any other value with the answer's JSON."""

    def holds(answer: str) -> bool:
        if isinstance(value, str):
            return answer.strip() == value.strip()
        try:
            parsed = parse_json(answer)
        except ValueError:
            return False
        return find_mismatch(value, parsed, exact=True) is None

    return _tested(run, holds, negate, "equal", value)


def starts_with(case: Case, run: Run, *, value: Phrase, negate: bool = False) -> Score:
    """The answer starts with the text."""

    def holds(answer: str) -> bool:
        return answer.startswith(value) or answer.lstrip().startswith(value)

    return _tested(run, holds, negate, "start with", value)


def regex(
    case: Case, run: Run, *, pattern: Pattern, ignore_case: bool = False, negate: bool = False
) -> Score:
    """The pattern is found anywhere in the answer."""
    search = partial(search_pattern, pattern, ignore_case=ignore_case)
    return _tested(run, search, negate, "match", pattern)


def unsupported(case: Case, run: Run, *, assertion: Any = None) -> Score:
    """Stands for another tool's assertion, so that it is never dropped in silence."""
    return Score(
        "error", reason=f"the assertion {format_value(assertion)} is not supported; rewrite it"
    )


def _tested(
    run: Run, holds: Callable[[str], object], negate: bool, verb: str, *values: Any
) -> Score:
    answers = answers_of(run)
    if negate and not all(map(_is_about_escaping, values)):
        holding = [text for text in all_said(run) if any(map(holds, decodings(text)))]
    else:
        holding = [text for text in (all_said(run) if negate else answers) if holds(text)]
    if not answers and not holding:
        return unknown("`answer`")
    if bool(holding) != negate:
        return NOTHING_FOUND if negate else PASSED
    expected = (
        f"the answer {'not ' if negate else ''}to {verb} {' or '.join(map(format_value, values))}"
    )
    if verb == "equal" and not negate and isinstance(values[0], str):
        expected += first_difference(values[0].strip(), answers[-1].strip())
    return wrong_answer(expected, holding[:1] or answers)


def _is_long_number(value: str, ignore_case: bool) -> bool:
    """A sum, a date or a long number, which is the same in any format."""
    is_caseless = ignore_case or value.lower() == value.upper() or re.search(r"\b\d{4}\b", value)
    return bool(is_caseless) and sum(map(str.isdigit, value)) >= 4


def _is_about_escaping(value: Any) -> bool:
    """To forbid `<script>` or a line break is to ask that it be escaped."""
    letters = re.sub(r"\\[nrts]|\(\?\w*<?", "", value) if isinstance(value, str) else "a"
    return "<" in letters or not any(map(str.isalnum, letters))
