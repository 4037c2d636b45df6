"""Choosing the cases to hold out, and replacing those that were used for a fix."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from goldgate.cases.drafts import FROM_GOOD_RUN
from goldgate.cases.lint import duplicates
from goldgate.cases.loader import FROM_RUN, GoldenSet
from goldgate.cases.near_duplicates import NearDuplicateIndex, duplicates_across_split
from goldgate.core.case import Case, is_draft
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.core.fingerprint import fingerprint

_NOTE = "Retired from the held-out cases, when its group held out {held_out} of {size}: {why}"
_READ_NOTE = re.compile(r"Retired from the held-out cases, when its group held out (\d+) of (\d+)")
_IDS_OFFERED = 12


class Retirement(NamedTuple):
    """A group as it was when it lost a held-out case. The case's note is the only record."""

    held_out: int = 0
    size: int = 0


def retirement_changes(
    golden: GoldenSet, ids: Sequence[str], why: str
) -> dict[str, dict[str, Any]]:
    """The fields to set, by case id."""
    held_out = {case.id: case for case in golden.cases if case.held_out}
    if faults := [_not_held_out(golden, each, [*held_out]) for each in ids if each not in held_out]:
        raise InputError(*faults)
    sizes = Counter(case.group for case in golden.cases)
    held = Counter(case.group for case in held_out.values())
    changes = {}
    for case in (held_out[each] for each in ids):
        note = _NOTE.format(held_out=held[case.group], size=sizes[case.group], why=why)
        notes = f"{case.notes} {note}" if case.notes else note
        changes[case.id] = {"held_out": False, "notes": notes}
    return changes


def _not_held_out(golden: GoldenSet, case_id: str, held_out: list[str]) -> Fault:
    hint = did_you_mean(case_id, held_out) or "No case is held out."
    if len(held_out) > _IDS_OFFERED and not hint.endswith("?"):
        hint = "`goldgate cases check --json` shows which are held out."
    if place := golden.places.get(case_id):
        return place.fault(f"'{case_id}' is not held out, so it cannot be retired", hint)
    return Fault(f"there is no case '{case_id}'", hint)


def is_retired(case: Case) -> bool:
    return not case.held_out and bool(_READ_NOTE.search(case.notes or ""))


def retirements(cases: Sequence[Case]) -> dict[str, Retirement]:
    """By group: the most that it held out, and had, at any retirement."""
    found: dict[str, Retirement] = {}
    for case in filter(is_retired, cases):
        for held_out, size in _READ_NOTE.findall(case.notes or ""):
            most = found.get(case.group, Retirement())
            found[case.group] = Retirement(
                max(most.held_out, int(held_out)), max(most.size, int(size))
            )
    return found


def replacements_needed(cases: Sequence[Case]) -> dict[str, int]:
    """By group, for those that hold out fewer cases than before a retirement."""
    held = Counter(case.group for case in cases if case.held_out)
    return {
        group: before.held_out - held[group]
        for group, before in sorted(retirements(cases).items())
        if before.held_out > held[group]
    }


def replacement_shortfalls(cases: Sequence[Case]) -> list[str]:
    return [
        f"group '{group}' needs a replacement for {count} retired held-out case{'s' * (count > 1)}."
        for group, count in replacements_needed(cases).items()
    ]


def replacement_warnings(cases: Sequence[Case]) -> list[str]:
    hint = "Write a new case at the end of the file, then run `goldgate cases hold`."
    return [f"{shortfall} {hint}" for shortfall in replacement_shortfalls(cases)]


ONE_IN = 5

_LARGEST_FAMILY = 8


@dataclass(slots=True)
class _Group:
    name: str
    size: int
    held_out: int
    candidates: list[Case]
    """Those that may be held out, in order of preference."""
    wanted: int
    """How many more to hold out."""
    promised: int
    """Replacements that are owed, and not yet written."""

    @property
    def planned(self) -> int:
        return self.held_out + self.wanted + self.promised

    @property
    def uncovered(self) -> int:
        """Its cases beyond those that the held-out ones stand for."""
        return self.size - ONE_IN * self.planned

    @property
    def turn(self) -> tuple[bool, bool, int, str]:
        """Whole shares come first, then groups with none held out, then the largest remainders."""
        is_covered = self.planned > 0 or self.size < 3
        return self.uncovered < ONE_IN, is_covered, -self.uncovered, self.name


