"""The command lines of a shell block: read, held against the real commands, and run."""

import os
import re
import shlex
import subprocess
import sysconfig
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from pathlib import Path

import typer

from goldgate.cli.app import app
from goldgate.core.verdict import EXIT_CODES

LANGUAGES = ("sh", "bash", "shell", "console")
# Any other program might install something, or reach beyond the scratch folder.
HARMLESS = {"goldgate", "cat", "cd", "cp", "echo", "git", "head", "mkdir", "printf", "sed"}

_VERDICT = re.compile(rf" *({'|'.join(EXIT_CODES).upper()})\b")


@dataclass
class Line:
    text: str
    shown: list[str] = field(default_factory=list)
    """What the page says that it prints."""

    @property
    def commands(self):
        """The words of each command, less variables and redirections."""
        lexer = shlex.shlex(self.text, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        commands = [[]]
        for word in lexer:
            if word in ("&&", "||", "|", ";", "&"):
                commands.append([])
            elif commands[-1] or not re.match(r"[A-Z_]+=", word):
                commands[-1].append(word)
        kept = (takewhile(lambda word: word not in (">", ">>", "<"), each) for each in commands)
        return [words for words in map(list, kept) if words]

    @property
    def goldgate_arguments(self):
        return [words[1:] for words in self.commands if words[0].split("/")[-1] == "goldgate"]

    @property
    def exit_code(self):
        """That of the verdict shown, else what a comment such as `# exits 1` says, else 0."""
        if verdict := next(filter(None, map(_VERDICT.match, self.shown)), None):
            return EXIT_CODES[verdict[1].lower()]
        said = re.search(r"#.*\bexits? (\d)", self.text)
        return int(said[1]) if said else 0


def is_verdict(block):
    return block.language == "text" and bool(_VERDICT.match(block.text))


def lines_of(block):
    rows = block.text.replace("\\\n", " ").splitlines()
    if block.language not in LANGUAGES and not block.text.startswith("$ "):
        return []
    if not any(row.startswith("$ ") for row in rows):
        return [line for line in map(Line, rows) if line.commands]
    lines = []
    for row in rows:
        if row.startswith("$ "):
            lines.append(Line(row[2:]))
        elif lines:
            lines[-1].shown.append(row)
    return lines


@cache
def _root():
    return typer.main.get_command(app)


def _command(arguments):
    command, rest = _root(), list(arguments)
    while hasattr(command, "commands") and rest and not rest[0].startswith("-"):
        name = rest.pop(0)
        assert name in command.commands, f"there is no command '{name}'"
        command = command.commands[name]
    return command, rest


def parse(arguments):
    """Put a whole command line through the real parser, and run nothing."""
    command, rest = _command(arguments)
    try:
        command.make_context("goldgate", rest)
    except typer.Exit:
        pass  # --help and --version
    except typer.TyperException as error:
        raise AssertionError(error.format_message()) from None


def check_mention(arguments):
    """Prose may leave out arguments and values, so only the names are checked."""
    command, rest = _command(arguments)
    known = {
        "--help",
        *(flag for each in command.params for flag in each.opts + each.secondary_opts),
    }
    for word in takewhile(lambda word: word != "--", rest):
        assert not word.startswith("-") or word.split("=")[0] in known, f"there is no flag {word}"


def run(line, folder):
    """Run a line, hold it to what the page shows, and give the folder that it ends in."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-c", f"{line.text}\nstatus=$?; echo; pwd; exit $status"],
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    printed, _, ended_in = done.stdout.rstrip("\n").rpartition("\n")
    assert done.returncode == line.exit_code, f"it exited {done.returncode}:\n{printed}"
    left = " ".join(printed.split())
    for piece in (piece for row in line.shown for piece in re.split(r"\.\.\.|…", row)):
        wanted = " ".join(piece.split())
        assert wanted in left, f"it did not print '{wanted}' there:\n{printed}"
        left = left[left.index(wanted) + len(wanted) :]
    return Path(ended_in)
