"""The code and prompts behind a suite, found by following the names that they mention.

Imports alone would miss a module that is imported late, a prompt, and every other language.
"""

import contextlib
import inspect
import os
import re
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from goldgate.core.case import CheckSpec
from goldgate.runner.journal import file_fingerprint
from goldgate.suite.suite import Suite
from goldgate.targets.protocol import TargetSettings

MOST_FILES = 2000
LARGEST_SEARCHED = 2**20
CODE_SUFFIXES = frozenset(
    f".{ending}"
    for ending in (
        *("py", "ipynb", "js", "mjs", "cjs", "jsx", "ts", "mts", "tsx", "sh", "rb", "php", "pl"),
        *("go", "rs", "java", "jar", "kt", "cs", "lua", "r", "prompt", "prompty", "j2", "jinja"),
    )
)

_SETTINGS = ("target", "fixture", "user", "checks", "redact")
_PROMPT = re.compile("prompt|instruction|template|system", re.IGNORECASE)
_PROMPT_SUFFIXES = (".txt", ".md", ".yaml", ".yml", ".toml")
_WORD = re.compile(r"\w+")
_NOT_OWN = ("site-packages", "dist-packages", "node_modules", "__pycache__")


def source_fingerprints(suite: Suite) -> dict[str, str]:
    """By path from the suite's folder."""
    folder = suite.folder.resolve()
    return {os.path.relpath(path, folder): file_fingerprint(path) for path in source_files(suite)}


def source_files(suite: Suite) -> list[Path]:
    """Leaves out the running script, which is edited in order to resume."""
    folder = suite.folder.resolve()
    named = [getattr(suite.settings, key) for key in _SETTINGS]
    found: dict[Path, None] = {}
    for value in settings_values([*named, suite.check_functions]):
        found |= dict.fromkeys(_named_by(value, folder))
    harness = getattr(suite.settings.target, "harness", None)
    if prompt_file := getattr(harness, "prompt_file", None):
        found[folder / prompt_file] = None
    files, listings = list(found), dict[Path, list[Path]]()
    for path in files:
        if len(files) >= MOST_FILES:
            break
        with contextlib.suppress(OSError), path.open("rb") as file:
            words = set(_WORD.findall(file.read(LARGEST_SEARCHED).decode(errors="replace")))
            mentioned = [*_imported(words)]
            for home in {path.parent, path.parent.parent, folder}:
                if home == path.parent or home.is_relative_to(folder):
                    mentioned += _mentioned(words, home, listings)
            files += [each for each in dict.fromkeys(mentioned) if each not in found]
            found |= dict.fromkeys(mentioned)
    script = _module_file("__main__")
    return [path for path in files[:MOST_FILES] if path != script]


def settings_values(value: Any) -> Iterator[Any]:
    """Every value within settings that is not itself a collection."""
    # A framework's agent may be a model too, and refer to itself.
    is_own = type(value).__module__.startswith("goldgate.") or isinstance(value, TargetSettings)
    if isinstance(value, BaseModel) and is_own:
        value = dict(value)
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from settings_values(item)
    else:
        yield value


def _named_by(value: Any, folder: Path) -> Iterator[Path]:
    value = value.name if isinstance(value, CheckSpec) else value
    if callable(value):
        inner = inspect.unwrap(value.func if isinstance(value, partial) else value)
        yield from filter(None, [_module_file(getattr(inner, "__module__", None) or "")])
    elif isinstance(value, str | Path):
        for word in str(value).split()[:20]:  # as in [sh, -c, "python agent.py"]
            name = word.rpartition(":")[0] or word
            module = folder / name.replace(".", "/").lstrip("/")
            modules = [Path(f"{module}.py"), module / "__init__.py", module / "__main__.py"]
            for path in (folder / name, *modules, _module_file(name) if ":" in word else None):
                if path and is_file(path) and _is_named_source(path, folder):
                    yield Path(os.path.normpath(path))


def is_file(path: Path) -> bool:
    """For text that may be no path at all, such as one that is too long."""
    return os.path.isfile(path)  # noqa: PTH113


def _is_named_source(path: Path, folder: Path) -> bool:
    is_program = os.access(path, os.X_OK) and not path.suffix and path.is_relative_to(folder)
    return is_program or _is_source(path)


def _is_source(path: Path) -> bool:
    """Other data is left out, since a target may write to it."""
    suffix = path.suffix.lower()
    is_prompt = suffix in _PROMPT_SUFFIXES and _PROMPT.search(f"{path.parent.name} {path.stem}")
    return suffix in CODE_SUFFIXES or bool(is_prompt)


def _module_file(name: str) -> Path | None:
    """Of a module that is loaded, and is neither installed nor Python's nor Goldgate's."""
    if (top := name.partition(".")[0]) in sys.stdlib_module_names or top == "goldgate":
        return None
    file = getattr(sys.modules.get(name), "__file__", None)
    if not isinstance(file, str) or any(part in file for part in _NOT_OWN):
        return None
    return Path(os.path.normpath(Path(file).absolute()))


def _imported(words: set[str]) -> Iterator[Path]:
    for path in filter(
        None, map(_module_file, sorted((words & sys.modules.keys()) - {"__main__"}))
    ):
        yield path
        if path.stem == "__init__":
            yield from _mentioned(words, path.parent, {})


def _mentioned(words: set[str], folder: Path, listings: dict[Path, list[Path]]) -> Iterator[Path]:
    if folder not in listings:
        names = [each.name for each in folder.iterdir()] if os.access(folder, os.R_OK) else []
        listings[folder] = [
            folder / name for name in sorted(names) if name[0] != "." and name not in _NOT_OWN
        ]
    for path in listings[folder]:
        if not words.issuperset(_WORD.findall(path.stem)):
            continue
        if not path.is_dir():
            yield from [path] * _is_source(path)
        elif not path.is_symlink():
            yield from _mentioned(words | {"__init__", "index"}, path, listings)
