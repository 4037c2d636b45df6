"""The parts of the manual that are generated from the code. `make reference` writes them.

A page calls one of these in a comment, and Cog puts what it prints below that comment.
"""

import ast
import importlib
import inspect
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from enum import EnumType
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from goldgate.cases.field_names import ALIASES
from goldgate.checks.weighted import LITERAL_CHECKS, weighted
from goldgate.cli.app import app
from goldgate.core.case import Case, Expectations

FLAG = re.compile(r"--[a-z][a-z-]*")
SHARED_BY = 4
"""A flag that so many commands describe alike is described once."""


def commands(**pages: str) -> None:
    """A keyword, such as `cases_add`, links that command to the page that explains it."""
    every = dict(_commands(typer.main.get_command(app), "goldgate"))
    uses = Counter(_parameter(each) for command in every.values() for each in command.params)
    shared = [row for row, count in uses.items() if count >= SHARED_BY]
    print("\n## Shared arguments and flags")
    _definitions(shared)
    for name, command in every.items():
        rows = [_parameter(each) for each in command.params if not each.hidden]
        page = pages.pop("_".join(name.split()[1:]), None)
        more = f" [More]({page})." if page else ""
        print(f"## `{name}`\n\n{_markdown(inspect.cleandoc(command.help))}{more}")
        _definitions(row for row in rows if row not in shared)
        if common := [f"`{row[0].split('`')[1].split()[0]}`" for row in rows if row in shared]:
            print(f"Shared: {', '.join(common)}.\n")
    assert not pages, f"there is no such command: {pages}"


def _commands(command: Any, name: str) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for word, inner in sorted(getattr(command, "commands", {}).items()):
        yield from _commands(inner, f"{name} {word}")


def _parameter(parameter: Any) -> tuple[str, str]:
    meaning = _markdown(parameter.help)
    if parameter.param_type_name == "argument":
        name = f"`{parameter.metavar or parameter.name.upper()}`"
    elif parameter.is_flag:
        name = ", ".join(f"`{flag}`" for flag in parameter.opts + parameter.secondary_opts)
    else:
        value = parameter.metavar or _placeholder(parameter.type_descriptor.annotation)
        name = ", ".join(f"`{flag} {value}`" for flag in parameter.opts)
    if parameter.default is not None and not isinstance(parameter.default, bool):
        meaning += f" Default: `{getattr(parameter.default, 'value', parameter.default)}`."
    if parameter.multiple and "repeated" not in meaning:
        meaning += " Repeatable."
    return name, meaning


def _placeholder(annotation: Any) -> str:
    if isinstance(annotation, EnumType):
        return "|".join(choice.value for choice in annotation)
    return {int: "N", float: "NUMBER", Path: "F"}.get(annotation, "TEXT")


def keys(settings: str, **pages: str) -> None:
    """The keys of `module:Model`. A keyword links that key to the page that explains it."""
    module, _, name = settings.partition(":")
    model: type[BaseModel] = getattr(importlib.import_module(module), name)
    assert pages.keys() <= model.model_fields.keys(), f"{name} lacks a key that is linked"
    rows = []
    for key, field in model.model_fields.items():
        assert field.description, f"{name}.{key} needs a description"
        label = f"[`{key}`]({pages[key]})" if key in pages else f"`{key}`"
        rows.append((label, _markdown(field.description) + _default(field)))
    _definitions(rows)


def _default(field: FieldInfo) -> str:
    if isinstance(field.default, str):
        return f" Default: `{field.default}`."
    if isinstance(field.default, int | float):
        return f" Default: `{json.dumps(field.default)}`."
    return ""


def case_fields() -> None:
    meanings = _attribute_docstrings(Case) | _attribute_docstrings(Expectations)
    other_names = defaultdict(list)
    for alias, name in ALIASES.items():
        other_names[name].append(f"`{alias}`")
    order = list(meanings)
    rows = []
    for field in sorted(fields(Case), key=lambda field: order.index(field.name)):
        also = other_names[field.name]
        read_as = f" Also read from {_listed(also, 'or')}." if also else ""
        rows.append((f"`{field.name}`", meanings[field.name] + read_as))
    _definitions(rows)


def _attribute_docstrings(owner: type) -> dict[str, str]:
    (definition,) = ast.parse(inspect.getsource(owner)).body
    return {
        ast.unparse(field.target): " ".join(ast.literal_eval(text.value).split())
        for field, text in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def text_checks() -> None:
    rows = []
    for check in (*LITERAL_CHECKS, weighted):
        every = inspect.signature(check).parameters.values()
        names = [
            each.name if each.default is each.empty else f"{each.name}={json.dumps(each.default)}"
            for each in every
            if each.kind is each.KEYWORD_ONLY
        ]
        rows.append((f"`{check.__name__}({', '.join(names)})`", _summary(check)))
    _definitions(rows)


def exports(name: str) -> None:
    module = importlib.import_module(name)
    _definitions(
        (_signature(module, each), _summary(getattr(module, each))) for each in module.__all__
    )


def _signature(module: ModuleType, name: str) -> str:
    function = getattr(module, name)
    if not inspect.isfunction(function) or inspect.iscoroutinefunction(function):
        return f"`{name}`"
    every = inspect.signature(function).parameters.values()
    named = [each.name for each in every if each.kind is not each.VAR_KEYWORD]
    for each in every:
        if each.kind is each.VAR_KEYWORD:
            (keywords,) = get_args(each.annotation)  # of Unpack[a TypedDict]
            named += keywords.__annotations__
    return f"`{name}({', '.join(named)})`"


def exported_names(**pages: str) -> None:
    """Each keyword is a subpackage, with the page that explains it."""
    rows = []
    for name, page in pages.items():
        names = importlib.import_module(f"goldgate.{name}").__all__
        rows.append((f"[`goldgate.{name}`]({page})", ", ".join(f"`{each}`" for each in names)))
    _definitions(rows)


def _summary(described: Any) -> str:
    text = described.__doc__ or ""
    # A dataclass that has no docstring is given its signature as one.
    is_written = text and not text.startswith(f"{described.__name__}(")
    assert is_written, f"{described.__name__} needs a docstring"
    return " ".join(text.partition("\n\n")[0].split())


def stored_formats(*formats: tuple[str, str, str]) -> None:
    """Each is given as its file, its module, and what its constants' names start with."""
    print("\n| File | `format` | `version` |\n|---|---|---|")
    for file, module_name, prefix in formats:
        names = vars(importlib.import_module(f"goldgate.{module_name}"))
        version = names.get(f"{prefix}VERSION") or names["VERSION"]
        print(f"| {file} | `{names[f'{prefix}FORMAT']}` | {version} |")
    print()


def _definitions(rows: Iterable[tuple[str, str]]) -> None:
    print("", *(f"- {name}: {meaning}" for name, meaning in rows), "", sep="\n")


def _listed(items: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else items[0]


def _markdown(help_text: str) -> str:
    """Help is plain text, in which a flag stands bare."""
    pieces = help_text.split("`")
    pieces[::2] = [FLAG.sub(r"`\g<0>`", piece) for piece in pieces[::2]]
    return "`".join(pieces)
