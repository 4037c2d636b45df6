"""Changes to other libraries that last only while a suite runs."""

import functools
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any

OnImport = Callable[[ModuleType], object]


@contextmanager
def patched(owner: type, name: str, wrap: Callable[[Any], Any]) -> Iterator[None]:
    """If someone else has since wrapped the wrapper, both stay, so it must be harmless alone."""
    original = vars(owner)[name]
    wrapper = wrap(_as_function(original))
    setattr(owner, name, wrapper)
    try:
        yield
    finally:
        if vars(owner)[name] is wrapper:
            setattr(owner, name, original)


def _as_function(method: Any) -> Any:
    """A wrapper object, such as an instrumentor's, sees its instance only once it is bound."""
    if type(method) is FunctionType or not callable(method):
        return method

    @functools.wraps(method)
    def call(instance: object, /, *args: Any, **kwargs: Any) -> Any:
        return method.__get__(instance, type(instance))(*args, **kwargs)

    return call


@contextmanager
def when_imported(actions: Mapping[str, OnImport]) -> Iterator[None]:
    """Act on each module now if it is imported already, else as soon as someone imports it."""
    watcher = _Watcher({name: act for name, act in actions.items() if name not in sys.modules})
    for name in actions.keys() - watcher.actions.keys():
        actions[name](sys.modules[name])
    sys.meta_path.insert(0, watcher)
    try:
        yield
    finally:
        watcher.actions.clear()
        with suppress(ValueError):
            sys.meta_path.remove(watcher)


class _Watcher:
    """Leaves finding and loading to the other finders."""

    def __init__(self, actions: dict[str, OnImport]) -> None:
        self.actions = actions

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self.actions:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if spec := finder.find_spec(name, path, target):
                spec.loader = _Loader(spec.loader, self.actions)  # type: ignore[assignment]
                return spec
        return None


class _Loader:
    def __init__(self, loader: Any, actions: dict[str, OnImport]) -> None:
        self._loader = loader
        self._actions = actions

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        if act := self._actions.pop(module.__name__, None):
            act(module)
