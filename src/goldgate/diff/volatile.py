"""Values that change from run to run without meaning anything: generated ids and clock times."""

import re
from itertools import groupby
from typing import Any

from goldgate._util.json_values import json_text
from goldgate.core.fingerprint import fingerprint
from goldgate.core.run import Run

_ID = (
    r"(?<![0-9A-Za-z])(?:[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
    r"|(?=\d{0,63}[a-f])[0-9a-f]{16,64}"
    r"|[a-z]{2,8}_(?=[A-Za-z]{0,63}\d)[0-9A-Za-z]{20,64})(?![0-9A-Za-z])"
)
# A time on the minute was chosen, as for a booking. One with seconds was read from a clock.
_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:(?!00(?!\.\d*[1-9]))\d\d(?:\.\d+)?"
_VOLATILE = re.compile(f"(?P<id>{_ID})|{_TIME}")


class Mask:
    """For one run. Ids are numbered as they appear, so choosing another from a list still shows."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def __call__(self, value: Any) -> Any:
        if isinstance(value, str):
            return _VOLATILE.sub(self._replace, value) if len(value) >= 16 else value
        if isinstance(value, dict):
            return {self(str(key)): self(value[key]) for key in sorted(value, key=str)}
        if isinstance(value, list | tuple):
            return [self(item) for item in value]
        return int(value) if isinstance(value, float) and value.is_integer() else value

    def _replace(self, match: re.Match[str]) -> str:
        if not match["id"]:
            return "<time>"
        return f"<id {self._numbers.setdefault(match[0], len(self._numbers))}>"


def calls_digest(run: Run) -> str | None:
    """Equal for runs that made the same calls, whatever they got back. None if that is unknown."""
    if not run.tool_calls:
        return None if run.tool_calls is None else "none"
    calls = []
    for step, together in groupby(run.tool_calls, key=lambda call: call.step):
        masked = [[c.name, c.status, Mask()(c.args), c.raw_args] for c in together]
        calls += masked if step is None or len(masked) == 1 else sorted(masked, key=json_text)
    return fingerprint(calls, 8)