def choose_held_out(golden: GoldenSet) -> list[Case]:
    """The further cases that make about one in five of each group. None is ever given back."""
    members = defaultdict(list)
    for case in golden.cases:
        members[case.group].append(case)
    repeated = {case.id for same in duplicates(golden) for case in same}
    retired = retirements(golden.cases)
    groups = [
        _group(cases, retired.get(name, Retirement()), repeated) for name, cases in members.items()
    ]
    _allocate(groups)
    if not any(group.wanted for group in groups):
        return []
    likeness = NearDuplicateIndex(golden.cases)
    chosen = {case_id for group in groups for case_id in _pick(group, likeness)}
    return [case for case in golden.cases if case.id in chosen]


def split_warnings(golden: GoldenSet) -> list[str]:
    """What weakens the held-out cases as a test of work that was tuned on the others."""
    hint = "Reword one of them, or put both on the same side."
    problem = "held-out '{}' is a near-duplicate of tuned '{}'"
    return replacement_warnings(golden.cases) + [
        str(golden.fault(case, problem.format(case.id, twin.id), hint))
        for case, twin in duplicates_across_split(golden.cases)
    ]


def _group(cases: Sequence[Case], retirement: Retirement, repeated: set[str]) -> _Group:
    """Cases are added at the end, so the later ones are the least likely to have been tuned on."""
    held_out = sum(case.held_out for case in cases)
    ranked = sorted(
        (position < ONE_IN * held_out, fingerprint(case.id), position)
        for position, case in enumerate(cases)
        if position >= retirement.size and _may_be_held_out(case) and case.id not in repeated
    )
    candidates = [cases[position] for *_, position in ranked]
    owed = max(0, retirement.held_out - held_out)
    wanted = min(owed, len(candidates))
    return _Group(cases[0].group, len(cases), held_out, candidates, wanted, owed - wanted)


def _may_be_held_out(case: Case) -> bool:
    """A critical case must guard every change, and a failure that was seen will be tuned on."""
    may_have_failed = FROM_RUN in case.tags and not (case.origin or "").startswith(FROM_GOOD_RUN)
    was_seen = case.known_failure or may_have_failed or is_retired(case)
    return not (case.held_out or case.critical or was_seen or is_draft(case))


def _allocate(groups: list[_Group]) -> None:
    short = round(sum(group.size for group in groups) / ONE_IN)
    short -= sum(group.planned for group in groups)
    queue = sorted((group.turn, index) for index, group in enumerate(groups))
    while queue:
        _, index = heapq.heappop(queue)
        group = groups[index]
        is_due = group.uncovered >= ONE_IN or (short > 0 and group.uncovered > 0)
        if is_due and group.wanted < len(group.candidates):
            group.wanted += 1
            short -= 1
            heapq.heappush(queue, (group.turn, index))


def _pick(group: _Group, likeness: NearDuplicateIndex) -> set[str]:
    """Near-duplicates go together, and are parted only if the group has nothing else to give."""
    chosen: set[str] = set()
    allowed = {case.id for case in group.candidates}
    for case in group.candidates:
        if (room := group.wanted - len(chosen)) and case.id not in chosen:
            chosen |= _family(case, likeness, allowed, min(room, _LARGEST_FAMILY))
    others = [case.id for case in group.candidates if case.id not in chosen]
    return chosen.union(others[: group.wanted - len(chosen)])


def _family(case: Case, likeness: NearDuplicateIndex, allowed: set[str], room: int) -> set[str]:
    """The case, its twins and theirs; or nothing, if they cannot all be held out."""
    family, waiting = {case.id}, [case]
    while waiting:
        for twin in likeness.tuning_duplicates(waiting.pop()):
            if twin.id not in family:
                if twin.id not in allowed or len(family) == room:
                    return set()
                family.add(twin.id)
                waiting.append(twin)
    return family
