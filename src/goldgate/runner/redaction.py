"""Scrubbing runs, and what a judge wrote about them, before they are stored or shown."""

import copy
import dataclasses
import inspect
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from goldgate._util.json_values import leaves
from goldgate._util.secrets import EnvironmentSecrets, Secrets, map_text, mask_credentials
from goldgate._util.serialization import to_data
from goldgate.core.case import Case
from goldgate.core.run import Run
from goldgate.recordings.results_file import Line, encode_line

REDACTED = "[redacted]"

# Names and settings, which must stay as they are for a stored case to be recognised.
_CASE_SETTINGS = ("id", "group", "trajectory_match_mode", "args_match")
# Where the keys and the numbers are the user's too.
_FREE_FORM = ("args", "result", "state", "metadata")
_LABELS = ("status", "kind")


class Redactor:
    """Applies the suite's `redact` function, and masks secrets.

    The function takes a Run, which it changes or returns; or it takes and returns a piece of text.
    """

    def __init__(
        self,
        function: Callable[[Any], Any] | None,
        secrets: Secrets | EnvironmentSecrets,
        *,
        masks_credentials: bool = False,
    ) -> None:
        self._known = secrets
        self._masks_credentials = masks_credentials
        on_text = function is not None and _takes_text(function)
        self._on_text = function if on_text else None
        self._on_run = None if on_text else function
        self._always_scrubs = function is not None or masks_credentials
        self._searched_for: Secrets | None = None
        self._clean: dict[str, Case] = {}
        # Loose text reaches a function of runs inside a run that it is known to accept.
        self._carrier = Run(query="", tool_calls=[], contexts=[], citations=[], model_calls=[])

    def __bool__(self) -> bool:
        return self._always_scrubs or bool(self._secrets)

    @property
    def takes_runs(self) -> bool:
        return self._on_run is not None

    @property
    def _secrets(self) -> Secrets:
        return self._known if isinstance(self._known, Secrets) else self._known.current()

    def refresh(self) -> None:
        """Read the environment again, in which the user's code may have replaced a value."""
        if isinstance(self._known, EnvironmentSecrets):
            self._known.refresh()

    def may_change(self, line: Line | bytes) -> bool:
        """Nearly every process has credentials, and scrubbing costs far more than this search."""
        secrets = self._secrets
        if self._always_scrubs or not secrets:
            return self._always_scrubs
        return secrets.occur_in(line if isinstance(line, bytes) else encode_line(line))

    def run(self, run: Run) -> Run:
        """Raises whatever the function raises."""
        masked = Run(**self._fields(to_data(dataclasses.replace(run, turns=()))))
        scrubbed = self._whole_run(masked)
        self._carrier = masked
        scrubbed.turns = tuple(self._turn(turn, masked.state) for turn in run.turns)
        scrubbed.error = run.error and self.text(run.error)
        return scrubbed

    def text(self, text: str) -> str:
        """Scrub text that may quote a run, such as a reason. If that fails, none of it is kept."""
        if not text.strip():
            return text
        try:
            text = self._each_text(text)
            if self._on_run:
                text = self._whole_run(dataclasses.replace(self._carrier, answer=text)).answer or ""
        except Exception:
            return REDACTED
        return text if text.strip() else REDACTED

    def case(self, case: Case) -> Case:
        """The case to store, which holds the same query as its runs."""
        secrets = self._secrets
        if not self._always_scrubs:
            # Each case is asked about twice: for the journal, and for the reports.
            if not secrets or (self._searched_for is secrets and self._clean.get(case.id) is case):
                return case
            if not self.may_change(Line(case=case)):
                if self._searched_for is not secrets:
                    self._searched_for, self._clean = secrets, {}
                self._clean[case.id] = case
                return case
        data = to_data(case)
        scrubbed = map_text(data, self.text)
        parts = zip(
            [data, *data.get("turns", ())], [scrubbed, *scrubbed.get("turns", ())], strict=True
        )
        for before, after in parts:
            after.update({key: before[key] for key in _CASE_SETTINGS if key in before})
        return Case(**scrubbed)

    def _turn(self, turn: Run, final_state: Any) -> Run:
        """A fixture gives only the whole conversation a state, which the function may rely on."""
        if turn.state is not None:
            return self.run(turn)
        return dataclasses.replace(
            self.run(dataclasses.replace(turn, state=final_state)), state=None
        )

    def _fields(self, data: Any) -> Any:
        if isinstance(data, list):
            return [self._fields(item) for item in data]
        if not isinstance(data, dict):
            return self._each_text(data) if isinstance(data, str) else data
        return {
            key: value
            if key in _LABELS
            else (self._free if key in _FREE_FORM else self._fields)(value)
            for key, value in data.items()
        }

    def _free(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {self._each_text(key): self._free(value) for key, value in data.items()}
        if isinstance(data, list):
            return [self._free(item) for item in data]
        if data is None or isinstance(data, bool):
            return data
        scrubbed = self._each_text(str(data))
        return data if scrubbed == str(data) else scrubbed

    def _each_text(self, text: str) -> str:
        text = self._secrets.mask(text)
        if self._masks_credentials:
            text = mask_credentials(text, REDACTED)
        scrubbed = self._on_text(text) if self._on_text else text
        if not isinstance(scrubbed, str):
            raise TypeError(f"it returned {type(scrubbed).__name__}, not text")
        return scrubbed

    def _whole_run(self, run: Run) -> Run:
        if not self._on_run:
            return run
        run = copy.deepcopy(run)
        returned = self._on_run(run)
        if returned is None:
            return run
        if not isinstance(returned, Run):
            raise TypeError(f"it returned {type(returned).__name__}, not a Run")
        return copy.copy(returned)


def without_credentials(data: Any) -> Any:
    """For files that are committed, where keys are masked even if the suite redacts nothing."""
    return map_text(data, lambda text: mask_credentials(text, REDACTED))


def _takes_text(function: Callable[[Any], Any]) -> bool:
    """Told by the parameter's name or type where they say, else by trying."""
    first = next(iter(inspect.signature(function).parameters.values()), None)
    if first and (first.name == "run" or first.annotation in (Run, "Run")):
        return False
    if first and (first.name == "text" or first.annotation in (str, "str")):
        return True
    try:
        return isinstance(function("text"), str)
    except Exception:
        return False


SHORTEST_MASKED = 3

_WORD = re.compile(r"(\w+)(…|\.\.\.)?")


class QuoteScrubber:
    """Scrubs text, then masks the words that redaction took out of the run.

    A judge may quote a cut-off piece that no pattern matches, or a field that was cleared whole.
    """

    def __init__(self, redactor: Redactor, run: Run) -> None:
        self._redactor, self._run = redactor, run

    def __call__(self, text: str) -> str:
        removed = self._removed
        text = self._redactor.text(text)
        return _WORD.sub(self._masked, text) if removed else text

    @cached_property
    def _removed(self) -> set[str]:
        if not self._redactor.may_change(Line(run=self._run)):
            return set()
        kept = _words(to_data(self._redactor.run(self._run)))
        words = set(_words(to_data(self._run))).difference(kept)
        return {word for word in words if len(word) >= SHORTEST_MASKED or word.isdigit()}

    def _masked(self, match: re.Match[str]) -> str:
        word, is_cut = match[1].casefold(), bool(match[2])
        if word in self._removed or (is_cut and any(w.startswith(word) for w in self._removed)):
            return REDACTED
        return match[0]


def _words(data: Any) -> Iterator[str]:
    for leaf in leaves(data):
        yield from re.findall(r"\w+", str(leaf).casefold())
