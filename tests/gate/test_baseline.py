import random
from pathlib import Path

import pytest

from goldgate.core.case import Case
from goldgate.core.errors import InputError
from goldgate.gate import (
    GateSettings,
    baseline_warnings,
    build_baseline,
    decide,
    read_baseline,
    stale_cases,
    suggest_floors,
    write_baseline,
)
from tests.gate.factories import baseline_of, outcome, results_of, suite

STORED = Path(__file__).parents[1] / "compatibility" / "stored" / "baseline-1.json"
FIELDS = {
    "größe": {"group": "stock", "expected_tools": [{"name": "find", "args": {"sku": "A1"}}]},
    "007": {"expected_facts": ["42", {"any_of": ["units", "items"]}]},
}


def example():
    results = results_of({"größe": "ppfpe", "007": "ppppp"}, FIELDS, cost=1 / 300)
    return build_baseline(results, checks="c1", judge="j1")


def test_the_stored_format_and_its_fingerprints_do_not_change(tmp_path):
    write_baseline(tmp_path / "b.json", example())
    written = (tmp_path / "b.json").read_bytes()
    assert written == STORED.read_bytes().replace(b'  "cases"', b'  "grading": 2,\n  "cases"')
    write_baseline(tmp_path / "b.json", read_baseline(STORED))
    assert (tmp_path / "b.json").read_bytes() == STORED.read_bytes()


def test_rounding_in_the_file_is_no_change():
    results = results_of({"007": "p"}, FIELDS, cost=1 / 300)
    settings = GateSettings(deterministic=True, margins={"cost": 0})
    verdict = decide(results, settings, baseline=read_baseline(STORED), checks="c1", judge="j1")
    assert (verdict.decision, verdict.edited) == ("pass", [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "Upgrade Goldgate"),
        ("goldgate-baseline", "other", "not a Goldgate baseline"),
        ('"passes": 3', '"passes": 9', "line 8.*more passes than attempts"),
        ('"attempts": 4', '"attempts": 0', "line 8.*out of range"),
        ("[0.75, 0.5, 4]", "[0.75]", "line 8"),
        ('    "007"', '<<<<<<< HEAD\n    "007"', "line 7"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, old, new, message):
    path = tmp_path / "b.json"
    path.write_text(STORED.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(InputError, match=f"b.json.*{message}"):
        read_baseline(path)


def test_reruns_only_stand_in_for_errors():
    results = results_of({"a": "pe", "b": "ff", "c": "ee"})
    results.outcomes += [outcome(key, n, "p", "rerun") for key in "ab" for n in (2, 3)]
    records = build_baseline(results, checks="", judge="").cases
    assert {key: (r.passes, r.attempts) for key, r in records.items()} == {"a": (2, 2), "b": (0, 2)}


def test_nothing_measured_is_no_baseline():
    with pytest.raises(InputError, match="no run was measured"):
        baseline_of({"a": "ee"})


def test_only_inputs_and_expectations_make_a_case_stale():
    baseline = baseline_of({"a": "p"})
    relabelled = Case(id="a", query="a", notes="n", tags=["t"], critical=True, group="g")
    edits = [Case(id="a", query="b"), Case(id="a", query="a", expected_tools=[]), Case(id="b")]
    assert stale_cases(baseline, [relabelled, *edits]) == edits
    assert stale_cases(baseline, [relabelled], judge="other") == [relabelled]


def test_an_update_keeps_drops_and_replaces():
    previous = baseline_of(dict.fromkeys(["kept", "removed", "edited", "erred"], "pp"))
    results = results_of({"edited": "ff", "new": "pf", "erred": "ee"}, {"edited": {"query": "?"}})
    results.left_out = frozenset({"kept"})
    records = build_baseline(results, checks="", judge="", previous=previous).cases
    passes = {key: record.passes for key, record in records.items()}
    assert passes == {"edited": 0, "erred": 2, "kept": 2, "new": 1}
    rejudged = build_baseline(results, checks="", judge="other", previous=previous)
    assert list(rejudged.cases) == ["edited", "new"]


def test_timings_are_stored_only_when_gated():
    results = results_of({"a": "p"}, latency=1.0)
    for margins in ({}, {"latency": 0.2}):
        baseline = build_baseline(
            results, checks="", judge="", settings=GateSettings(margins=margins)
        )
        assert ("latency" in baseline.cases["a"].metrics) == bool(margins)


@pytest.mark.parametrize(
    ("letters", "warning"),
    [("p", "only one repeat"), ("ppf", "critical but flaky"), ("eee", "never measured")],
)
def test_warnings(letters, warning):
    results = results_of({"a": "p" * len(letters), "x": letters}, {"x": {"critical": True}})
    baseline = build_baseline(results, checks="", judge="")
    (only,) = baseline_warnings(baseline, results.cases.values())
    assert warning in only


def test_one_repeat_is_enough_when_deterministic():
    cases = results_of({"a": "p"}).cases.values()
    assert baseline_warnings(baseline_of({"a": "p"}), cases, deterministic=True) == []


def test_a_new_baseline_says_which_cases_it_stops_gating():
    previous = baseline_of({"a": "ppp", "b": "ppp", "c": "fff"})
    results = results_of({"a": "ppf", "b": "fff", "c": "fff"})
    baseline = build_baseline(results, checks="", judge="")
    (only,) = baseline_warnings(baseline, results.cases.values(), previous)
    assert only.endswith("no longer gated: b")


def test_suggested_floors_are_close_and_rarely_broken_by_chance():
    rng = random.Random(2)
    rates = dict(enumerate([0.99] * 40 + [0.7] * 10))
    broken = 0
    for _ in range(150):
        runs = {f"c{i}": rng.choices("pf", (p, 1 - p), k=5) for i, p in rates.items()}
        floors = suggest_floors(baseline_of(runs, cost=0.5))
        assert "cost" not in floors
        assert floors["pass_rate"] > 0.7
        broken += sum(rng.random() < p for p in rates.values()) / 50 < floors["pass_rate"]
    assert broken <= 4
    assert suggest_floors(baseline_of(suite(50, "ppppp")))["pass_rate"] <= 0.98
