"""Searching with a user's regular expression, which may backtrack without end.

`re` has no time limit, and cannot be interrupted outside the main thread. So a search that could be
slow is made in a subprocess, which ends itself at the limit.
"""

import atexit
import json
import os
import re
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from goldgate.core.errors import GoldgateError

SEARCH_SECONDS = 1

_MOST_STEPS_IN_PROCESS = 10**7
_REPEATED_GROUP = re.compile(r"\)\s*[*+{#]")
_CHOICE = re.compile(r"[*+?|]|\{\d*,|\\\d")
# Windows has no timer of processor time, so there the limit is on wall time.
_SUBPROCESS_CODE = """
import faulthandler, json, re, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
for line in sys.stdin:
    seconds, pattern, flags, replacement, text = json.loads(line)
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    else:
        faulthandler.dump_traceback_later(seconds, exit=True)
    found = re.compile(pattern, flags)
    result = bool(found.search(text)) if replacement is None else found.sub(replacement, text)
    faulthandler.cancel_dump_traceback_later()
    print(json.dumps(result), flush=True)
"""

_lock = threading.Lock()
_subprocesses: dict[int, "subprocess.Popen[str]"] = {}
"""By our own process id, so that a fork starts another."""


class PatternTimeoutError(GoldgateError):
    """Whether the pattern matches is unknown."""


def search_pattern(pattern: str, text: str, *, ignore_case: bool = False) -> bool:
    """Raises re.error for a pattern that is not in Python's dialect."""
    compiled = re.compile(pattern, re.IGNORECASE if ignore_case else 0)
    if len(text) <= _longest_quick_text(pattern):
        return compiled.search(text) is not None
    return bool(_in_subprocess(compiled, None, text))


def replace_pattern(pattern: str, replacement: str, text: str) -> str:
    compiled = re.compile(pattern)
    if len(text) <= _longest_quick_text(pattern):
        return compiled.sub(replacement, text)
    return str(_in_subprocess(compiled, replacement, text))


@lru_cache(maxsize=4096)
def _longest_quick_text(pattern: str) -> float:
    """With no repeated group, each choice multiplies the steps by at most the text's length."""
    if _REPEATED_GROUP.search(pattern):
        return -1
    return float(_MOST_STEPS_IN_PROCESS ** (1 / (1 + len(_CHOICE.findall(pattern))))) - 2


@lru_cache(maxsize=256)  # Each request of a conversation repeats the texts of the one before.
def _in_subprocess(compiled: re.Pattern[str], replacement: str | None, text: str) -> object:
    request = json.dumps([SEARCH_SECONDS, compiled.pattern, compiled.flags, replacement, text])
    with _lock:
        process, reply = _subprocess(), ""
        assert process.stdin
        assert process.stdout
        try:
            print(request, file=process.stdin, flush=True)
            reply = process.stdout.readline()
        finally:
            if not reply:
                _end_subprocess()
    if not reply:
        raise PatternTimeoutError(
            f"the pattern '{compiled.pattern}' took more than {SEARCH_SECONDS} s of processor time."
            " Rewrite any repeat that can match the same text in several ways."
        )
    return json.loads(reply)


def _subprocess() -> "subprocess.Popen[str]":
    if os.getpid() not in _subprocesses:
        atexit.register(_end_subprocess)
        _subprocesses[os.getpid()] = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _SUBPROCESS_CODE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="ascii",
        )
    return _subprocesses[os.getpid()]


def _end_subprocess() -> None:
    if process := _subprocesses.pop(os.getpid(), None):
        with suppress(OSError), process:
            process.kill()


def with_timed_patterns(validator: Any) -> Any:
    """A JSON Schema validator class whose keywords search in this way."""
    from jsonschema import ValidationError
    from jsonschema.validators import extend

    def pattern(_: Any, wanted: str, value: Any, __: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not search_pattern(wanted, value):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    def pattern_properties(self: Any, schemas: Any, value: Any, _: Any) -> Iterator[Any]:
        for wanted, schema in schemas.items() if isinstance(value, dict) else ():
            for key in (key for key in value if search_pattern(wanted, key)):
                yield from self.descend(value[key], schema, path=key, schema_path=wanted)

    def for_other_keys(keyword: str) -> Any:
        def validate(self: Any, allowed: Any, value: Any, schema: Any) -> Any:
            if isinstance(value, dict) and (patterns := schema.get("patternProperties")):
                matched = [key for key in value if any(search_pattern(p, key) for p in patterns)]
                named = dict.fromkeys(matched, True) | schema.get("properties", {})
                schema = {**schema, "properties": named}
                del schema["patternProperties"]
            return validator.VALIDATORS[keyword](self, allowed, value, schema)

        return validate

    keywords = {"pattern": pattern, "patternProperties": pattern_properties}
    for keyword in validator.VALIDATORS.keys() & {"additionalProperties", "unevaluatedProperties"}:
        keywords[keyword] = for_other_keys(keyword)
    return extend(validator, keywords)  # type: ignore[no-untyped-call]
