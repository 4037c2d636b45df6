"""The changes that reach each case, numbered as the edits that the search undoes."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from dataclasses import replace
from difflib import SequenceMatcher

from goldgate.core.traffic import Change
from goldgate.replay.undo import change_key
from goldgate.studies.blame.posterior import Edits, edits_in

_TEXTS = ("prompt", "context")
_FIRST_WORDS = 3


class CaseChanges:
    def __init__(self, changes: Iterable[Change]) -> None:
        self._cases: dict[Change, set[str]] = defaultdict(set)
        self._of_case: dict[str, dict[Hashable, Change]] = defaultdict(dict)
        self._kept: set[tuple[str, Hashable]] = set()
        for change in changes:
            for case_id in change.cases:
                self.add(case_id, [change])

    def add(self, case_id: str, changes: Iterable[Change]) -> bool:
        """Whether any was new. The code and the options are in no request, so are not undone."""
        known = self._of_case[case_id]
        count = len(known)
        sent = (each for each in changes if each.kind not in ("code", "option"))
        for change in (replace(each, cases=()) for each in sent):
            self._cases[change].add(case_id)
            known.setdefault(change_key(change), change)
        return len(known) > count

    def keep(self, case_id: str, changes: Iterable[Change]) -> None:
        """They are then undone in no run of the case."""
        self._kept.update((case_id, change_key(change)) for change in changes)

    def of_case(self, case_id: str) -> list[Change]:
        return list(self._of_case[case_id].values())

    def numbered(self) -> "EditNumbers":
        return EditNumbers({change: sorted(ids) for change, ids in self._cases.items()}, self._kept)


class EditNumbers:
    """An edit to a template counts once, however each case filled it in. So does all other text
    that differs from case to case, such as what was retrieved.
    """

    def __init__(self, cases: dict[Change, list[str]], kept: set[tuple[str, Hashable]]) -> None:
        self._cases = cases
        reached, alone = (defaultdict[Hashable, set[str]](set) for _ in range(2))
        for change, ids in cases.items():
            reached[change_key(change)].update(ids)
        templates = _template_edits(cases, reached)
        for change, ids in cases.items():
            key = change_key(change)
            if change.kind in _TEXTS and len(reached[key]) == 1 and key not in templates:
                alone[change.kind, change.name].update(ids)
        bits: dict[Hashable, Edits] = {}
        self._edit: dict[Change, Edits] = {}
        self._of_case = defaultdict(list)
        for change, ids in cases.items():
            key, text = change_key(change), (change.kind, change.name)
            varies = len(reached[key]) == 1 and len(alone[text]) > 1
            self._edit[change] = bits.setdefault(
                templates.get(key, text if varies else key), 1 << len(bits)
            )
            for case_id in ids:
                if (case_id, key) not in kept:
                    self._of_case[case_id].append(change)
        self.every = edits_in(bits.values())

    def of_case(self, case_id: str) -> Edits:
        return edits_in(self._edit[change] for change in self._of_case[case_id])

    def among(self, changes: Iterable[Change]) -> Edits:
        keys = set(map(change_key, changes))
        return edits_in(edit for change, edit in self._edit.items() if change_key(change) in keys)

    def undone(self, case_id: str, kept: Edits) -> list[Change]:
        return [change for change in self._of_case[case_id] if not self._edit[change] & kept]

    def changes(self, edits: Edits, only: Collection[str] | None = None) -> list[Change]:
        """Each with the cases that it reached, or with `only` those among them."""
        found = (
            replace(change, cases=tuple(key for key in ids if only is None or key in only))
            for change, ids in self._cases.items()
            if self._edit[change] & edits
        )
        return [change for change in found if change.cases]


def _template_edits(
    changes: Iterable[Change], reached: dict[Hashable, set[str]]
) -> dict[Hashable, Hashable]:
    """By key, for texts that were edited in the same way and that no case has two of."""
    alike = defaultdict[Hashable, list[Hashable]](list)
    for key, change in {change_key(each): each for each in changes if each.kind in _TEXTS}.items():
        alike["template", change.kind, change.name, _edited_words(change)].append(key)
    return {
        key: edit
        for edit, keys in alike.items()
        for ids in [[case_id for each in keys for case_id in reached[each]]]
        if len(keys) > 1 and len(ids) == len(set(ids))
        for key in keys
    }


def _edited_words(change: Change) -> Hashable:
    """A whole line that came or went is known by how it starts."""
    old, new = (tuple((text or "").split()) for text in (change.before, change.after))
    if not (old and new):
        return old[:_FIRST_WORDS], new[:_FIRST_WORDS]
    return tuple(
        (old[start:end], new[new_start:new_end])
        for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
    )
