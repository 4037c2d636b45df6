"""Tables of named parts, which other packages extend through entry points."""

import pkgutil
import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Generic, TypeVar

from goldgate.core.errors import Fault, InputError, describe_exception, did_you_mean

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

T = TypeVar("T")


class Registry(Generic[T]):
    """Each name stands for a `module:attribute`, which is imported when it is first asked for.

    Entry points are slow to read, so a built-in name never reads them.
    """

    def __init__(
        self, noun: str, group: str, entry_type: type[T], built_in: Mapping[str, str]
    ) -> None:
        self.noun = noun
        self.group = group
        self.entry_type = entry_type
        self.built_in = built_in
        self._loaded: dict[str, T] = {}

    def __contains__(self, name: object) -> bool:
        return name in self.built_in or name in self._plugins

    def names(self) -> list[str]:
        """The built-in names in their table's order, then those of plugins. Imports nothing."""
        return [*self.built_in, *sorted(self._plugins)]

    def load(self, name: str) -> T:
        """The entry of that name, or InputError."""
        if name not in self._loaded:
            if name in self.built_in:
                self._loaded[name] = pkgutil.resolve_name(self.built_in[name])
            else:
                self._loaded[name] = self._load_plugin(name)
        return self._loaded[name]

    @cached_property
    def _plugins(self) -> dict[str, list["EntryPoint"]]:
        from importlib.metadata import entry_points

        found: dict[str, list[EntryPoint]] = {}
        for entry in entry_points(group=self.group):
            if entry.name in self.built_in:
                warnings.warn(
                    f"The {self.noun} '{entry.name}' of the package {_package(entry)} is not used, "
                    "because a built-in one has that name. Rename its entry point.",
                    stacklevel=1,
                )
            else:
                found.setdefault(entry.name, []).append(entry)
        return found

    def _load_plugin(self, name: str) -> T:
        if name not in self._plugins:
            problem = f"there is no {self.noun} '{name}'"
            raise InputError(Fault(problem, did_you_mean(name, self.names())))
        entry, *others = self._plugins[name]
        if others:
            packages = " and ".join(sorted(map(_package, self._plugins[name])))
            problem = f"the packages {packages} each add a {self.noun} '{name}'"
            raise InputError(Fault(problem, "Uninstall all but one."))
        plugin = f"the {self.noun} '{name}' of the package {_package(entry)}"
        try:
            found = entry.load()
        except (Exception, SystemExit) as error:
            problem = f"{plugin} could not be loaded: {describe_exception(error)}"
            raise InputError(Fault(problem, "Upgrade or uninstall that package.")) from error
        if not isinstance(found, self.entry_type):
            wanted = self.entry_type.__name__
            problem = f"{plugin} is of type {type(found).__name__}, not {wanted}"
            raise InputError(Fault(problem, f"Make {entry.value} an instance of {wanted}."))
        return found


def _package(entry: "EntryPoint") -> str:
    return entry.dist.name if entry.dist else entry.module
