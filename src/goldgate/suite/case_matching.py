"""Finding the case that each recorded run is a run of."""

import dataclasses
from collections.abc import Iterable, Iterator
from pathlib import Path

from goldgate.cases import with_defaults
from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError
from goldgate.core.results import Results
from goldgate.recordings import RecordedRun
from goldgate.suite.selection import Selection
from goldgate.suite.suite import Suite
from goldgate.suite.trace_scoring import split_turns

Pair = tuple[Case, RecordedRun]


def pair_with_golden_set(
    recorded: list[RecordedRun],
    own: list[Results],
    suite: Suite,
    selection: Selection,
    files: Iterable[Path] = (),
) -> tuple[Results, list[Pair], list[str]]:
    results, warnings = suite.select(selection, files)
    # A case that a filter kept from running is not missing.
    never_run = frozenset.intersection(*(each.left_out for each in own)) if own else frozenset()
    results.left_out |= never_run & results.cases.keys()
    results.cases = {key: case for key, case in results.cases.items() if key not in never_run}
    by_query: dict[str, list[Case]] = {}
    for case in results.cases.values():
        queries = [turn.query for turn in case.turns] or [case.query]
        by_query.setdefault(_plain(queries), []).append(case)

    pairs, strays = [], []
    for each in _with_sessions_apart(recorded, results, by_query):
        if each.case_id in results.left_out:
            continue
        found = results.cases.get(each.case_id or "") or _by_query(each, by_query)
        if found:
            if each.run.reward is not None:  # it was earned against other expectations
                each.run.metadata["reward"], each.run.reward = each.run.reward, None
            pairs.append((found, each))
        else:
            strays.append(each.place)
    if not pairs:
        hint = "Runs are matched by id, else by query: check that the two files belong together."
        raise InputError(Fault("no recorded run matches a case", hint, recorded[0].place))
    if strays:
        warnings.append(
            f"{len(strays)} recorded runs match no chosen case, the first at {strays[0]}"
        )
    return results, pairs, warnings


def _with_sessions_apart(
    recorded: list[RecordedRun], results: Results, by_query: dict[str, list[Case]]
) -> Iterator[RecordedRun]:
    """A session that is no case's conversation may be several cases, asked in a row."""
    for each in recorded:
        if len(each.traces) > 1:
            named = results.cases.get(each.case_id or "")
            case = named or _by_query(each, by_query)
            is_repeated = len({turn.query for turn in each.run.turns}) == 1
            if not (case and (case.turns or case.scenario)) and (is_repeated or not named):
                yield from split_turns(each)
                continue
        yield each


def _by_query(recorded: RecordedRun, by_query: dict[str, list[Case]]) -> Case | None:
    run = recorded.run
    for queries in ([turn.query or "" for turn in run.turns], [run.query or ""]):
        found = by_query.get(key, []) if (key := _plain(queries)) else []
        if len(found) > 1:
            problem = f"this run's query is that of both '{found[0].id}' and '{found[1].id}'"
            raise InputError(Fault(problem, "Give the run its case's id.", recorded.place))
        if found:
            return found[0]
    return None


def pair_with_own_cases(
    recorded: list[RecordedRun], own: list[Results], suite: Suite, selection: Selection
) -> tuple[Results, list[Pair], list[str]]:
    """Each run keeps the expectations recorded beside it; a run with none is given a bare case."""
    pairs, places = [], {}
    cases = {key: case for each in own for key, case in each.cases.items()}
    for each in recorded:
        case = each.case or suite.redactor.case(_bare_case(each, suite))
        case = cases[case.id] = with_defaults(case, suite.settings.defaults)
        places[case.id] = each.place
        pairs.append((case, each))
    # What was recorded has been seen already, so there is nothing to hold out.
    chosen, left_out = dataclasses.replace(selection, release=True).split(list(cases.values()))
    suite.validate(chosen.values(), lambda case, problem: Fault(problem, file=places.get(case.id)))
    left_out = left_out.union(*(each.left_out for each in own)).difference(chosen)
    return Results(chosen, left_out=left_out), [p for p in pairs if p[0].id in chosen], []


def _bare_case(recorded: RecordedRun, suite: Suite) -> Case:
    """Two users who ask the same thing are not repeats of one case, so each trace is its own."""
    case = Case(id=recorded.case_id or "", query=recorded.run.query or "")
    if recorded.traces:
        case.id, group = recorded.case_id or recorded.traces[0].id, recorded.traces[0].group
        if group:  # The group `refuse` would expect a refusal.
            case.group = f'"{group}"' if group.lower() == "refuse" else suite.redactor.text(group)
    return case


def _plain(queries: Iterable[str]) -> str:
    return "\n".join(" ".join(query.casefold().split()) for query in queries).strip()
