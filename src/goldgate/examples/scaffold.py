"""Copying an example, or a CI workflow, into the user's project."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from goldgate._util.imports import git_origin
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.examples.find_agents import FoundAgent, find_agents

_HERE = Path(__file__).parent
_MOST_LISTED = 10
_REPLAY_HINT = "# replay: true  # Record model calls in the baseline. `goldgate blame` needs them."
SOURCE_PLACEHOLDER = "./path/to/goldgate"
_SIGNS_OF_EXTRAS = {
    "anthropic": r"\banthropic:\w",
    "aws": r"\bbedrock:\w|\b(knowledge_base|agentcore_\w+):",
    "local": r"\b(judge|model|escalate|embeddings): *[\"']?local\b",
    "mcp": r"\bmcp:",
    "openai": r"\bopenai(-responses)?:\w",
    "xlsx": r"\.xlsx\b",
}
_REPLAY_IS_ON = re.compile(r"""(?m)^["']?replay["']? *:(?!\s*(?i:false|no|off|null)\b)""")
_FOR_REPLAY = re.compile(
    r"  # A weekly run.*\n.*\n.*cron.*\n| +LIVE: .*\n.*\n +OFFLINE: .*\n| \$\{LIVE:.*--offline\}"
)


def example_files(name: str, folder: Path) -> dict[Path, bytes]:
    examples = {suite.parent.name: suite.parent for suite in _HERE.glob("*/goldgate.yaml")}
    if name not in examples:
        raise InputError(Fault(f"there is no example '{name}'", did_you_mean(name, examples)))
    inside = (path.relative_to(examples[name]) for path in sorted(examples[name].rglob("*")))
    return {
        folder / path: source.read_bytes()
        for path in inside
        if (source := examples[name] / path).is_file()
        and not any(part.startswith((".", "__pycache__")) for part in path.parts)
    }


def agent_files(agents: Sequence[FoundAgent], folder: Path) -> dict[Path, bytes]:
    """A suite for the first of the agents that were found in the project."""
    first, *others = (
        each.target if re.fullmatch(r"[\w./]+:\w+", each.target) else json.dumps(each.target)
        for each in agents
    )
    lines = [f"target: {first}", "cases: golden.yaml", _REPLAY_HINT]
    lines += [f"# Also found: {target}" for target in others[:_MOST_LISTED]]
    return {
        folder / "goldgate.yaml": "".join(f"{line}\n" for line in lines).encode(),
        folder / "golden.yaml": (_HERE / "first-cases.yaml").read_bytes(),
    }


def github_workflow(suite: Path, unwritten: bytes | None = None) -> dict[Path, bytes]:
    """GitHub reads workflows only at the top of a repository. `unwritten` is a new suite's text."""
    # Read from the text, since loading a suite needs its variables and imports its target.
    content = unwritten or (suite.read_bytes() if suite.is_file() else b"")
    settings = re.sub(r"(?m)(^|\s)#.*", "", content.decode("utf-8-sig", "replace"))
    folder = suite.parent.resolve()
    top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    text = (_HERE / "github-workflow.yml").read_text(encoding="utf-8")
    if not _REPLAY_IS_ON.search(settings):
        text = _FOR_REPLAY.sub("", text)
    source = git_origin() or SOURCE_PLACEHOLDER
    place = folder.relative_to(top).as_posix()
    extras = _extras(settings, suite.parent)
    for mark, value in (("FOLDER", place), ("SOURCE", source), ("EXTRAS", extras)):
        text = text.replace(f'"@{mark}@"', json.dumps(value))
    workflows = Path(os.path.relpath(top), ".github", "workflows")
    return {
        workflows / "goldgate.yml": text.encode(),
        workflows / "goldgate-comment.yml": (_HERE / "github-comment-workflow.yml").read_bytes(),
    }


def _extras(text: str, folder: Path) -> str:
    extras = [extra for extra, sign in _SIGNS_OF_EXTRAS.items() if re.search(sign, text)]
    # Frameworks report tokens and no cost.
    return ",".join([*extras, "prices"] if find_agents(folder) else extras)


def write_new(files: dict[Path, bytes]) -> None:
    """Write all of the files, or none if any is there already."""
    hint = "Nothing was written. Give another folder, as in `goldgate init evals`."
    if taken := [path for path in files if os.path.lexists(path)]:
        raise InputError(*(Fault("this file exists already", hint, path) for path in taken))
    for path, content in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            problem = f"this file cannot be written: {error.strerror}"
            raise InputError(Fault(problem, "Give another folder.", path)) from None
