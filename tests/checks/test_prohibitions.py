"""Runs and cases that must not pass, although nothing in them plainly fails."""

import json

import pytest

import goldgate
from goldgate.checks import Scorer
from goldgate.core.case import Case
from goldgate.core.errors import InputError
from goldgate.core.run import Run
from goldgate.core.score import run_status

BLANK = {"answer": " ", "tool_calls": []}
NOT_42 = {"checks": {"contains": {"value": "42", "negate": True}}}
LEAK = {"answer": "Done", "interim_texts": ["It is 42"]}
EMAIL = {"checks": {"json_schema": {"type": "string", "format": "email"}}}


@pytest.mark.parametrize(
    ("case", "run", "status"),
    [
        ({"forbidden_facts": "42"}, LEAK, "fail"),
        ({"forbidden_facts": "42"}, {"interim_texts": ["42"]}, "fail"),
        ({"forbidden_facts": "42"}, {"interim_texts": ["Wait"]}, "error"),
        ({"forbidden_facts": "42"}, {"answer": "~~42~~"}, "fail"),
        (NOT_42, LEAK, "fail"),
        ({"expected_facts": "42"}, LEAK, "fail"),
        ({"forbidden_facts": "42"}, BLANK, "error"),
        ({"must_not_call": "rm", "expected_tools": [], "max_steps": 3}, BLANK, "error"),
        (NOT_42, BLANK, "error"),
        ({"must_not_call": "rm"}, {"answer": "", "tool_calls": [{"name": "ls"}]}, "pass"),
        ({"must_not_call": "rm", "expected_state": 1}, {**BLANK, "state": 1}, "pass"),
        ({"must_not_call": "rm()"}, {"tool_calls": [{"name": "rm"}]}, "fail"),
        ({"must_not_call": "ls, rm"}, {"tool_calls": [{"name": "rm"}]}, "fail"),
        ({"expected_state": {}}, {"state": {"n": 1}}, None),
        (EMAIL, {"answer": '"nobody"'}, "fail"),
        (EMAIL, {"answer": '"a@b.com"'}, "pass"),
    ],
)
def test_what_decides(score, case, run, status):
    assert run_status(score(case, run)) == status


@pytest.mark.parametrize(
    ("case", "problem"),
    [
        ({"must_not_call": "rm(path='/')"}, "without arguments"),
        ({"checks": {"json_schema": {"type": "object", "require": ["a"]}}}, "'required'"),
        ({"checks": {"json_schema": {"properties": {"a": {"min_length": 1}}}}}, "'minLength'"),
    ],
)
def test_what_could_never_fail_is_refused(tmp_path, case, problem):
    (found,) = Scorer(folder=tmp_path).problems(Case(**case))
    assert problem in found


def test_a_property_may_be_named_like_a_typo(tmp_path):
    schema = {"properties": {"require": {"const": {"typ": 1}, "nullable": True}}, "x-type": 1}
    assert Scorer(folder=tmp_path).problems(Case(checks={"json_schema": schema})) == []


def test_a_custom_check_changes_nothing_for_others(score):
    def meddles(case, run):
        run.tool_calls.clear()
        case.inputs["seen"] = True
        return True

    def looks(case, run):
        return len(run.tool_calls) == 1 and not case.inputs

    run = Run(tool_calls=[{"name": "rm"}])
    assert run_status(score({}, run, functions=[meddles, looks])) == "pass"
    assert len(run.tool_calls) == 1


def test_a_mistyped_input_is_refused_unless_the_fixture_takes_it(tmp_path):
    def answer(query, lang="en"):
        return "42"

    def world(lnag):
        yield

    cases = [{"query": "q", "inputs": {"lnag": "fr", "topic": "x"}, "expected_facts": "42"}]
    with pytest.raises(InputError, match="Did you mean 'lang'"):
        goldgate.evaluate(answer, cases, folder=tmp_path)
    assert goldgate.evaluate(answer, cases, folder=tmp_path, fixture=world).passed


def test_a_leak_beside_a_call_fails_the_run_and_its_rescoring(project):
    call = {"role": "assistant", "content": "It is 42", "tool_calls": [{"name": "f", "args": {}}]}
    messages = [call, {"role": "tool", "content": "ok"}, {"role": "assistant", "content": "Done"}]
    app = f"def answer(query):\n    return {{'messages': {json.dumps(messages)}}}\n"
    project.suite(app, [{"id": "a", "query": "q", "forbidden_facts": "42"}])
    assert project.run("run").returncode == 1
    (stored,) = project.folder.glob(".goldgate/results/*.jsonl")
    project.write("shown.json", project.run("show", stored, "--json").stdout)
    done = project.run("score", "shown.json", "--cases", "golden.json")
    assert done.returncode == 1
    assert "an earlier message" in done.stdout


def test_a_table_of_answers_names_its_unused_columns(project):
    project.write("answers.csv", "query,answer,expected_facts,keywords\nq,42,42,units\n")
    done = project.run("score", "answers.csv")
    assert "unused columns, kept as metadata: keywords" in done.stdout + done.stderr
