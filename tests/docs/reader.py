"""Follows a page from top to bottom in an empty folder, checking each block as far as it can.

- A block whose first line names a file, as in `# app.py`, is saved. A table is `golden.csv`.
- `python` is run, in one namespace for the page. If it names a hosted model or imports another
  library it is only compiled, and what it imports from Goldgate is looked up.
- `yaml` is read as cases if it is a list, else as part of a suite; `csv` as cases or labels.
- `json` and `toml` are parsed. Entry points are installed, for the Python blocks that follow.
- In `sh` and `console`, each `goldgate` line is parsed. From the page's `goldgate init` on, lines
  are run too, unless they name a hosted model or a program that is not known to be harmless.
  In a guide they are run from the first line.

A line that is run must print what is shown after it, in order, where `...` stands for anything. A
`text` block that starts with a verdict is the output of the line before it. The exit code must be
that verdict's, else what a comment such as `# exits 1` says, else 0.
"""

import ast
import importlib
import json
import os
import re
import sys
import tomllib
from contextlib import chdir, contextmanager
from importlib.util import find_spec
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import jsonschema
import yaml

from goldgate.studies.calibration.labels import read_labels
from goldgate.suite import Selection, Suite, load_suite
from goldgate.suite.settings import suite_schema
from tests.docs import shell
from tests.docs.manual import GUIDES, blocks
from tests.plugins import forget_plugins, write_package

HOSTED_MODEL = re.compile(r"(?<![\w:-])(openai|anthropic|bedrock):\w")
OTHER_TOOLS_KEYS = {"jobs", "steps", "receivers"}
"""These mark YAML as a GitHub workflow's or a collector's."""


class Reader:
    def __init__(self, folder):
        self.folder = folder
        self.names = {"__name__": "manual"}
        self.has_project = False
        self.not_run = []

    def follow(self, page):
        self.has_project |= page in GUIDES
        every = blocks(page)
        for block, following in zip_longest(every, every[1:]):
            with _blaming(block.place):
                assert block.language, "name the block's language, so that it can be checked"
                if block.file_name:
                    self._write(block)
                self._check(block, following)

    def _write(self, block):
        path = self.folder / block.file_name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(block.text, encoding="utf-8")

    def _check(self, block, following):
        match block.language:
            case "python":
                self._python(block)
            case "yaml" | "csv":
                with TemporaryDirectory() as scratch:
                    path = Path(scratch, f"block.{block.language}")
                    path.write_text(block.text, encoding="utf-8")
                    _check_file(path, block.text)
            case "json":
                json.loads(block.text if block.text.startswith(("{", "[")) else f"{{{block.text}}}")
            case "toml":
                project = tomllib.loads(block.text).get("project", {})
                if groups := project.get("entry-points"):
                    write_package(
                        self.folder, f"plugin{block.place.rpartition(':')[2]}", {}, groups
                    )
            case _:
                lines = shell.lines_of(block)
                if lines and following and shell.is_verdict(following):
                    lines[-1].shown += following.text.splitlines()
                for line in lines:
                    with _blaming(line.text):
                        self._shell(line)

    def _python(self, block):
        tree = ast.parse(block.text, block.place)
        code = compile(tree, block.place, "exec")
        check_imports(tree)
        texts = [str(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant)]
        at_hand = {"goldgate", *sys.stdlib_module_names, *(p.stem for p in self.folder.iterdir())}
        needed = {module.partition(".")[0] for module, _ in imports(tree)}
        if needed <= at_hand and not any(map(HOSTED_MODEL.match, texts)):
            with chdir(self.folder), _importing_from(self.folder):
                exec(code, self.names)

    def _shell(self, line):
        for arguments in line.goldgate_arguments:
            shell.parse(arguments)
            self.has_project |= arguments[:1] == ["init"] and "--ci" not in arguments
        words = [word for command in line.commands for word in command]
        harmless = all(command[0] in shell.HARMLESS for command in line.commands)
        if self.has_project and harmless and not any(map(HOSTED_MODEL.search, words)):
            self.folder = shell.run(line, self.folder)
        elif line.goldgate_arguments:
            self.not_run.append(line.text)


def imports(tree):
    """Each module that is imported, with the name taken from it, if any."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.module, alias.name) for alias in node.names)


def check_imports(tree):
    """What is imported from Goldgate exists, and is public."""
    for module_name, name in imports(tree):
        if module_name.partition(".")[0] == "goldgate":
            module = importlib.import_module(module_name)
            if name in getattr(module, "__all__", ()):
                getattr(module, name)
            elif name:
                inner = hasattr(module, "__path__") and find_spec(f"{module_name}.{name}")
                assert inner, f"{name} is not in the __all__ of {module_name}"


def _check_file(path, text):
    data = yaml.safe_load(text) if path.suffix == ".yaml" else None
    if isinstance(data, dict):
        if not OTHER_TOOLS_KEYS & data.keys():
            _check_suite(path, data)
    elif "human_label" in text:
        read_labels(path)
    else:
        Suite({"cases": path.name}, path.parent).select(Selection(release=True))


def _check_suite(path, data):
    settings = load_suite(path).settings
    jsonschema.validate(data, suite_schema())
    # The reader's own checks are in modules that the page does not give.
    checks = [each for each in data.get("checks", ()) if ":" not in _check_name(each)]
    scored = {"checks": checks, "metrics": settings.metrics, "judge": settings.judge}
    assert Suite(scored, path.parent).scorer


def _check_name(listed):
    return listed if isinstance(listed, str) else next(iter(listed))


@contextmanager
def _importing_from(folder):
    before = list(sys.path)
    sys.path.insert(0, str(folder))
    if has_plugins := any(folder.glob("*.dist-info")):
        forget_plugins()
    try:
        yield
    finally:
        sys.path[:] = before
        if has_plugins:
            forget_plugins()
        for name, module in list(sys.modules.items()):
            if str(vars(module).get("__file__")).startswith(f"{folder}{os.sep}"):
                del sys.modules[name]


@contextmanager
def _blaming(place):
    try:
        yield
    except Exception as error:
        kind = "" if isinstance(error, AssertionError) else f"{type(error).__name__}: "
        raise AssertionError(f"{place}: {kind}{error}") from error
