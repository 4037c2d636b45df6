"""A labels file as items, or every fault in it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError
from goldgate.core.run import Run
from goldgate.golden.loading import MAX_FAULTS
from goldgate.golden.names import map_columns
from goldgate.golden.rows import Row
from goldgate.golden.sources import CaseFile, CaseLocation
from goldgate.judges.protocol import FAITHFULNESS
from goldgate.studies.calibration import cells
from goldgate.studies.calibration.columns import CASE_FIELDS, label_columns, read_rows

_Value = TypeVar("_Value")


@dataclass(slots=True, kw_only=True)
class LabelledItem:
    """A labelled answer, as the case and the run that a suite would have had."""

    id: str
    case: Case
    run: Run
    label: str | None
    check: str | None = None
    rival: str | None = None
    human_score: float | None = None
    rationale: str | None = None
    probe_group: str | None = None
    answer_model: str | None = None
    recorded: tuple[Any, ...] = ()
    """`judge_label` as written, then `judge_label_swapped` if the file has it."""
    recorded_score: float | None = None
    recorded_reason: str | None = None


@dataclass(slots=True)
class Labels:
    path: Path
    items: list[LabelledItem] = field(default_factory=list)
    """Those that still lack a label too."""
    are_pairs: bool = False
    warnings: list[str] = field(default_factory=list)

    @property
    def has_verdicts(self) -> bool:
        return any(not cells.is_blank(each) for item in self.items for each in item.recorded)


def read_labels(path: Path) -> Labels:
    file, faults, rows = CaseFile(path), [], []
    try:
        for place, written in read_rows(file, path):
            if isinstance(written, Mapping):
                rows.append(_ItemRow(written, place))
            else:
                faults.append(place.fault("this is not an item", "Write a mapping with an answer."))
    except InputError as error:
        faults += error.faults
    are_pairs = any(row.value("rival") is not None for row in rows)
    labels = Labels(path, are_pairs=are_pairs, warnings=file.warnings)
    for row in rows:
        try:
            labels.items.append(row.item(are_pairs))
        except InputError as error:
            faults += error.faults
        if len(faults) >= MAX_FAULTS:
            break
    if faults:
        raise InputError(*faults)
    return labels


class _ItemRow:
    def __init__(self, written: Mapping[str, Any], place: CaseLocation) -> None:
        self._written, self._place = written, place
        self._keys, problems = label_columns(tuple(written))
        self._faults: list[Fault] = [place.fault(*problem) for problem in problems]

    def value(self, name: str) -> Any:
        value = self._written[self._keys[name]] if name in self._keys else None
        return None if cells.is_blank(value) else value

    def item(self, is_pair: bool) -> LabelledItem:
        case, text = self._case(), self._text
        if "answer" not in self._keys and self.value("judge_label") is None and not self._faults:
            self._faults.append(self._place.fault("the item has no answer", "Add `answer`."))
        contexts = self._read("context", cells.read_contexts)
        # An empty cell is an empty context, but not in a row that is there for another check.
        if contexts is None and "context" in self._keys and text("check") in (None, FAITHFULNESS):
            contexts = []
        verdicts = [name for name in ("judge_label", "judge_label_swapped") if name in self._keys]
        item = LabelledItem(
            id=text("id") or self._position(),
            case=case,
            run=Run(answer=text("answer") or "", contexts=contexts),
            label=self._read("human_label", cells.read_choice if is_pair else cells.read_grade),
            check=text("check"),
            rival=(text("rival") or "") if is_pair else None,
            human_score=self._read("human_score", cells.read_number),
            rationale=text("rationale"),
            probe_group=text("probe_group"),
            answer_model=text("answer_model"),
            recorded=tuple(map(self.value, verdicts)),
            recorded_score=self._read("judge_score", cells.read_share),
            recorded_reason=text("judge_reason"),
        )
        if self._faults:
            raise InputError(*self._faults)
        return item

    def _position(self) -> str:
        file, position = self._place
        return self._place.describe() if file.is_table or file.by_line else f"item {position + 1}"

    def _case(self) -> Case:
        """Read by the golden set's own rules, so that a cell means here what it means there."""
        keys = {name: self._keys[name] for name in CASE_FIELDS if name in self._keys}
        written = {
            "rubric" if name == "rubric" else key: self._written[key] for name, key in keys.items()
        }
        plan = map_columns(tuple(written))
        try:
            return Row(written, plan, self._place, self._place.file.is_table).case()
        except InputError as error:
            self._faults += error.faults
            return Case()

    def _text(self, name: str) -> str | None:
        return self._read(name, cells.read_words)

    def _read(self, name: str, reader: Callable[[Any], _Value]) -> _Value | None:
        value = self.value(name)
        try:
            return None if value is None else reader(value)
        except ValueError as error:
            self._faults.append(self._place.fault(str(error), keys=(self._keys[name],)))
            return None
