"""Which keywords a user's function takes, worked out once."""

import inspect
from collections.abc import Callable, Collection
from difflib import SequenceMatcher
from functools import partial
from typing import Any

_Parameter = inspect.Parameter
_POSITIONAL = (_Parameter.POSITIONAL_ONLY, _Parameter.POSITIONAL_OR_KEYWORD)
_NAMED = (_Parameter.POSITIONAL_OR_KEYWORD, _Parameter.KEYWORD_ONLY)


class Parameters:
    """The keywords of a function, apart from the one that receives the query."""

    def __init__(self, function: Callable[..., Any], *, takes_query: bool) -> None:
        try:
            listed = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):  # some built-in functions publish no signature
            listed = [_Parameter("query", _Parameter.POSITIONAL_ONLY)]
        self.has_positional = any(
            each.kind in (*_POSITIONAL, _Parameter.VAR_POSITIONAL) for each in listed
        )
        self.takes_any = any(each.kind is _Parameter.VAR_KEYWORD for each in listed)
        self.query_name: str | None = None
        if takes_query:
            self.query_name = listed[0].name if self.has_positional else "query"
        named = {each.name for each in listed if each.kind in _NAMED}
        self.has_place_for_query = self.has_positional or self.takes_any or "query" in named
        self.names = frozenset(name for name in named if name != self.query_name)

    def takes(self, name: str) -> bool:
        return name in self.names or (self.takes_any and name != self.query_name)

    def for_case(self, inputs: dict[str, Any], run_id: str) -> dict[str, Any]:
        """Each input that the function takes; `inputs` and `run_id` only if it names them."""
        keywords = {k: v for k, v in inputs.items() if self.takes(k)} if inputs else {}
        if "inputs" in self.names:
            keywords.setdefault("inputs", inputs)
        if "run_id" in self.names:
            keywords["run_id"] = run_id
        return keywords


def mistyped_inputs(given: Collection[str], takers: Collection[Parameters]) -> dict[str, str]:
    """Inputs that reach no function, each with the unfilled parameter that it nearly names."""
    if any("inputs" in each.names for each in takers):
        return {}
    unfilled = {name for each in takers for name in each.names} - {*given, "history", "run_id"}
    return {
        name: meant
        for name in given
        if not any(each.takes(name) for each in takers)
        for meant in sorted(unfilled)
        if _is_typo(name.lower(), meant.lower())
    }


def _is_typo(written: str, meant: str) -> bool:
    return sorted(written) == sorted(meant) or SequenceMatcher(None, written, meant).ratio() >= 0.8


def is_async(function: Any) -> bool:
    while isinstance(function, partial):
        function = function.func
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(
        type(function).__call__
    )
