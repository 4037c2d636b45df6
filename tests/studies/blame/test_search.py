import random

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
