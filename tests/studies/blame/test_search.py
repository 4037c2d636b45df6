import random
from itertools import permutations

import pytest

from goldgate.core.traffic import Change
from goldgate.studies.blame.edits import CaseChanges
from goldgate.studies.blame.posterior import NOT_BROKEN, NOT_THE_EDITS, CaseRuns
from goldgate.studies.blame.search import Search

EVERY = 2**12 - 1
A, B, C, D = 1, 8, 64, 2048


def searched(causes, *, noise=0.0, seed=0, refuses=0):
    """`causes` lists those of each case."""
    rng, made = random.Random(seed), []
    search = Search([CaseRuns(key, "", EVERY, (5, 5), (0, 3)) for key in causes])
    while experiments := search.next_experiments():
        made += experiments
        for each in experiments:
            works = not any(cause & each.kept == cause for cause in causes[each.case_id])
            is_refused = refuses and each.kept & refuses not in (0, refuses)
            search.record(each, None if is_refused else works != (rng.random() < noise))
    return search, made


@pytest.mark.parametrize(
    "causes",
    [
        {"a": {A}, "b": {A}, "c": {B}, "d": {C}},
        {"a": {A | B}, "b": {A | B}},
        {"a": {A, B, C}},
        {"a": {A | B, D}, "b": {D}},
        {"a": {A | B | C}},
        {"a": {A}, "b": NOT_THE_EDITS, "c": NOT_BROKEN},
    ],
)
def test_each_case_gets_its_causes_and_the_other_edits_are_cleared(causes):
    search, made = searched(causes)
    assert search.explained == causes
    assert made[0].kept == 0
    assert search.cleared(EVERY) == EVERY - sum(set().union(*causes.values()))


def test_noise_seldom_misleads_it():
    causes = {"a": {A}, "b": {A}, "c": {C}, "d": {C}}
    found = [searched(causes, noise=0.07, seed=seed)[0].causes() for seed in range(10)]
    assert sum({cause.edits for cause in each} == {A, C} for each in found) >= 9


def test_it_avoids_a_mixture_that_the_provider_refuses():
    search, _ = searched({"a": {A}}, refuses=B | C)
    assert search.explained == {"a": {A}}


def test_the_counts_are_of_the_runs_that_were_made():
    search, made = searched({"a": {A}, "b": {A}})
    [cause] = search.causes()
    undone = sum(not each.kept & A for each in made)
    assert (cause.undone, cause.kept) == ((undone, undone), (0, len(made) - undone))


def test_text_that_differs_by_case_is_one_edit_and_a_shared_line_another():
    pages = [
        Change("context", "user", f"Page {n}", None, cases=(key,)) for n, key in enumerate("aab")
    ]
    shared = Change("context", "user", "Cite.", None, cases=("a", "b"))
    edits = CaseChanges([*pages, shared]).numbered()
    assert (edits.every, edits.changes(1), edits.changes(2)) == (3, pages, [shared])


def test_each_edit_to_a_template_is_one_edit_however_it_was_filled_in():
    def edited(before, after):
        return [
            Change("prompt", "system", before % name, after and after % name, cases=ids)
            for name, ids in (("Ann", ("a", "b")), ("Bo Li", ("c",)), ("Cy", ("d",)))
        ]

    lines = [
        edited("Greet %s.", "Warmly greet %s."),
        edited("%s is busy.", "%s is away."),
        edited("Never promise refunds to %s.", None),
    ]
    edits = CaseChanges([change for line in lines for change in line]).numbered()
    assert (edits.every, [edits.changes(bit) for bit in (1, 2, 4)]) == (7, lines)


def search_until(search, passes, is_done=lambda: False):
    while (experiments := search.next_experiments()) and not is_done():
        for each in experiments:
            search.record(each, passes(each))


def test_an_edit_is_not_cleared_while_a_case_that_it_reaches_is_open():
    many, causes = 2**24 - 1, {"a": A, "b": B}
    search = Search([CaseRuns(key, key, many, (5, 5), (0, 3)) for key in causes])
    search_until(search, lambda run: not run.kept & causes[run.case_id], lambda: search.explained)
    assert (search.explained, search.cleared(many)) == ({"a": {A}}, 0)


@pytest.mark.parametrize(("harmful", "removed", "added"), list(permutations((1, 2, 4))))
def test_half_of_a_harmless_rewording_is_not_accused(harmful, removed, added):
    search = Search([CaseRuns("a", "", 7, (5, 5), (0, 3))])
    search_until(search, lambda run: not (run.kept & harmful or run.kept == removed))
    assert [cause.edits for cause in search.causes()] == [harmful]


def test_one_slip_is_not_put_down_to_the_provider():
    search, outcomes = Search([CaseRuns("a", "", 0, (3, 3), (0, 12))]), iter([False])
    search_until(search, lambda _: next(outcomes, True))
    assert search.explained.get("a") != NOT_THE_EDITS
