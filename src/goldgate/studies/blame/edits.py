"""The changes that reach each case, numbered as the edits that the search undoes."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from dataclasses import replace

from goldgate.core.traffic import Change
from goldgate.replay.undo import change_key
from goldgate.studies.blame.posterior import Edits, edits_in


class CaseChanges:
    def __init__(self, changes: Iterable[Change]) -> None:
        self._cases: dict[Change, set[str]] = defaultdict(set)
        self._of_case: dict[str, dict[Hashable, Change]] = defaultdict(dict)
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

    def of_case(self, case_id: str) -> list[Change]:
        return list(self._of_case[case_id].values())

    def numbered(self) -> "EditNumbers":
        return EditNumbers({change: sorted(ids) for change, ids in self._cases.items()})


class EditNumbers:
    """Text that differs from case to case, such as what was retrieved, counts as one edit."""

    def __init__(self, cases: dict[Change, list[str]]) -> None:
        self._cases = cases
        reached, alone = (defaultdict[Hashable, set[str]](set) for _ in range(2))
        for change, ids in cases.items():
            reached[change_key(change)].update(ids)
        for change, ids in cases.items():
            if change.kind in ("prompt", "context") and len(reached[change_key(change)]) == 1:
                alone[change.kind, change.name].update(ids)
        bits: dict[Hashable, Edits] = {}
        self._edit: dict[Change, Edits] = {}
        self._of_case = defaultdict(list)
        for change, ids in cases.items():
            key, text = change_key(change), (change.kind, change.name)
            varies = len(reached[key]) == 1 and len(alone[text]) > 1
            self._edit[change] = bits.setdefault(text if varies else key, 1 << len(bits))
            for case_id in ids:
                self._of_case[case_id].append(change)
        self.every = edits_in(bits.values())

    def of_case(self, case_id: str) -> Edits:
        return edits_in(self._edit[change] for change in self._of_case[case_id])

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
