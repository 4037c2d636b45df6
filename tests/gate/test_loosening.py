import pytest

from goldgate import Case
from goldgate.gate import GateSettings
from goldgate.gate.loosening import loosened_expectations, loosened_gate


@pytest.mark.parametrize(
    ("strict", "loose"),
    [
        ({"expected_facts": ["a", "b"]}, {"expected_facts": ["b"]}),
        ({"expected_tools": []}, {}),
        ({"checks": [{"regex": "a"}]}, {}),
        ({"max_steps": 0}, {"max_steps": 3}),
        ({"rubric": "Is kind"}, {}),
        ({"reference_answer": "a"}, {}),
        ({"critical": True}, {}),
        ({}, {"known_failure": True}),
        ({}, {"tags": ["needs-approval"]}),
        ({}, {"ignore_tools": ["log"]}),
        ({}, {"args_match": "ignore"}),
        ({}, {"trajectory_match_mode": "any_order"}),
        ({"turns": [{"query": "a", "must_not_call": "pay"}]}, {"turns": ["a"]}),
    ],
)
def test_a_looser_case_is_listed_and_a_stricter_one_is_not(strict, loose):
    strict, loose = Case(id="a", **strict), Case(id="a", **loose)
    assert len(list(loosened_expectations(strict, loose))) == 1
    assert list(loosened_expectations(loose, strict)) == []


@pytest.mark.parametrize(
    ("strict", "loose"),
    [
        ({"floors": {"pass_rate": 0.9}}, {"floors": {"pass_rate": 0.8}}),
        ({"ceilings": {"cost": 1}}, {"ceilings": {"cost": 2}}),
        ({"margins": {"cost": 0.2}}, {"margins": {"cost": 0.3}}),
        ({"margins": {"latency": 0.2}}, {}),
        ({}, {"margins": {"cost": None}}),
        ({"max_errors": 3}, {"max_errors": "5%"}),
        ({"deterministic": True}, {}),
        ({"min_kappa": 0.6}, {}),
        ({}, {"false_blocks": 0.001}),
        ({}, {"max_reruns": 0}),
    ],
)
def test_a_looser_gate_is_listed_and_a_stricter_one_is_not(strict, loose):
    strict, loose = GateSettings(**strict), GateSettings(**loose)
    assert len(list(loosened_gate(strict, loose, 100))) == 1
    assert list(loosened_gate(loose, strict, 100)) == []
