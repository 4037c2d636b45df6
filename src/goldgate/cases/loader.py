"""A golden set: cases that are each valid, checkable and distinct, or every reason why not."""

import contextlib
import gc
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any

from goldgate._util.tool_names import name_matcher
from goldgate.cases.defaults import apply_defaults, validate_defaults, with_defaults
from goldgate.cases.field_names import map_columns
from goldgate.cases.promptfoo_assertions import UNSUPPORTED
from goldgate.cases.readers import FileReader, query_hint
from goldgate.cases.rows import Row
from goldgate.cases.sources import CaseFile, CaseLocation, CaseSource
from goldgate.core.case import Case, Turn, has_expectations, is_draft
from goldgate.core.errors import Fault, InputError
from goldgate.files.encoding import named_encoding
from goldgate.files.table_options import column_flag, field_paths, table_options

MAX_FAULTS = 1000
IGNORED_TOOL_WARNINGS = 20
"""Beyond so many cases, one warning counts the rest."""

_NO_DEFAULTS: Mapping[str, Any] = MappingProxyType({})
# DeepEval and RAGAS have no ids, and their generators repeat questions.
_GENERATED_KEYS = ("user_input", "expected_output")

_REFERENCE_WORDS = ("answer", "truth", "gold", "ref", "resp", "reply", "output", "label")

FROM_RUN = "from-run"
"""The tag of a case that `cases add` or `cases draft` made."""

UNANSWERED = (
    "the case was made from a run, and still needs its right answer. Add an expectation such as "
    f"expected_facts, or remove the tag '{FROM_RUN}' if the suite's checks are enough."
)


@dataclass(slots=True)
class GoldenSet:
    cases: list[Case] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    places: dict[str, CaseLocation] = field(default_factory=dict)
    """By case id."""
    without_id: set[str] = field(default_factory=set)
    """The cases whose id was derived."""
    from_answers: set[str] = field(default_factory=set)
    """The cases whose reference is a column called `answer`."""

    def drop_own_answers(self, recordings: Iterable[Path]) -> None:
        """Where one file is both the recording and the golden set, no answer grades itself."""
        scored = {path.resolve() for path in recordings} if self.from_answers else set()
        for case in self.cases if scored else ():
            path = self.places[case.id].file.path
            if case.id in self.from_answers and path and path.resolve() in scored:
                case.reference_answer = ()

    def fault(self, case: Case, problem: str, hint: str = "") -> Fault:
        """A fault that names the case's file and its place there."""
        return self.places[case.id].fault(problem, hint)


def load_cases(
    sources: Sequence[CaseSource],
    *,
    folder: Path,
    defaults: Mapping[str, Any] = _NO_DEFAULTS,
    suite_has_checks: bool = False,
) -> GoldenSet:
    collector = _Collector(defaults, suite_has_checks)
    seen = set()
    for source in sources:
        try:
            paths = source.files(folder)
        except InputError as error:
            collector.faults += error.faults
            continue
        for path in paths:
            if (identity := (path.resolve(), source.sheet)) not in seen:
                seen.add(identity)
                reader = FileReader(path, source)
                with named_encoding(source.encoding) as warnings:
                    collector.take(reader, reader.file)
                collector.golden.warnings += warnings.values()
    golden = collector.result()
    if not (options := table_options()).reads_runs:
        options.refuse_unused()
    return golden


def cases_from(
    items: Iterable[Case | Mapping[str, Any]],
    *,
    defaults: Mapping[str, Any] = _NO_DEFAULTS,
    suite_has_checks: bool = False,
) -> GoldenSet:
    """The same rules for cases that were made in Python."""
    collector, file = _Collector(defaults, suite_has_checks), CaseFile(None)

    def entry(item: object, place: CaseLocation) -> Row | Fault | tuple[Case, CaseLocation]:
        if isinstance(item, Case):
            return with_defaults(item, defaults), place
        if isinstance(item, Mapping):
            return Row(item, map_columns(tuple(item)), place, is_cell=False)
        return place.fault(f"a {type(item).__name__} is not a case", "Give a Case or a mapping.")

    collector.take(
        (entry(item, CaseLocation(file, index)) for index, item in enumerate(items)), file
    )
    return collector.result()


