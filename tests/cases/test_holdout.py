import random
from collections import Counter
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from goldgate.cases import cases_from
from goldgate.cases.holdout import choose_held_out, replacements_needed, retirement_changes
from goldgate.cases.near_duplicates import NearDuplicateIndex, duplicates_across_split
from goldgate.core.case import Case


def made(sizes, start=0, **more):
    return [
        Case(id=f"{group}-{n}", group=group, query=f"{group}x{n}", expected_facts="x", **more)
        for group, size in sizes.items()
        for n in range(start, start + size)
    ]


def asking(queries):
    return [Case(id=str(n), query=query, expected_facts="x") for n, query in enumerate(queries)]


def hold(cases):
    chosen = {case.id for case in choose_held_out(cases_from(cases))}
    for case in cases:
        case.held_out |= case.id in chosen
    return chosen


def retire(cases, case_id):
    (fields,) = retirement_changes(cases_from(cases), [case_id], "fixed").values()
    case = next(each for each in cases if each.id == case_id)
    case.held_out, case.notes = fields["held_out"], fields["notes"]


SIZES = st.dictionaries(st.sampled_from("abcdef"), st.integers(1, 30), min_size=1)


@given(SIZES, st.randoms())
def test_each_group_gives_its_share_whatever_the_order(sizes, shuffler):
    cases, shuffled = made(sizes), made(sizes)
    shuffler.shuffle(shuffled)
    chosen = hold(cases)
    assert chosen == hold(shuffled)
    assert len(chosen) == round(len(cases) / 5)
    held = Counter(case.group for case in cases if case.held_out)
    assert all(abs(held[group] - size / 5) < 1 for group, size in sizes.items())


@given(SIZES, st.lists(st.tuples(SIZES, st.integers(0, 2)), max_size=3))
def test_holding_again_changes_nothing_as_a_set_grows_and_cases_retire(sizes, steps):
    cases, retired = made(sizes), set()
    hold(cases)
    for step, (more, retiring) in enumerate(steps, 1):
        for case_id in [case.id for case in cases if case.held_out][:retiring]:
            retire(cases, case_id)
            retired.add(case_id)
        cases += made(more, start=100 * step)
        assert hold(cases).isdisjoint(retired)
        assert not hold(cases)


def test_a_top_up_takes_the_new_cases():
    cases = made({"a": 20})
    hold(cases)
    new = made({"a": 10}, start=20)
    added = hold(cases + new)
    assert len(added) == 2
    assert added <= {case.id for case in new}


def test_small_groups_are_covered_before_a_large_one_rounds_up():
    cases = made({"a": 9, "b": 3, "c": 3})
    hold(cases)
    assert sorted(case.group for case in cases if case.held_out) == ["a", "b", "c"]


def test_cases_that_must_run_or_were_seen_to_fail_stay_tuned():
    cases = [
        *made({"a": 5}, critical=True),
        *made({"a": 5}, start=10, known_failure=True),
        *made({"a": 5}, start=20, tags="from-run"),
        *made({"a": 1}, start=30),
        *made({"a": 1}, start=31, tags="from-run", origin="drafted from a recorded run: a.jsonl"),
        *made({"a": 5}, start=40, tags="needs-approval"),
    ]
    assert hold(cases) == {"a-30", "a-31"}


def test_each_retirement_is_owed_a_replacement():
    cases = made({"a": 15})
    for case_id in sorted(hold(cases))[:2]:
        retire(cases, case_id)
    assert (hold(cases), replacements_needed(cases)) == (set(), {"a": 2})
    cases += made({"a": 1}, start=50, held_out=True)
    assert replacements_needed(cases) == {"a": 1}


def test_near_duplicates_are_held_out_together():
    openings = ("How do", "How can")
    cases = asking(f"{each} I use a{n} b{n} c{n} d{n}?" for n in range(20) for each in openings)
    assert len(hold(cases)) == 8
    assert not duplicates_across_split(cases)


def test_a_set_from_one_template_is_still_split_and_says_so():
    cases = asking(f"How many units of item {n} are left in the store?" for n in range(2000))
    assert len(hold(cases)) == len(duplicates_across_split(cases)) == 400


def test_the_index_finds_what_comparing_every_pair_does():
    source = random.Random(1)
    vocabulary = [f"w{n}" for n in range(150)]
    texts = [source.sample(vocabulary, source.randint(1, 15)) for _ in range(200)]
    texts += [text[source.randint(0, 2) :] + source.sample(vocabulary, 1) for text in texts]
    cases, words = asking(map(" ".join, texts)), list(map(set, texts))
    expected = {
        (a, b)
        for a, b in combinations(range(len(texts)), 2)
        if 10 * len(words[a] & words[b]) >= 7 * len(words[a] | words[b])
    }
    twins = NearDuplicateIndex(cases).tuning_duplicates
    found = {(int(case.id), int(twin.id)) for case in cases for twin in twins(case)}
    assert len(expected) > 50
    assert found == expected | {(b, a) for a, b in expected}


def test_scripts_without_spaces_are_compared():
    cases = asking(["返品の期限は何日ですか", "返品の期限は何日ですか、教えて", "配送料はいくら"])
    cases[0].held_out = cases[2].held_out = True
    assert [(case.id, twin.id) for case, twin in duplicates_across_split(cases)] == [("0", "1")]
