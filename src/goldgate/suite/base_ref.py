"""`run --base`: the baseline at a git ref, which the change under test cannot have rewritten."""

import contextlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

from goldgate._util.phrasing import one_line
from goldgate._util.serialization import to_data
from goldgate.core.case import Case, is_draft
from goldgate.core.errors import InputError
from goldgate.core.verdict import Acceptance, Base, Loosening
from goldgate.files.git_tree import GitTree
from goldgate.gate.baseline import Baseline, StoredRun, current_record, inputs_fingerprint
from goldgate.gate.baseline_acceptances import (
    StoredAcceptance,
    acceptances_folder,
    read_acceptances,
)
from goldgate.gate.baseline_file import read_baseline, runs_folder
from goldgate.gate.baseline_runs import RunFolder
from goldgate.gate.loosening import loosened_expectations, loosened_gate, missing_items
from goldgate.suite.baseline_rescore import RescoredBaseline, rescore_baseline
from goldgate.suite.suite import Suite, load_suite

LONGEST_CHANGE = 300
BASELINE_SUFFIX = ".baseline.json"


class BaseRef:
    """A suite and its baseline as they are at a ref. None of that commit's code is run."""

    def __init__(self, suite: Suite, ref: str) -> None:
        assert suite.path, "--base is a flag of suites that are read from a file"
        assert suite.baseline_path
        self._suite, self._own_path = suite, suite.baseline_path
        self.tree = GitTree(ref, suite.folder)
        self.warnings: list[str] = []
        self._suite_then = self._load_suite(self.tree.copy_path(suite.path))
        # The change may point `gate.baseline` elsewhere, so the base's own setting comes first.
        named = self._suite_then and self._suite_then.baseline_path
        self._path = named or self.tree.copy_path(self._own_path)
        self.stored = self._read_baseline(self._path) or self._follow_move()
        merged = self.tree.names(acceptances_folder(self._path))
        self._acceptances = read_acceptances(self._own_path, skipped=merged)

    async def baseline(self, cases: Collection[Case]) -> RescoredBaseline:
        """Under today's checks, with what this change accepted in place of the base's records."""
        suite, ref = self._suite, self.tree.ref
        if self.stored is None:
            rescored = await rescore_baseline(suite, suite.baseline(), cases)
            used = "the change's own is used" if rescored.baseline else "none is used"
            self.warnings.append(f"{ref} has no baseline for this suite, so {used}")
        else:
            others = [case for case in cases if case.id not in self._acceptances]
            rescored = await rescore_baseline(suite, self.stored, others)
            await self._apply_acceptances(rescored, cases)
        accepted = [Acceptance(key, each.reason) for key, each in sorted(self._acceptances.items())]
        rescored.base = Base(ref, accepted, self._loosened())
        rescored.warnings += self.warnings
        return rescored

    def _load_suite(self, path: Path) -> Suite | None:
        try:
            with self.tree.locate_errors():
                self.tree.fetch(path)
                return load_suite(path) if path.exists() else None
        except InputError as error:
            self._warn_unread("suite file", error)
            return None

    def _follow_move(self) -> Baseline | None:
        """A suite that the change moved or renamed is known by the cases in its old baseline."""
        cases, found = self._suite.golden_set().cases, []
        for path in self.tree.removed_files(BASELINE_SUFFIX, f"/{self._own_path.name}"):
            with contextlib.suppress(InputError):
                if (stored := self._read_baseline(path)) and (shared := _shared(stored, cases)):
                    found.append((shared, path, stored))
        if not found:
            return None
        _, self._path, stored = max(found, key=lambda each: each[0])
        self.warnings.append(f"the suite has moved, so {self.tree.shown(self._path)} is used")
        stem = self._path.name.removesuffix(BASELINE_SUFFIX)
        assert self._suite.path
        for name in (f"{stem}.yaml", f"{stem}.yml", self._suite.path.name):
            self._suite_then = self._suite_then or self._load_suite(self._path.with_name(name))
        return stored

    def _read_baseline(self, path: Path) -> Baseline | None:
        tree, folder = self.tree, RunFolder(runs_folder(path), self.tree.fetch)

        def read_runs(case_id: str, digest: str) -> list[StoredRun]:
            with tree.locate_errors():
                return folder.read(case_id, digest)

        with tree.locate_errors():
            tree.fetch(path)
            if not path.exists():
                return None
            stored = read_baseline(path)
        return self._suite.upgraded(replace(stored, read_runs=read_runs, ref=tree.ref))

    async def _apply_acceptances(self, rescored: RescoredBaseline, cases: Collection[Case]) -> None:
        baseline, by_id = rescored.baseline, {case.id: case for case in cases}
        assert baseline
        has_own = self._acceptances and self._own_path.exists()
        own = read_baseline(self._own_path) if has_own else Baseline({})
        for key, acceptance in self._acceptances.items():
            if key not in by_id:
                baseline.cases.pop(key, None)
            elif acceptance.record:
                found = await rescore_baseline(
                    self._suite, _accepted(acceptance, own), [by_id[key]]
                )
                rescored.add(key, found)
            else:  # The case was put back, so its removal excuses nothing.
                rescored.add(key, await rescore_baseline(self._suite, self.stored, [by_id[key]]))

    def _loosened(self) -> list[Loosening]:
        then, redactor = self._suite_then, self._suite.redactor
        if then is None:
            return []
        cases = {case.id: case for case in self._suite.golden_set().cases}
        changes: dict[str, list[str]] = {
            text: [] for text in _loosened_settings(then, self._suite, len(cases))
        }
        for before in filterfalse(is_draft, self._cases_then(then)):
            after = cases.get(before.id)
            found = loosened_expectations(before, after) if after else [("case removed", "")]
            is_hidden = before.held_out or (after and after.held_out)
            for what, values in found:
                text = what if is_hidden or not values else f"{what}: {values}"
                changes.setdefault(text, []).append(before.id)
        return [
            Loosening(one_line(redactor.text(then.secrets.mask(text)), LONGEST_CHANGE), ids)
            for text, ids in changes.items()
        ]

    def _cases_then(self, then: Suite) -> list[Case]:
        try:
            with self.tree.locate_errors():
                for source in then.settings.cases:
                    self.tree.fetch_matching(then.folder, source.path)
                return list(then.golden_set(allow_unchecked=True).cases)
        except InputError as error:
            self._warn_unread("golden set", error)
            return []

    def _warn_unread(self, noun: str, error: InputError) -> None:
        self.warnings.append(
            f"the {noun} at {self.tree.ref} cannot be read, so what this change loosened in it is"
            f" not listed ({one_line(self._suite.redactor.text(str(error)))})"
        )


