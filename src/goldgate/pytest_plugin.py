"""The pytest plugin. Every pytest run loads it, so it imports nothing until a suite is named."""

from __future__ import annotations

import os
from collections.abc import Generator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, Literal

import pytest

_IS_SUPPORTED = hasattr(getattr(pytest, "Config", None), "ArgsSource")
"""True from pytest 7.2. An older one must still run the tests that are not Goldgate's."""


def pytest_addoption(parser: pytest.Parser) -> None:
    kind: Literal["paths", "args"] = "paths" if _IS_SUPPORTED else "args"
    parser.addini("goldgate_suites", "Goldgate suite files whose cases are tests", type=kind)
    parser.getgroup("goldgate").addoption(
        "--goldgate-release", action="store_true", help="Include Goldgate's held-out cases."
    )
    parser.getgroup("goldgate").addoption(
        "--goldgate-baseline",
        action="store_true",
        help="Gate Goldgate's cases as `goldgate run` does: by the baseline, with reruns.",
    )


def pytest_configure(config: pytest.Config) -> None:
    """A listed suite must not be passed over for a typo, or for where it lies."""
    config.addinivalue_line("markers", "goldgate: a case of a Goldgate suite")
    if not _IS_SUPPORTED:
        named = (Path(each.partition("::")[0]) for each in config.args)
        if config.getini("goldgate_suites") or any(map(_is_suite, named)):
            raise pytest.UsageError("Goldgate's suites need pytest 7.2 or later. Upgrade pytest.")
        return
    here = config.invocation_params.dir
    is_whole_project = config.args_source is not config.ArgsSource.ARGS and here == config.rootpath
    for suite in _listed(config):
        if not suite.is_file():
            raise pytest.UsageError(f"goldgate_suites: {suite} is not a file. Name a suite file.")
        searched = (_plain(here / each) for each in config.args)
        ways = [suite.relative_to(each) for each in searched if suite.is_relative_to(each)]
        if not ways and is_whole_project:
            config.args.append(str(suite))
        elif ways and all(_is_barred(way, config) for way in ways):
            raise pytest.UsageError(
                f"goldgate_suites: {suite} is in a folder that pytest does not enter. "
                "Move it, or change norecursedirs."
            )


def _listed(config: pytest.Config) -> list[Path]:
    return [_plain(suite) for suite in config.getini("goldgate_suites")]


def _plain(path: Path) -> Path:
    """As pytest spells it: without `..`, but with links left as they are."""
    return Path(os.path.normpath(path))


def _is_barred(way: Path, config: pytest.Config) -> bool:
    patterns = config.getini("norecursedirs")
    return any(fnmatch(folder, pattern) for folder in way.parent.parts for pattern in patterns)


def _is_suite(path: Path) -> bool:
    return path.suffix in (".yaml", ".yml") and "goldgate" in path.name


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """A suite may spend money, so one that merely lies in the tree is left alone."""
    is_named = _is_suite(file_path) and parent.session.isinitpath(file_path)
    if not is_named and file_path not in _listed(parent.config):
        return None
    from goldgate.testing.collection import SuiteFile

    return SuiteFile.from_parent(parent, path=file_path)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    """Only a test's report reaches the terminal from an xdist worker."""
    outcome = yield
    if summary := getattr(item, "goldgate_summary", None):
        outcome.get_result().goldgate_summary = summary


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Under `--goldgate-baseline`: the gate's verdict and warnings, which belong to no one test."""
    reports = (report for each in terminalreporter.stats.values() for report in each)
    for summary in sorted({getattr(report, "goldgate_summary", "") for report in reports} - {""}):
        terminalreporter.section("goldgate")
        terminalreporter.write(summary)


if not _IS_SUPPORTED:
    del pytest_collect_file  # pytest 6 refuses a plugin whose hook takes `file_path`.
