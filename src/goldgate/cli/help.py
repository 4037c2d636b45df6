"""`--help`, with the commands grouped by task."""

from typing import Any, ClassVar

from typer.core import TyperGroup


class ByTask(TyperGroup):
    """A command that no task names, such as a new one, is listed last."""

    tasks: ClassVar[dict[str, tuple[str, ...]]] = {}

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rest = {name: each for name, each in self.commands.items() if not each.hidden}
        width = max(map(len, rest), default=0)
        for title, names in {**self.tasks, "Other commands": tuple(rest)}.items():
            rows = [
                (name.ljust(width), rest.pop(name).get_short_help_str(limit=200))
                for name in names
                if name in rest
            ]
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


class Commands(ByTask):
    tasks: ClassVar = {
        "Set up": ("init", "cases", "review", "baseline"),
        "Check a change": ("run", "score", "compare"),
        "Understand and settle a failure": ("show", "view", "blame", "history", "accept"),
        "Improve the agent": ("sweep", "redteam"),
        "Test the suite and its judge": ("mutate", "label", "calibrate"),
        "Utilities": ("mcp", "clean"),
    }


class CasesCommands(ByTask):
    tasks: ClassVar = {
        "Make cases": ("draft", "add", "synth", "convert"),
        "Look after them": ("check", "hold", "card"),
    }
