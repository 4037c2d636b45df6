"""The queue of cases whose runs changed: each is accepted with a reason, or marked as a bug."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from goldgate._util.phrasing import format_list
from goldgate.core.diff import CaseDiff
from goldgate.core.errors import GoldgateError
from goldgate.core.results import Results
from goldgate.core.verdict import Verdict
from goldgate.files import protect_cell, read_table, write_atomically
from goldgate.files.locks import locked
from goldgate.files.table_edits import edit_table, new_table
from goldgate.gate.baseline_acceptances import acceptances_folder, acceptances_since
from goldgate.gate.baseline_file import runs_folder
from goldgate.recordings.results_file import read_header
from goldgate.report.blame import blame_section
from goldgate.report.diff import group_title
from goldgate.report.html.diff_details import diff_section
from goldgate.report.html.renderer import Json, blocks_json
from goldgate.report.prose import minute, query_of, sentence
from goldgate.report.replay import changes_table
from goldgate.report.sections import Block, Paragraph, Section, Tone, Widget
from goldgate.review.case_check import problems_of
from goldgate.review.queue import (
    ConflictError,
    Decision,
    Loaded,
    Saved,
    content_of,
    gone,
    line,
    unknown_action,
)
from goldgate.runner.redaction import without_credentials
from goldgate.suite import Suite, load_suite
from goldgate.suite.accept import LONGEST_REASON, accept_cases, results_files
from goldgate.suite.stored_verdict import load_verdict

_BUG_COLUMNS = ("case", "change", "note", "query", "date", "results")


@dataclass(frozen=True, slots=True)
class ChangedCase:
    id: str
    group: str
    change: str
    status: tuple[str, Tone]
    diff: CaseDiff | None = None


@dataclass(slots=True)
class LatestRun:
    path: Path
    created: str
    verdict: Verdict
    results: Results
    changed: dict[str, ChangedCase]


def bugs_path(suite: Suite) -> Path:
    assert suite.path, "a suite under review was read from a file"
    return suite.path.with_suffix(".bugs.csv")


class ChangeQueue:
    def __init__(self, suite: Suite) -> None:
        assert suite.path, "a suite under review was read from a file"
        assert suite.baseline_path, "and so has a place for its baseline"
        self._suite, self._suite_path, self._baseline = suite, suite.path, suite.baseline_path
        self._bugs_path = bugs_path(suite)
        self._latest = Loaded(lambda: results_files(suite)[:1], self._load)
        self._bugs = Loaded(lambda: [self._bugs_path], self._read_bugs)
        self._accepted = Loaded(
            lambda: [acceptances_folder(self._baseline), *results_files(suite)[:1]],
            self._read_accepted,
        )

    def _load(self) -> LatestRun | None:
        """Of the results that `accept` would take its runs from."""
        path = next(iter(results_files(self._suite)), None)
        if path is None or (header := read_header(path)).purpose == "baseline":
            return None
        verdict, results, _ = load_verdict(path)
        changed = {each.id: each for each in _changed_cases(verdict, results)}
        return LatestRun(path, header.created, verdict, results, changed)

    def _read_bugs(self) -> dict[tuple[str, str], str]:
        table = read_table(self._bugs_path, _BUG_COLUMNS) if content_of(self._bugs_path) else ()
        return {
            (row.get("case", ""), row.get("change", "")): row.get("note", "") for _, row in table
        }

    def _read_accepted(self) -> dict[str, str]:
        if (latest := self._latest.get()) is None:
            return {}
        since = acceptances_since(self._baseline, datetime.fromisoformat(latest.created))
        return {key: each.reason for key, each in since.items()}

    def listing(self) -> Json:
        if not self._baseline.exists():
            return {
                "lines": [],
                "empty": "There is no baseline to compare with. `goldgate baseline` records one.",
            }
        if (latest := self._latest.get()) is None:
            return {
                "lines": [],
                "empty": "There has been no run since the baseline. `goldgate run` makes one.",
            }
        empty = "No case differs from the baseline in the latest run."
        if latest.verdict.decision != "pass":
            empty = " ".join(
                [
                    "No case needs a decision, but the latest run did not pass.",
                    *map(sentence, latest.verdict.reasons[:1]),
                ]
            )
        return {
            "lines": self._lines(latest, latest.changed.values()),
            "empty": empty,
            "footnote": f"From the run of {minute(latest.created)} UTC.",
        }

    def _lines(self, latest: LatestRun, cases: Iterable[ChangedCase]) -> list[Json]:
        accepted, bugs, lines = self._accepted.get(), self._bugs.get(), []
        for each in cases:
            status = each.status
            if each.id in accepted:
                status = "accepted", "good"
            elif _bug_key(each) in bugs:
                status = "bug", "broken"
            case = latest.results.cases.get(each.id)
            text = query_of(case) if case else ""
            lines.append(line(each.id, text, status, waits=status == each.status, group=each.group))
        return lines

    def _find(self, key: str) -> tuple[LatestRun, ChangedCase, Json]:
        latest = self._latest.get()
        if latest is None or key not in latest.changed:
            raise gone()
        return latest, latest.changed[key], self._lines(latest, [latest.changed[key]])[0]

    def item(self, key: str) -> Json:
        latest, changed, shown = self._find(key)
        case = latest.results.cases.get(key)
        result = next((each for each in latest.verdict.summary.cases if each.id == key), None)
        problems = problems_of(result.scores, "fail") if result else []
        why = Widget({"is": "problems", "problems": problems}) if problems else None
        blocks: list[Block | None] = [
            Section("Why it fails now", [why]),
            diff_section(changed.diff, ("Before", "Now"))
            if changed.diff
            else Paragraph(sentence(f"this case {changed.change}")),
            self._cause(latest.verdict, changed),
        ]
        return {
            "version": f"{latest.path.name} {shown['status']}",
            "line": shown,
            "asked": case and query_of(case),
            "blocks": blocks_json(blocks),
            "note": self._accepted.get().get(key) or self._bugs.get().get(_bug_key(changed)),
            "longest_note": LONGEST_REASON,
        }

    def _cause(self, verdict: Verdict, changed: ChangedCase) -> Block | None:
        if blame := verdict.blame:
            causes = [each for each in blame.causes if changed.id in each.cases]
            others = [each for each in blame.unexplained if changed.id in each.cases]
            if causes or others:
                return blame_section(replace(blame, causes=causes, unexplained=others))
        reached = [each for each in verdict.changes if changed.id in each.cases]
        can_blame = self._suite.replay_mode and changed.status[1] == "bad"
        hint = Paragraph("To learn which edit broke it, run:", "muted", code="goldgate blame")
        return Section("What was edited", [changes_table(reached), hint if can_blame else None])

    def decide(self, decision: Decision) -> Saved:
        latest, changed, shown = self._find(decision.id)
        if decision.version != f"{latest.path.name} {shown['status']}":
            raise ConflictError(
                "There has been a new run, or a decision in another tab, since you opened this."
                " Look at it again, then decide."
            )
        if decision.action not in ("accept", "bug") or shown["status"] == "accepted":
            raise unknown_action(decision)
        cases = [changed]
        if decision.whole_group:
            alike = [each for each in latest.changed.values() if each.group == changed.group]
            pairs = zip(alike, self._lines(latest, alike), strict=True)
            cases = [each for each, its in pairs if its["waits"] or each is changed]
        names = format_list([each.id for each in cases])
        if decision.action == "accept":
            before, warnings = self._accept(cases, decision.note)
            message = " ".join([f"Accepted {names} into the baseline.", *map(sentence, warnings)])
        else:
            before = self._mark_bugs(latest, cases, decision.note)
            message = f"Marked {names} as a bug in {self._bugs_path.name}."
        return Saved(message, self._lines(latest, cases), before)

    def _accept(
        self, cases: list[ChangedCase], reason: str
    ) -> tuple[dict[Path, bytes | None], list[str]]:
        if not 0 < len(" ".join(reason.split())) <= LONGEST_REASON:
            raise GoldgateError(
                f"Say why the change is intended, in at most {LONGEST_REASON} characters."
            )
        with locked(self._baseline):
            before = self._baseline_files()
            # Read afresh, since `accept` refuses runs whose checks have changed since.
            done = accept_cases(load_suite(self._suite_path), [each.id for each in cases], reason)
            after = self._baseline_files()
        changed = [path for path in {*before, *after} if before.get(path) != after.get(path)]
        return {path: before.get(path) for path in changed}, done.warnings

    def _baseline_files(self) -> dict[Path, bytes]:
        paths = [self._baseline, *runs_folder(self._baseline).rglob("*.json")]
        return {path: path.read_bytes() for path in paths if path.is_file()}

    def _mark_bugs(
        self, latest: LatestRun, cases: list[ChangedCase], note: str
    ) -> dict[Path, bytes | None]:
        path, note = self._bugs_path, self._suite.redactor.text(note.strip())
        rows = []
        for each in cases:
            case = latest.results.cases.get(each.id)
            texts = without_credentials([note, query_of(case) if case else ""])
            cells = [each.id, each.change, *texts]
            cells += [datetime.now(UTC).date().isoformat(), latest.path.name]
            rows.append(dict(zip(_BUG_COLUMNS, map(protect_cell, cells), strict=True)))
        with locked(path):
            if before := content_of(path):
                content = edit_table(read_table(path, _BUG_COLUMNS), {}, rows)
            else:
                content = new_table(path, [_BUG_COLUMNS, *([*row.values()] for row in rows)])
            write_atomically(path, content)
        return {path: before}


def _bug_key(changed: ChangedCase) -> tuple[str, str]:
    """A bug stays marked in later runs, for as long as the case differs in the same way."""
    return changed.id.strip(), changed.change.strip()


def _changed_cases(verdict: Verdict, results: Results) -> Iterator[ChangedCase]:
    """Those that fail come first."""
    fails: tuple[str, Tone] = ("fails now", "bad")
    compared = {diff.id for group in verdict.differences for diff in group.cases}
    for group in (each for each in verdict.differences if each.failing):
        title = group_title(group)
        yield from (ChangedCase(d.id, title, group.change, fails, d) for d in group.cases)
    for key in (*verdict.regressed, *verdict.suspects):
        if key not in compared and not (key in results.cases and results.cases[key].held_out):
            change = "fails, and the baseline keeps no run to compare it with"
            yield ChangedCase(key, "Failing, with no old run to compare", change, fails)
    for group in (each for each in verdict.differences if not each.failing):
        title = f"Still passing: {group_title(group)}"
        for diff in group.cases:
            yield ChangedCase(diff.id, title, group.change, ("changed", "warn"), diff)
    for key in verdict.removed:
        change = "was removed from the golden set"
        yield ChangedCase(key, "Removed from the golden set", change, ("removed", "warn"))
