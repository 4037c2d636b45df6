"""From presets and a grid to the settings that a sweep tries."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import product
from typing import Any

from goldgate.core.errors import Fault, InputError
from goldgate.suite import Suite

CURRENT = "current"
MOST_SETTINGS = 100
SLIP_LIKENESS = 0.85
"""`topk` is a slip for `top_k`, and `top_p` is not."""


@dataclass(frozen=True, slots=True)
class Setting:
    name: str
    options: dict[str, Any]
    """Those that differ from the current setting's."""
    preset: str | None = None
    model: str | None = None
    replaces: str | None = None


@dataclass(frozen=True, slots=True)
class Grid:
    """Each preset is crossed with every combination of the values, and with each model."""

    values: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    presets: Sequence[str] = ()
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """Options from `--set`, which the suite already has. No preset overrides them."""
    models: Sequence[str] = ()
    """Each is `MODEL`, or `OLD=NEW` to replace one of an agent's several."""

    def settings(self, suite: Suite) -> list[Setting]:
        """The current setting first. One that repeats another is left out."""
        current = suite.written.get("options", {})
        presets = self._presets(suite)
        self._refuse_excess((len(presets) or 1) * (len(self.models) or 1))
        found = {(_canonical({}), ""): Setting(CURRENT, {})}
        points = product(*self.values.values())
        for preset, values, model in product(presets or [None], points, self.models or [""]):
            point = dict(zip(self.values, values, strict=True))
            options = {**(suite.preset(preset) if preset else {}), **self.fixed, **point}
            changes = {
                key: value
                for key, value in options.items()
                if key not in current or _canonical(value) != _canonical(current[key])
            }
            words = [preset, *(f"{key}={_spelled(value)}" for key, value in point.items())]
            name = " ".join(filter(None, [model, *words]))
            old, _, new = model.rpartition("=")
            setting = Setting(name, changes, preset, new or None, old or None)
            found.setdefault((_canonical(changes), model), setting)
        if len(found) == 1:
            raise InputError(Fault("every setting is the current one", "Give other values."))
        return list(found.values())

    def refuse_typos(self, suite: Suite) -> None:
        """A target that takes any option would ignore a mistyped one, and seem not to care."""
        written = suite.settings
        known = {*written.options, *(key for each in written.presets.values() for key in each)}
        for name in self.values.keys() - known:
            if close := get_close_matches(name.lower(), known, n=1, cutoff=SLIP_LIKENESS):
                hint = f"Did you mean '{close[0]}'? If not, list it under `options`."
                raise InputError(Fault(f"the suite has no option '{name}'", hint))

    def _presets(self, suite: Suite) -> list[str | None]:
        if self.presets or self.values or self.models:
            return list(dict.fromkeys(self.presets))
        if not suite.settings.presets:
            hint = "Give --grid top_k=3,5 or --model A,B, or add `presets` to the suite."
            raise InputError(Fault("there is nothing to sweep", hint))
        return list(suite.settings.presets)

    def _refuse_excess(self, presets: int) -> None:
        count = presets * math.prod(map(len, self.values.values()))
        if count > MOST_SETTINGS:
            problem = f"this sweep has {count:,} settings, and the limit is {MOST_SETTINGS}"
            raise InputError(Fault(problem, "Sweep fewer options at a time."))


def _canonical(value: Any) -> str:
    """As text, since Python takes `true` and 1 for the same."""
    if isinstance(value, Mapping):
        return repr(sorted((str(key), _canonical(item)) for key, item in value.items()))
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)


def _spelled(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