def _shared(baseline: Baseline, cases: Iterable[Case]) -> int:
    return sum(
        bool(current_record(baseline, case)) or record.inputs == inputs_fingerprint(case)
        for case in cases
        if (record := baseline.cases.get(case.id))
    )


def _accepted(acceptance: StoredAcceptance, own: Baseline) -> Baseline:
    """The record as it was accepted, unless the change has since measured a better one."""
    assert acceptance.record
    key, record = acceptance.case, acceptance.record.record()
    latest = own.cases.get(key)
    if latest and latest.passes * record.attempts > record.passes * latest.attempts:
        return replace(own, cases={key: latest})
    if not latest or latest.runs != record.runs:
        record.runs = ""
    return Baseline({key: record}, acceptance.checks, acceptance.judge, own.read_runs)


def _loosened_settings(then: Suite, now: Suite, cases: int) -> Iterator[str]:
    before, after = then.settings, now.settings
    yield from loosened_gate(before.gate, after.gate, cases * after.repeats)
    checks = [[to_data(check) for check in each.checks] for each in (before, after)]
    if lost := missing_items(*checks):
        yield f"checks removed: {lost}"
    if lost := missing_items(before.metrics, after.metrics):
        yield f"metrics removed: {lost}"
    if after.repeats < before.repeats:
        yield f"repeats changed: {before.repeats} to {after.repeats}"
    for key in ("judge", "decline_phrases", "retrieval_tool"):
        if getattr(before, key) != getattr(after, key):
            yield f"{key} changed"
