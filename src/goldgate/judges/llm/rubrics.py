"""Rubrics: Markdown files that tell a model how to grade, with a version in their front matter."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.core.judge import CONVERSATION_CHECKS
from goldgate.files import read_text
from goldgate.files.yaml_text import parse_yaml
from goldgate.judges.protocol import (
    CORRECTNESS,
    FAITHFULNESS,
    PAIRWISE,
    PRECISION,
    RECALL,
    RELEVANCY,
    RUBRIC,
)

LONGEST_RUBRIC = 50_000

_BUILT_IN = Path(__file__).with_name("built_in")
# The first of each is the default.
_CHOICES = {
    CORRECTNESS: ("correctness", "lenient", "strict"),
    FAITHFULNESS: ("faithfulness",),
    **{check: (check,) for check in (RECALL, PRECISION, RELEVANCY)},
    RUBRIC: ("criterion", "conversation"),
    PAIRWISE: ("pairwise",),
}
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_FRONT_KEYS = ("version", "contexts", "conversation", "name", "title", "description")
_CHECK_NAME = re.compile(r"[^\W\d][\w-]*")


@dataclass(frozen=True, slots=True)
class Rubric:
    text: str
    version: str = "1"
    contexts: bool = False
    """Whether the judge is to see the run's contexts and tool results."""
    conversation: bool = False
    """Whether it grades every turn and tool call, in place of the answer."""


def load_rubrics(chosen: Any, folder: Path) -> dict[str, Rubric]:
    """A rubric for each check: the chosen file or built-in name, else the default."""
    if not isinstance(chosen, Mapping | None):
        hint = "Write rubrics: {answer_correctness: strict, tone: tone.md}."
        raise InputError(Fault("`rubrics` is not a mapping from checks to rubrics", hint))
    named = (
        {check: choices[0] for check, choices in _CHOICES.items()}
        | {check: check for check in CONVERSATION_CHECKS}
        | dict(chosen or {})
    )
    rubrics = {check: _read(_file_of(check, name, folder)) for check, name in named.items()}
    for check in _CHOICES.keys() - {RUBRIC}:
        if rubrics[check].conversation:
            hint = "Give the rubric a name of its own under `rubrics`, and list that as a check."
            raise InputError(Fault(f"{check} grades an answer, and not a conversation", hint))
    return rubrics


def _file_of(check: Any, name: Any, folder: Path) -> Path:
    if check not in _CHOICES:
        _validate_name(str(check))
    choices = _CHOICES.get(check, (*_CHOICES[CORRECTNESS], *CONVERSATION_CHECKS))
    if name in choices:
        return _BUILT_IN / f"{name}.md"
    if isinstance(name, str | Path) and (Path(name).suffix or (folder / name).exists()):
        return folder / name
    hint = f"{did_you_mean(str(name), choices)} Or name a Markdown file."
    raise InputError(Fault(f"there is no built-in rubric '{name}' for {check}", hint))


def _validate_name(check: str) -> None:
    """A slip in a built-in check's name would leave that check with its default rubric."""
    if close := difflib.get_close_matches(check.lower(), _CHOICES, n=1, cutoff=0.85):
        raise InputError(Fault(f"there is no judged check '{check}'", did_you_mean(check, close)))
    if not _CHECK_NAME.fullmatch(check):
        hint = "Use letters, digits, - and _, starting with a letter."
        raise InputError(Fault(f"'{check}' cannot be the name of a check", hint))


def _read(path: Path) -> Rubric:
    text = read_text(path).replace("\r\n", "\n").strip()
    if len(text) > LONGEST_RUBRIC:
        problem = f"the rubric is over {LONGEST_RUBRIC:,} characters"
        raise InputError(Fault(problem, "Shorten it: it is sent with every answer.", path))
    front = _FRONT_MATTER.match(text)
    settings = _settings(front[1], path) if front else {}
    body = text[front.end() :].strip() if front else text
    if not body:
        raise InputError(Fault("the rubric is empty", "Say when an answer passes.", path))
    return Rubric(
        body,
        str(settings.get("version", 1)),
        settings.get("contexts", False),
        settings.get("conversation", False),
    )


def _settings(front: str, path: Path) -> dict[str, Any]:
    hint = "Between the --- lines, write `version: 2` or `contexts: true`."
    unreadable = InputError(Fault("the rubric's front matter cannot be read", hint, path))
    try:
        settings = parse_yaml(front) or {}
    except Exception:
        raise unreadable from None
    if not isinstance(settings, dict) or not all(
        isinstance(settings.get(key, False), bool) for key in ("contexts", "conversation")
    ):
        raise unreadable
    for key in settings:
        if key not in _FRONT_KEYS:
            problem = f"the front matter has no key '{key}'"
            raise InputError(Fault(problem, did_you_mean(str(key), _FRONT_KEYS), path))
    return settings
