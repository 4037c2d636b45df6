"""`goldgate init`."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from goldgate.cli.output import JsonFlag, command

FILES_NAMED = 3


class CiSystem(StrEnum):
    GITHUB = "github"


def _written(paths: list[Path], folder: Path) -> list[str]:
    """A folder with many files takes one line."""
    inside: dict[Path, list[Path]] = {}
    for path in paths:
        top = folder / path.relative_to(folder).parts[0] if path.is_relative_to(folder) else path
        inside.setdefault(top, []).append(path)
    lines: list[str] = []
    for top, files in inside.items():
        many = len(files) > FILES_NAMED
        lines += [f"{top}/ ({len(files)} files)"] if many else map(str, files)
    return [f"Wrote {line}" for line in lines]


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write.")] = Path(),
    example: Annotated[str | None, typer.Option(metavar="NAME", help="A fuller example.")] = None,
    ci: Annotated[CiSystem | None, typer.Option(help="Also write a CI workflow.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a suite for the folder's agent, or an example that runs at once with no key."""
    with command(as_json) as output:
        from goldgate.examples.find_agents import find_agents, python_files
        from goldgate.examples.scaffold import (
            SOURCE_PLACEHOLDER,
            agent_files,
            example_files,
            github_workflow,
            write_new,
        )

        suite = folder / "goldgate.yaml"
        only_the_workflow = ci and not example and suite.exists()
        agents = [] if example or only_the_workflow else find_agents(folder)
        is_missed = not (agents or example or only_the_workflow) and any(python_files(folder))
        if agents:
            files = agent_files(agents, folder)
        else:
            files = {} if only_the_workflow else example_files(example or "starter", folder)
        if ci:
            files |= github_workflow(suite, files.get(suite))
        write_new(files)
        written = [str(path) for path in files]
        next_step = (
            "goldgate run" if folder == Path() else f"goldgate run {shlex.quote(str(suite))}"
        )
        lines = _written(list(files), folder)
        if ci:
            is_unset = any(SOURCE_PLACEHOLDER.encode() in text for text in files.values())
            source = "set GOLDGATE_SOURCE, " if is_unset else ""
            lines.append(
                f"In the workflow, {source}give your agent its keys and check that its dependencies"
                " are installed. Commit it with the suite, the cases and the baseline."
            )
        lines.append(f"Next: {next_step}")
        found = {"target": agents[0].target, "framework": agents[0].framework} if agents else {}
        if found:
            lines.insert(0, f"Found {found['target']} ({found['framework']})")
        elif is_missed:
            hint = "To test your own, name it as `target` in goldgate.yaml."
            lines.insert(0, f"Found no agent, so this is an example. {hint}")
        output.say({"written": written, "next": next_step, **found}, "\n".join(lines))
