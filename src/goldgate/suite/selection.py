"""Which of the golden set's cases to run."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from goldgate.cases.drafts import HOW_TO_APPROVE
from goldgate.core.case import Case, is_draft
from goldgate.core.errors import Fault, InputError, did_you_mean

MOST_NAMES_OFFERED = 2000


@dataclass(frozen=True, slots=True)
class Selection:
    """`only` holds ids and `groups` group names; either may be a pattern or a list with commas."""

    only: Sequence[str] = ()
    groups: Sequence[str] = ()
    release: bool = False

    def split(self, cases: Sequence[Case]) -> tuple[dict[str, Case], frozenset[str]]:
        """The chosen cases by id, and the ids of the others."""
        chosen = list(cases)
        if self.only:
            ids = matching_names("--only", self.only, {case.id for case in cases})
            chosen = [case for case in chosen if case.id in ids]
        if self.groups:
            groups = matching_names("--group", self.groups, {case.group for case in cases})
            chosen = [case for case in chosen if case.group in groups]
        if not chosen:
            raise InputError(Fault("no case matches both --only and --group", "Drop one of them."))
        if not (chosen := [case for case in chosen if not is_draft(case)]):
            raise InputError(Fault("every chosen case is a draft", HOW_TO_APPROVE))
        selected = {case.id: case for case in chosen if self.release or not case.held_out}
        if not selected:
            raise InputError(Fault("every chosen case is held out", "Add --release to run them."))
        return selected, frozenset(case.id for case in cases if case.id not in selected)


def matching_names(flag: str, wanted: Sequence[str], names: set[str]) -> set[str]:
    """Each pattern must match, so that a mistyped one cannot quietly shrink the suite."""
    found: set[str] = set()
    for entry in wanted:
        for pattern in [entry] if entry in names else [part.strip() for part in entry.split(",")]:
            matches = {pattern} & names or {name for name in names if fnmatchcase(name, pattern)}
            if not matches:
                raise InputError(
                    Fault(f"{flag} '{pattern}' matches no case", _hint(pattern, names))
                )
            found |= matches
    return found


def _hint(pattern: str, names: set[str]) -> str:
    hint = did_you_mean(pattern, names) if len(names) <= MOST_NAMES_OFFERED else ""
    return hint if 0 < len(hint) <= 200 else "`goldgate cases check --json` lists the cases."
