"""A suite file as pytest's collector, and each of its cases as a test."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from goldgate.core.case import Case
from goldgate.core.errors import GoldgateError
from goldgate.core.fingerprint import fingerprint
from goldgate.gate import Baseline
from goldgate.report.escape import for_terminal
from goldgate.suite import Selection, load_suite
from goldgate.testing.case_runner import CaseRunner
from goldgate.testing.gated_run import GatedRun, failure_lines, gated_run
from goldgate.testing.shared_limits import SharedLimits


class SuiteFile(pytest.File):
    stepper: CaseRunner | None = None
    gated: GatedRun | None = None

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
            if not self.config.getoption("goldgate_baseline"):
                self.stepper = CaseRunner(self._suite, self._cases, self._sharing)
            elif self.gated is None:
                self.gated = gated_run(self._suite, self._chosen(), self._shared_folder())
        except GoldgateError as error:
            raise pytest.fail.Exception(_printable(error), pytrace=False) from None

    def teardown(self) -> None:
        stepper, self.stepper = self.stepper, None
        if stepper:
            stepper.close()

    def baseline_notes(self, case: Case) -> list[str]:
        """Explains a failure that `goldgate run` might have let through."""
        record = self._baseline.cases.get(case.id) if self._baseline else None
        if record is None or record.passes == record.attempts:
            return []
        return [
            f"it passed {record.passes} of {record.attempts} runs in the baseline; with "
            "--goldgate-baseline, only a regression fails"
        ]

    @cached_property
    def _baseline(self) -> Baseline | None:
        try:
            return self._suite.baseline()
        except GoldgateError:  # It plays no part in these tests.
            return None

    def _chosen(self) -> Selection:
        """The cases that `-k` and the like have left."""
        tests = (item for item in self.session.items if isinstance(item, CaseTest))
        ids = [test.case.id for test in tests if test.path == self.path]
        release = self.config.getoption("goldgate_release")
        return Selection(only=ids if len(ids) < len(self._cases) else (), release=release)

    def _shared_folder(self) -> Path | None:
        """xdist gives each local worker a folder inside one that belongs to the session."""
        own = self.config.option.basetemp
        if not own or not hasattr(self.config, "workerinput"):
            return None
        return Path(own).parent / f"goldgate-{fingerprint(str(self.path))}"


class CaseTest(pytest.Item):
    def __init__(self, *, case: Case, **node: Any) -> None:
        super().__init__(**node)
        self.case = case
        self.add_marker("goldgate")
        self.extra_keyword_matches.update([case.group, *case.tags])

    def runtest(self) -> None:
        assert isinstance(self.parent, SuiteFile)
        if self.parent.gated is not None:
            self.goldgate_summary = self.parent.gated.summary
            kind, message = self.parent.gated.endings.get(self.case.id, ("pass", ""))
            if kind == "xfail":
                pytest.xfail(message)
            if kind == "fail":
                pytest.fail(message, pytrace=False)
            return
        assert self.parent.stepper
        tried = self.parent.stepper.run(self.case)
        if tried.result.status == "pass":
            return
        failure = failure_lines(tried.result, tried.run, self.parent.baseline_notes(self.case))
        if tried.result.status == "fail" and not tried.blocks:
            pytest.xfail(f"known failure: {failure[0]}")
        pytest.fail("\n".join(failure), pytrace=False)

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, self.name


def _test_name(case_id: str) -> str:
    """pytest splits a test's id at `::`."""
    return for_terminal(case_id).replace("::", ":%3A")


def _printable(error: GoldgateError) -> str:
    return "\n".join(map(for_terminal, str(error).splitlines()))
