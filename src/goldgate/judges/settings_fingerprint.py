"""The settings of a user's judge, told apart from its counters and logs by reading its code.

In doubt a value is a setting: a needless new fingerprint costs a baseline, while a missed
setting lets one judge answer from another's cache.
"""

import ast
import contextlib
import inspect
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from enum import Enum
from functools import cached_property, lru_cache
from numbers import Number
from pathlib import PurePath
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

from goldgate._util.secrets import is_credential_name, is_secret_field
from goldgate.core.fingerprint import fingerprint

_ENTRY_POINTS = ("judge", "can_judge", "complete", "__call__")
_CONSTRUCTORS = ("__init__", "__post_init__")
_MUTATORS = frozenset(
    (
        *("append", "appendleft", "extend", "insert", "add", "update", "setdefault"),
        *("pop", "popleft", "popitem", "remove", "discard", "clear"),
    )
)


@dataclass(slots=True)
class NameUse:
    """What some code does with variables and attributes, known by name alone."""

    read: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)

    def is_setting(self, name: str, *, is_given: bool) -> bool:
        """What a caller gave counts unless it is only written to, as a log is."""
        is_read, is_constant = name in self.read, name not in self.changed
        return (is_read or is_constant) if is_given else (is_read and is_constant)


def use_while_judging(judge: Any, functions: Iterable[FunctionType]) -> NameUse:
    """Of the functions that a judgment can reach. A constructor or a setter is not among them."""
    waiting = {each for each in functions if each.__code__.co_name not in _CONSTRUCTORS}
    reached = {*_ENTRY_POINTS, getattr(getattr(judge, "func", judge), "__name__", "")}
    use = NameUse()
    while found := {each for each in waiting if each.__code__.co_name in reached}:
        waiting -= found
        for each in map(_name_use, (function.__code__ for function in found)):
            use.read |= each.read
            use.changed |= each.changed
        reached |= use.read
    return use


def _name_use(code: CodeType) -> NameUse:
    definitions = _definitions(code)
    if not definitions:
        return NameUse({*code.co_names, *code.co_freevars})
    nodes = [node for definition in definitions for node in ast.walk(definition)]
    use, only_written = NameUse(), set()
    discarded = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in _MUTATORS:
            target = _container(node.func.value)  # type: ignore[attr-defined]
            if node in discarded:
                only_written.add(target)
        elif isinstance(node, ast.Attribute | ast.Subscript) and type(node.ctx) is not ast.Load:
            only_written.add(target := _container(node))
        else:
            continue
        use.changed.add(_name(target))
    use.read = {_name(node) for node in nodes if node not in only_written} - {""}
    # As in getattr(self, "limit").
    use.read |= {each for each in code.co_consts if isinstance(each, str)}
    return use


def methods_of(kind: type) -> Iterator[FunctionType]:
    for base in kind.__mro__:
        for member in vars(base).values():
            if isinstance(member, property):
                member = member.fget
            elif isinstance(member, cached_property):
                member = member.func
            elif isinstance(member, staticmethod | classmethod):
                member = member.__func__
            if isinstance(member, FunctionType):
                yield from (
                    each for each in (member, inspect.unwrap(member)) if inspect.isfunction(each)
                )


def is_state(name: str, owner: Any, use: NameUse) -> bool:
    """Whether an attribute is a counter or a log."""
    name = _unmangled(name)
    if name not in use.changed:
        return False
    return not use.is_setting(name, is_given=name in _given_to_constructor(type(owner)))


def attribute_settings(value: Any, use: NameUse) -> dict[str, Any]:
    """Those of the object and of its class."""
    own = dict(getattr(value, "__dict__", {}))
    given = set(own) if isinstance(value, SimpleNamespace) else _given_to_constructor(type(value))
    shared = {}
    for base in reversed(type(value).__mro__):
        for name, member in vars(base).items():
            if inspect.ismemberdescriptor(member) and not name.startswith("__"):  # a slot
                own[name] = getattr(value, name, None)
            elif not (hasattr(type(member), "__get__") or name.startswith("__")):
                shared[name] = member
    settings = {
        name: member
        for name, member in shared.items()
        if name not in own and use.is_setting(_unmangled(name), is_given=False)
    }
    for name, member in own.items():
        if use.is_setting(_unmangled(name), is_given=_unmangled(name) in given):
            settings[name] = member
    return {
        name: member
        for name, member in settings.items()
        if member is not None and not (isinstance(member, str | bytes) and is_credential_name(name))
    }


def as_data(value: Any, of_object: Callable[[Any], Any], within: tuple[int, ...] = ()) -> Any:
    """A setting as JSON that is the same on every machine; None where it has no such form."""
    if id(value) in within:
        return None

    def inner(item: Any) -> Any:
        return as_data(item, of_object, (*within, id(value)))

    if value is None or isinstance(value, str | bytes | Number | Enum | range | timedelta):
        return repr(value)
    if isinstance(value, re.Pattern):
        return [repr(value.pattern), value.flags]
    if isinstance(value, PurePath):
        return value.name if value.is_absolute() else value.as_posix()
    if isinstance(value, Mapping):
        return [
            [inner(key), inner(item)]
            for key, item in value.items()
            if not (isinstance(item, str) and is_secret_field(str(key)))
        ]
    if isinstance(value, set | frozenset):
        return sorted(fingerprint(inner(item)) for item in value)
    if isinstance(value, list | tuple | deque):
        return [inner(item) for item in value]
    return inner(value.tolist()) if type(value).__module__ == "numpy" else of_object(value)


def _given_to_constructor(kind: type) -> set[str]:
    """The attributes that are named as a constructor's parameter, or computed from one."""
    given = set(getattr(kind, "model_fields", ()))
    methods = list(methods_of(kind))
    constructors = [each for each in methods if each.__name__ in _CONSTRUCTORS]
    helpers = {name for each in constructors for name in each.__code__.co_names}
    for method in (*constructors, *(each for each in methods if each.__name__ in helpers)):
        parameters = set(list(inspect.signature(method).parameters)[1:])
        given |= parameters
        for node in (node for each in _definitions(method.__code__) for node in ast.walk(each)):
            if isinstance(node, ast.Assign | ast.AnnAssign):
                parts = list(ast.walk(node))
                if any(isinstance(part, ast.Name) and part.id in parameters for part in parts):
                    given |= {part.attr for part in parts if isinstance(part, ast.Attribute)}
    return given


def _definitions(code: CodeType) -> list[ast.AST]:
    """Empty for code that has no source; several for lambdas that share a line."""
    with contextlib.suppress(OSError, TypeError, SyntaxError):
        source = "".join(inspect.findsource(code)[0])
        return _definitions_by_line(source).get(code.co_firstlineno, [])
    return []


@lru_cache(maxsize=8)
def _definitions_by_line(source: str) -> dict[int, list[ast.AST]]:
    found: dict[int, list[ast.AST]] = {}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            first = (*getattr(node, "decorator_list", ()), node)[0]
            found.setdefault(first.lineno, []).append(node)
    return found


def _container(node: ast.AST) -> ast.AST:
    """`self.seen` of `self.seen[check][answer]`."""
    while isinstance(node, ast.Subscript):
        node = node.value
    return node


def _name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _unmangled(name: str) -> str:
    """`self.__limit` is stored as `_Judge__limit`."""
    return re.sub(r"^_[A-Z]\w*?(?=__[^_])", "", name)
