"""A digest of the user's own code, which changes with that code and not with its neighbours."""

import contextlib
import dis
import inspect
import sysconfig
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, is_dataclass
from functools import partial
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

from goldgate._util.secrets import is_credential_name
from goldgate.core.fingerprint import fingerprint
from goldgate.judges.settings_fingerprint import (
    NameUse,
    as_data,
    attribute_settings,
    is_state,
    methods_of,
    use_while_judging,
)

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")
_PLAIN = (str, bytes, int, float, type(None))


@dataclass(slots=True)
class _Walk:
    use: NameUse
    functions: set[FunctionType]
    """All that were met, of which a judgment reaches some."""
    seen: set[int] = field(default_factory=set)


def code_fingerprint(value: Any) -> str:
    """Covers a function or an object, its settings, what it calls and the constants it reads.

    The whole module would not do: a judge often shares one with the target, whose every edit
    would then void the baseline.
    """
    walk = _Walk(NameUse(), set())
    while True:
        parts = list(_parts(value, walk, root=True))
        # A setting may be an object with more code, which reads further settings.
        if (use := use_while_judging(value, walk.functions)) == walk.use:
            return fingerprint(parts)
        walk = _Walk(use, walk.functions)


def _parts(value: Any, walk: _Walk, *, root: bool = False) -> Iterator[Any]:
    if isinstance(value, _PLAIN):
        yield repr(value)
        return
    if id(value) in walk.seen:
        return
    walk.seen.add(id(value))
    if isinstance(value, FunctionType):
        yield from _function_parts(value, walk, root)
        return
    members = _members(value)
    if members is None:
        yield from _object_parts(value, walk, root)
    for member in members or ():
        yield from _parts(member, walk, root=root)


def _members(value: Any) -> list[Any] | None:
    if isinstance(value, tuple | list):
        return list(value)
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, set | frozenset):
        return sorted(repr(each) for each in value if isinstance(each, _PLAIN))
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if isinstance(value, property):
        return [value.fget]
    if hasattr(value, "__wrapped__"):
        return [value.__wrapped__]
    if inspect.isclass(value):
        own = [kind for kind in value.__mro__ if _is_own(kind)]
        return [member for kind in own for member in vars(kind).values() if _is_code(member)]
    return None


def _object_parts(value: Any, walk: _Walk, root: bool) -> Iterator[Any]:
    """An object with nothing but text, fractions and flags keeps the digest that baselines hold."""
    has_settings = not _is_built_in(type(value)) and (root or _holds_settings(value))
    simple = {
        name: member
        for name, member in _without_credentials(getattr(value, "__dict__", {})).items()
        if root and (_is_code(member) or isinstance(member, float | bool))
        if not (has_settings and is_state(name, value, walk.use))
    }
    for member in (type(value), *simple.values()):
        yield from _parts(member, walk, root=root)
    if not has_settings:
        return
    walk.functions.update(methods_of(type(value)))
    own = getattr(value, "__dict__", {})
    settings = {
        name: data
        for name, member in attribute_settings(value, walk.use).items()
        if name not in simple and (name in own or not _is_class_text(value, name))
        if (data := _setting(member, walk)) is not None
    }
    if settings:
        yield sorted(settings.items())


def _is_class_text(value: Any, name: str) -> bool:
    """The class's own digest covers it."""
    return isinstance(getattr(type(value), name, None), str)


def _holds_settings(value: Any) -> bool:
    """A library's object, such as a client, holds much that differs from one run to the next."""
    if is_dataclass(value) or isinstance(value, SimpleNamespace):
        return True
    # A library may also lie outside this environment, as in the user's or the system's folder.
    file = getattr(inspect.getmodule(type(value)), "__file__", None) or ""
    return _is_own(type(value)) and not any(folder in file for folder in _PACKAGE_FOLDERS)


def _setting(value: Any, walk: _Walk) -> Any:
    def of_object(inner: Any) -> Any:
        if _is_built_in(type(inner)):
            return getattr(inner, "fingerprint", None) or getattr(inner, "identity", None)
        is_code = inspect.isroutine(inner) or isinstance(inner, partial)
        return list(_parts(inner, walk)) if is_code or _holds_settings(inner) else None

    return as_data(value, of_object)


def _without_credentials(values: Mapping[str, Any]) -> dict[str, Any]:
    """They differ from one machine to the next, and change no judgment."""
    return {name: value for name, value in values.items() if not is_credential_name(name)}


def _is_code(member: Any) -> bool:
    return isinstance(member, str | property) or inspect.isroutine(member)


def _function_parts(function: FunctionType, walk: _Walk, root: bool) -> Iterator[Any]:
    yield from _parts(getattr(function, "__wrapped__", None), walk, root=root)
    if not (root or _is_own(function)):
        return
    walk.functions.add(function)
    codes = list(_codes(function.__code__))
    source = None
    with contextlib.suppress(OSError, TypeError):  # typed at a prompt
        source = inspect.getsource(function.__code__)
    yield source
    # A lambda's source is its whole line, which it may share with another.
    if source is None or function.__name__ == "<lambda>":
        for code in codes:
            constants = [each for each in code.co_consts if not isinstance(each, CodeType)]
            yield (
                code.co_names,
                list(_parts(constants, _Walk(walk.use, set()))),
                source or code.co_code.hex(),
            )
    for value in (function.__defaults__, function.__kwdefaults__, *_read_by(function, codes)):
        yield from _parts(value, walk)
    # The containers that a factory was given; `_read_by` leaves out any that is not a constant.
    for name, value in _closure(function).items():
        is_container = isinstance(value, list | dict | set) and not name.isupper()
        is_setting = is_container and walk.use.is_setting(name, is_given=False)
        if is_setting and not _is_built_in(function):
            yield name, _setting(value, walk)


def _closure(function: FunctionType) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not bound yet
            found[name] = cell.cell_contents
    return found


def _read_by(function: FunctionType, codes: list[CodeType]) -> Iterator[Any]:
    names = dict.fromkeys(name for code in codes for name in code.co_names)
    found = {name: function.__globals__[name] for name in names if name in function.__globals__}
    found |= _closure(function)
    steps = (step for code in codes for step in dis.get_instructions(code))
    assigned = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    for name, value in _without_credentials(found).items():
        if inspect.ismodule(value):
            members = vars(value) if _is_own(value) else {}
            yield from (members[each] for each in names if each in members)
        elif name not in assigned and (name.isupper() or not isinstance(value, list | dict | set)):
            yield value


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _module_of(value: Any) -> str:
    return getattr(value, "__module__", None) or getattr(value, "__name__", "")


def _is_built_in(value: Any) -> bool:
    return _module_of(value).partition(".")[0] == "goldgate"


def _is_own(value: Any) -> bool:
    if _is_built_in(value):
        return False
    try:
        return not inspect.getfile(value).startswith(_INSTALLED)
    except (TypeError, OSError):
        return _module_of(value) == "__main__"
