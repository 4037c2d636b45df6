"""Pydantic's errors, reworded for the person who wrote the file."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, get_args

from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.files.documents import line_of

if TYPE_CHECKING:
    from pydantic import ValidationError

Keys = tuple[str | int, ...]
KnownKeys = Iterable[str] | Callable[[Keys], Iterable[str]]

_WANTED = {
    "string": "text",
    "int": "a whole number",
    "float": "a number",
    "finite": "a finite number",
    "bool": "true or false",
    "list": "a list",
    "tuple": "a list",
    "dict": "a mapping of keys to values",
    "model": "a mapping of keys to values",
    "dataclass": "a mapping of keys to values",
    "path": "a path",
}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
_UNKNOWN_KEY = ("extra_forbidden", "unexpected_keyword_argument")
_MISSING = ("missing", "missing_argument")


def validation_faults(
    error: "ValidationError",
    file: Path | str | None = None,
    *,
    known: KnownKeys = (),
    under: Sequence[str | int] = (),
    place: Callable[[Keys], str | None] | None = None,
) -> list[Fault]:
    """One fault for each wrong value.

    `known` holds the keys to suggest for an unknown one, or gives them for the keys of the mapping
    that holds it. `under` is where the validated value sits in `file`. `place` words a fault's
    place from its keys; by default that is the line in `file` and the dotted keys.
    """
    details: dict[Keys, Any] = {}
    for detail in error.errors(include_url=False):
        named = len(detail["loc"]) - (detail["type"] in _UNKNOWN_KEY)
        path = (*under, *filter(_is_key, detail["loc"][:named]), *detail["loc"][named:])
        details.setdefault(path, detail)
    # A union fails once for each member; the member that got furthest is the one that was meant.
    outer = {keys[:length] for keys in details for length in range(len(keys))}
    return [
        Fault(
            *_reword_error(detail, keys, known), file, place(keys) if place else _place(file, keys)
        )
        for keys, detail in details.items()
        if keys not in outer
    ]


def keys_at(model: type, keys: Iterable[str | int] = ()) -> set[str]:
    """The keys that the mapping at this place in a pydantic model may have."""
    fields = list(_fields_in(model))
    for key in keys:
        if isinstance(key, str):
            fields = [inner for name, held in fields if name == key for inner in _fields_in(held)]
    return {name for name, _ in fields}


def _fields_in(annotation: Any) -> Iterator[tuple[str, Any]]:
    """The names and types of the fields of each model in a list, a union or the like."""
    for name, field in getattr(annotation, "__pydantic_fields__", {}).items():
        yield field.alias or name, field.annotation
    for argument in get_args(annotation):
        yield from _fields_in(argument)


def dotted_path(keys: Sequence[str | int]) -> str:
    """Such as `turns[2].query`, counting from 1 as people do."""
    parts = (f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in keys)
    return "".join(parts).removeprefix(".")


def _is_key(part: str | int) -> bool:
    """Pydantic puts the names of a union's members among the keys."""
    if isinstance(part, int):
        return True
    is_class = part[:1].isupper() and part.isalpha() and not part[1:].islower()
    is_scalar = part in ("str", "int", "float", "bool", "constrained-str", "constrained-int")
    return not (is_scalar or part == "constrained-float" or "[" in part or is_class)


def _place(file: Path | str | None, keys: Keys) -> str | None:
    line = line_of(file, keys) if file else None
    return ", ".join(filter(None, [f"line {line}" if line else "", dotted_path(keys)])) or None


def _reword_error(detail: Mapping[str, Any], keys: Keys, known: KnownKeys) -> tuple[str, str]:
    kind, value, context = detail["type"], detail["input"], detail.get("ctx", {})
    if kind in _UNKNOWN_KEY:
        name = str(detail["loc"][-1])
        names = known(keys[:-1]) if callable(known) else known
        return f"the key '{name}' is unknown", did_you_mean(name, names) or "Remove it."
    if kind in _MISSING:
        return f"'{detail['loc'][-1]}' is missing", "Add it."
    if kind == "literal_error":
        choices = [each.strip(" '") for each in context["expected"].replace(" or ", ",").split(",")]
        return f"{_shown(value)} is not allowed", did_you_mean(str(value), choices)
    if kind in ("value_error", "assertion_error"):
        return str(context.get("error", detail["msg"])), ""
    if kind == "too_short" or context.get("pattern") == r"\S":
        return "this is empty", "Fill it in, or remove it."
    for bound, words in _BOUNDS.items():
        if bound in context:
            return f"{_shown(value)} is out of range", f"Write a number {words} {context[bound]}."
    if kind == "string_unicode":
        return "the text holds half of a surrogate pair", r"Remove the lone \ud800-style escape."
    if wanted := _WANTED.get(kind.partition("_")[0]):
        hint = "Put the text in quotes." if wanted == "text" else f"Write {wanted}."
        return f"expected {wanted}, found {_shown(value)}", hint
    return detail["msg"][:1].lower() + detail["msg"][1:], ""


def _shown(value: Any) -> str:
    if value is None:
        return "nothing"
    if isinstance(value, Mapping | list | tuple):
        return "a mapping" if isinstance(value, Mapping) else "a list"
    text = str(value).lower() if isinstance(value, bool) else repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def refuse_version(noun: str, version: object, newest: int, path: Path | str) -> NoReturn:
    problem = f"this {noun} has format version {version}, and only {newest} can be read"
    raise InputError(Fault(problem, "Upgrade Goldgate.", path))
