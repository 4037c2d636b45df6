"""A suite file as pytest's collector, and each of its cases as a test."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from goldgate.core.case import Case
from goldgate.core.errors import GoldgateError
from goldgate.core.fingerprint import fingerprint
from goldgate.report.escape import for_terminal
from goldgate.report.prose import explanations
from goldgate.report.run import run_as_text
from goldgate.suite import Selection, load_suite
from goldgate.testing.case_runner import CaseRunner, CaseTestResult
from goldgate.testing.shared_limits import SharedLimits


class SuiteFile(pytest.File):
    stepper: CaseRunner | None = None

    def collect(self) -> Iterator[pytest.Item]:
        try:
            self._suite = load_suite(self.path)
            selection = Selection(release=self.config.getoption("goldgate_release"))
            results, warnings = self._suite.select(selection)
        except GoldgateError as error:
            raise self.CollectError(_printable(error)) from None
        for warning in warnings:
            self.warn(pytest.PytestCollectionWarning(for_terminal(warning)))
        self._cases = results.cases.values()
        self._sharing = SharedLimits(self._shared_folder())
        for case in self._cases:
            yield CaseTest.from_parent(self, name=_test_name(case.id), case=case)

    def setup(self) -> None:
        """The target is imported only now, so that listing the tests starts nothing."""
        try:
            self.stepper = CaseRunner(self._suite, self._cases, self._sharing)
        except GoldgateError as error:
            raise pytest.fail.Exception(_printable(error), pytrace=False) from None

    def teardown(self) -> None:
        stepper, self.stepper = self.stepper, None
        if stepper:
            stepper.close()

    def _shared_folder(self) -> Path | None:
        """xdist gives each local worker a folder inside one that belongs to the session."""
        own = self.config.option.basetemp
        if not own or not hasattr(self.config, "workerinput"):
            return None
        return Path(own).parent / f"goldgate-{fingerprint(str(self.path))}"


class CaseTest(pytest.Item):
    def __init__(self, *, case: Case, **node: Any) -> None:
        super().__init__(**node)
        self._case = case
        self.extra_keyword_matches.update([case.group, *case.tags])

    def runtest(self) -> None:
        assert isinstance(self.parent, SuiteFile)
        assert self.parent.stepper
        tried = self.parent.stepper.run(self._case)
        if tried.result.status == "pass":
            return
        failure = _failure(tried)
        if tried.result.status == "fail" and not tried.blocks:
            pytest.xfail(f"known failure: {failure[0]}")
        pytest.fail("\n".join(failure), pytrace=False)

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, self.name


def _failure(tried: CaseTestResult) -> list[str]:
    """The reasons come first, since pytest's summary shows only the first line."""
    result = tried.result
    lines = [for_terminal(line) for line in explanations(result)]
    if result.status == "error":
        lines[0] = f"not measured: {lines[0]}"
    if result.attempts > 1:
        lines.append(f"{result.passes} of {result.attempts} runs passed")
    return [*lines, "", run_as_text(tried.run)] if tried.run else lines


def _test_name(case_id: str) -> str:
    """pytest splits a test's id at `::`."""
    return for_terminal(case_id).replace("::", ":%3A")


def _printable(error: GoldgateError) -> str:
    return "\n".join(map(for_terminal, str(error).splitlines()))