def case_from_row(row: Mapping[str, Any]) -> Case:
    """One row of a table of earlier answers. Its faults name the column, not the row."""
    try:
        return Row(
            row, map_columns(tuple(row)), CaseLocation(CaseFile(None), 0), is_cell=True
        ).case()
    except InputError as error:
        columns = ((each, (each.place or "").partition(", ")[2]) for each in error.faults)
        raise InputError(
            *(Fault(each.problem, each.hint, place=column) for each, column in columns)
        ) from None


@contextlib.contextmanager
def _collection_paused() -> Iterator[None]:
    """Cases hold no cycles, and rescanning them as they pile up makes loading worse than linear."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if not gc.get_freeze_count():  # What the host program froze must stay so.
                gc.freeze()
                gc.unfreeze()  # All is now in the oldest generation, and was never scanned.
            gc.enable()


def _unused_paths(case: Case, place: CaseLocation) -> list[str]:
    return list(field_paths({k: v for k, v in case.metadata.items() if k in place.file.unused}))


class _Collector:
    def __init__(self, defaults: Mapping[str, Any], suite_has_checks: bool) -> None:
        self.defaults = validate_defaults(defaults)
        self.suite_has_checks = suite_has_checks or bool(self.defaults.get("checks"))
        self.golden = GoldenSet()
        self.repeats: dict[str, int] = {}
        self.faults: list[Fault] = []
        self.ignoring = 0
        self.also_ignored: Counter[str] = Counter()

    @_collection_paused()
    def take(
        self, entries: Iterable[Row | Fault | tuple[Case, CaseLocation]], file: CaseFile
    ) -> None:
        before = len(self.golden.cases) + len(self.faults)
        for entry in entries:
            if isinstance(entry, Row):
                self._add_row(entry)
            elif isinstance(entry, Fault):
                self.faults.append(entry)
            else:
                self._add(*entry)
            if len(self.faults) >= MAX_FAULTS:
                raise InputError(*self.faults, Fault("reading stopped here", "Fix these first."))
        if len(self.golden.cases) + len(self.faults) == before:
            self.faults.append(Fault("there are no cases", "Add at least one.", file.path))
        self.golden.warnings += file.warnings
        if file.unused:
            what = "columns" if file.is_table else "keys"
            problem = f"unused {what}, kept as metadata: {', '.join(map(str, file.unused)):.500}"
            self.golden.warnings.append(str(Fault(problem, file=file.path)))

    def _add_row(self, row: Row) -> None:
        try:
            case = row.case()
        except InputError as error:
            self.faults += error.faults
            return
        file = row.place.file
        if self.defaults or file.presets:
            apply_defaults(case, file.presets | self.defaults, row.data)
        if "id" not in row.data:
            if case.id in self.golden.places and (
                file.foreign or any(key in row.plan.fields for key in _GENERATED_KEYS)
            ):
                case.id = self._numbered(case.id, row.place)
            self.golden.without_id.add(case.id)
        if row.plan.has_answer:
            self.golden.from_answers.add(case.id)
        self._add(case, row.place)

    def _numbered(self, derived: str, place: CaseLocation) -> str:
        self.repeats[derived] = count = self.repeats.get(derived, 1) + 1
        first = self.golden.places[derived].seen_from(place)
        warning = f"this has the same input as {first}, so its id depends on their order"
        self.golden.warnings.append(str(place.fault(warning)))
        return f"{derived}-{count}"

    def _add(self, case: Case, place: CaseLocation) -> None:
        if not place.file.has_bad_header:  # the misspelt column may hold what seems to be missing
            self._require_substance(case, place)
        if (first := self.golden.places.setdefault(case.id, place)) is not place:
            if case.id != case.derived_id():
                problem, hint = f"the id '{case.id}' is also used at", "Give each case its own."
            else:
                problem, hint = "this duplicates the input at", "Remove one, or give both ids."
            if not place.file.has_bad_header:
                self.faults.append(place.fault(f"{problem} {first.seen_from(place)}", hint))
        for check in case.checks:
            if check.name == UNSUPPORTED:
                problem = f"'{check.params.get('assertion')!s:.200}' cannot be carried over"
                hint = "The case is an error until you replace it with a check."
                self.golden.warnings.append(str(place.fault(problem, hint)))
        if case.ignore_tools or case.turns:
            self._warn_of_ignored_tools(case, place)
        if not place.file.is_table:
            self._warn_of_bars(case, place)
        self.golden.cases.append(case)

    def _warn_of_bars(self, case: Case, place: CaseLocation) -> None:
        parts: list[Case | Turn] = [case, *case.turns]
        for stated in parts:
            for fact in stated.expected_facts + stated.forbidden_facts:
                if isinstance(fact, str) and "|" in fact.strip("| "):
                    problem = f"'{fact:.80}' is one fact, since a bar parts facts only in a table"
                    hint = "Write a list for several facts, or {any_of: [...]} for one of several."
                    self.golden.warnings.append(str(place.fault(problem, hint)))

    def _warn_of_ignored_tools(self, case: Case, place: CaseLocation) -> None:
        parts: list[Case | Turn] = [case, *case.turns]
        for stated in parts:
            patterns = case.ignore_tools if stated.ignore_tools is None else stated.ignore_tools
            names = [call.name for call in stated.expected_tools or ()]
            dropped = list(filter(name_matcher(patterns), names)) if patterns else []
            self.ignoring += bool(dropped)
            if self.ignoring > IGNORED_TOOL_WARNINGS:
                self.also_ignored.update(dropped)
            elif dropped:
                listed = ", ".join(dict.fromkeys(dropped))
                which = "every expected tool" if dropped == names else "an expected tool"
                problem = f"ignore_tools covers {which} ({listed})"
                hint = "The case passes without such a call: narrow ignore_tools."
                self.golden.warnings.append(str(place.fault(problem, hint)))

    def _require_substance(self, case: Case, place: CaseLocation) -> None:
        if not (case.query.strip() or case.inputs or case.turns or case.scenario):
            problem, hint = "the case has no input", "Give it a query or turns."
            if others := _unused_paths(case, place):
                problem, hint = f"{problem}, among: {', '.join(others):.300}", query_hint(others)
            self.faults.append(place.fault(problem, hint))
        elif case.turns and case.query.strip() not in ("", case.turns[0].query.strip()):
            problem = "the case has both a query and turns, and only the turns would be sent"
            self.faults.append(place.fault(problem, "Make the query the first turn."))
        elif not (self.suite_has_checks or has_expectations(case) or is_draft(case)):
            hint = "Add an expectation such as expected_facts, or list checks in the suite."
            if others := _unused_paths(case, place):
                flag = column_flag(others, "reference_answer", _REFERENCE_WORDS)
                hint += f" If one of {', '.join(others):.200} is the right answer, add {flag}."
            is_from_run = FROM_RUN in case.tags
            words = (UNANSWERED, "") if is_from_run else ("the case has nothing to check", hint)
            self.faults.append(place.fault(*words))

    def result(self) -> GoldenSet:
        if self.faults or not self.golden.cases:
            raise InputError(*self.faults or [Fault("there are no cases", "Name a file of them.")])
        if self.also_ignored:
            listed = ", ".join(f"{name} ({count})" for name, count in self.also_ignored.items())
            self.golden.warnings.append(
                f"ignore_tools covers expected tools of more cases: {listed}"
            )
        return self.golden
