import subprocess
import sys
import xml.etree.ElementTree as ET

import pytest

from tests.project import echo_cases


def pytest_in(project, *arguments):
    """What was printed, and each test's result by name."""
    command = [sys.executable, "-m", "pytest", "-p", "goldgate", "-p", "xdist", "--junitxml=r.xml"]
    done = subprocess.run(
        [*command, *arguments],
        cwd=project.folder,
        env=project.environment | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "KEY": "s3cret-key"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    report = project.folder / "r.xml"
    tests = ET.parse(report).iter("testcase") if report.exists() else ()
    results = {test.get("name"): "".join(each.tag for each in test) or "passed" for test in tests}
    return done.stdout + done.stderr, results


def test_each_case_is_a_test_and_nothing_unmeasured_passes(project):
    app = """
        import asyncio
        loops = set()
        async def answer(query, key):
            loops.add(asyncio.get_running_loop())
            assert len(loops) == 1
            if query == "crash":
                raise RuntimeError("boom")
            return {"answer": f"{query} {key}", "tool_calls": [{"name": "look", "args": {"q": 1}}]}
    """
    known = {"query": "no", "expected_facts": "yes", "known_failure": True}
    cases = [
        {"id": "good::one", "query": "yes", "expected_facts": "yes"},
        {"id": "wrong", "query": "no\x1b[2J", "expected_facts": "yes"},
        {"id": "known", **known},
        {"id": "known crash", **known, "query": "crash"},
        {"id": "known breach", **known, "must_not_call": ["look"]},
        {"id": "known unmeasured", **known, "expected_state": {"a": 1}},
        {"id": "held", "query": "later", "expected_facts": "later", "held_out": True},
    ]
    project.suite(app, cases, "options: {key: '${KEY}'}")
    printed, results = pytest_in(project, "goldgate.yaml")
    assert results == {
        "good:%3Aone": "passed",
        "wrong": "failure",
        "known": "skipped",
        "known crash": "failure",
        "known breach": "failure",
        "known unmeasured": "failure",
    }
    for expected in ("1 xfailed", "look(q=1)", "not measured: ", "boom", "${KEY}"):
        assert expected in printed
    assert "s3cret" not in printed
    assert "\x1b[2J" not in printed


def test_a_listed_suite_is_found_outside_testpaths_and_chosen_by_group(project):
    held = {"id": "held", "query": "a", "expected_facts": "a", "held_out": True, "group": "late"}
    project.suite("def answer(query): return query", [*echo_cases(2), held])
    project.write("tests/test_plain.py", "def test_late(): pass")
    project.write("pytest.ini", "[pytest]\ntestpaths = tests\ngoldgate_suites = goldgate.yaml")
    _, results = pytest_in(project, "--goldgate-release", "-k", "late")
    assert results == {"test_late": "passed", "held": "passed"}


def test_a_project_that_names_no_suite_runs_and_imports_none_of_it(project):
    project.suite("raise SystemExit", echo_cases(1))
    project.write(
        "test_plain.py",
        """
        import sys
        def test_light():
            loaded = {name for name in sys.modules if name.startswith(("goldgate", "pydantic"))}
            assert loaded == {"goldgate", "goldgate.pytest_plugin"}
        """,
    )
    assert pytest_in(project)[1] == {"test_light": "passed"}


def test_a_bad_suite_is_one_clear_error(project):
    project.suite("", echo_cases(1), "repeat: 2")
    printed, results = pytest_in(project, "goldgate.yaml")
    assert list(results.values()) == ["error"]
    assert "Did you mean 'repeats'?" in printed
    assert "Traceback" not in printed


def test_xdist_workers_share_the_budget_and_take_turns_at_the_fixture(project):
    app = """
        import contextlib, os, time
        @contextlib.contextmanager
        def world():
            os.mkdir("in-use")
            yield
            os.rmdir("in-use")
        def answer(query):
            time.sleep(0.1)
            with open("calls", "a") as calls:
                print(query, file=calls)
            return query
    """
    project.suite(app, echo_cases(12), "fixture: app:world\nbudget: {runs: 10}")
    printed, results = pytest_in(project, "goldgate.yaml", "-n", "2")
    assert sorted(results.values()) == ["failure"] * 2 + ["passed"] * 10
    assert "the budget of 10 runs is spent" in printed
    assert len(set(project.lines("calls"))) == len(project.lines("calls")) == 10


def test_a_target_that_skips_on_import_is_an_error(project):
    project.suite("import pytest\npytest.importorskip('absent_sdk')", echo_cases(1))
    printed, results = pytest_in(project, "goldgate.yaml")
    assert list(results.values()) == ["error"]
    assert "absent_sdk" in printed


@pytest.mark.parametrize("helper", ["agent", "parts.agent"])
def test_each_suite_runs_its_own_modules_though_their_names_are_taken(project, helper):
    """Checks are imported on collection and targets later, yet a suite's must share a module."""
    app = f"""
        import {helper} as agent
        def answer(query):
            agent.asked.append(query)
            return agent.WORD
    """
    check = f"import {helper} as agent\ndef was_asked(case, run): return bool(agent.asked)"
    for name, word in (("sound", "yes"), ("broken", "no")):
        project.write(f"{name}/app.py", app)
        project.write(f"{name}/own.py", check)
        project.write(f"{name}/{helper.replace('.', '/')}.py", f"WORD, asked = {word!r}, []")
        project.write(f"{name}/golden.csv", f"id,query,expected_facts\n{name},well,yes")
        suite = "target: app:answer\ncases: golden.csv\nchecks: [own:was_asked]"
        project.write(f"{name}/goldgate.yaml", suite)
    project.write("app.py", "def answer(query): return 'yes'")
    project.write("conftest.py", "import app")
    printed, results = pytest_in(project, "sound/goldgate.yaml", "broken/goldgate.yaml")
    assert results == {"sound": "passed", "broken": "failure"}
    assert 'the answer was "no"' in printed


def test_a_listed_suite_is_run_or_refused_but_never_passed_over(project):
    project.write("app.py", "def answer(query): return 'no'")
    project.write("golden.csv", "id,query,expected_facts\nwrong,well,yes")
    project.write("tests/test_plain.py", "def test_plain(): pass")
    for name in ("suite.json", ".evals/goldgate.yaml"):
        project.write(name, '{"target": "app:answer", "cases": "golden.csv"}')
    printed, _ = pytest_in(project, "-o", "goldgate_suites=.evals/goldgate.yaml")
    assert "a folder that pytest does not enter" in printed
    _, results = pytest_in(project, "-o", "goldgate_suites=tests/../suite.json")
    assert results == {"test_plain": "passed", "wrong": "failure"}


FLAKY = """
    import itertools, os
    calls = itertools.count(int(os.path.exists("unlucky")))
    def answer(query):
        with open("calls", "a") as log:
            print(query, file=log)
        is_wrong = query == "word0" and next(calls) % 2 or os.path.exists(query)
        return "no" if is_wrong else query
"""


def test_an_option_gates_through_the_baseline_and_cases_carry_a_marker(project):
    project.suite(FLAKY, echo_cases(3))
    gated = ("goldgate.yaml", "--goldgate-baseline")
    assert "needs a baseline" in pytest_in(project, *gated)[0]
    assert project.run("baseline").returncode == 0
    project.write("unlucky", "")
    printed, results = pytest_in(project, "goldgate.yaml", "-m", "goldgate", "--strict-markers")
    assert results == {"c0": "failure", "c1": "passed", "c2": "passed"}
    assert "passed 3 of 5 runs in the baseline" in printed

    project.write("calls", "")
    printed, gated_results = pytest_in(project, *gated, "-n", "2")
    assert gated_results == results | {"c0": "skipped"}
    assert printed.count("PASS  2 of 3 cases passed, 1 failed") == 1
    assert project.lines("calls").count("word2") == 1

    project.write("word1", "")
    printed, results = pytest_in(project, *gated, "-k", "not c2")
    assert (results, "verdict is fail" in printed) == ({"c0": "skipped", "c1": "failure"}, True)
    assert project.lines("calls").count("word2") == 1

    (project.folder / "word1").unlink()
    project.suite(FLAKY, echo_cases(3), "gate: {floors: {pass_rate: 0.99}}")
    printed, results = pytest_in(project, *gated)
    assert ("failure" in results.values(), "pass_rate" in printed) == (True, True)


def test_a_pytest_before_7_2_runs_other_tests_and_refuses_suites(project):
    (project.folder / "old.py").write_text("import pytest\ndel pytest.Config\n")
    (project.folder / "test_other.py").write_text("def test_other(): pass\n")
    (project.folder / "goldgate.yaml").write_text("")

    def printed(*arguments):
        command = [sys.executable, "-m", "pytest", "-p", "old", "-p", "goldgate", *arguments]
        environment = project.environment | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        done = subprocess.run(
            command, cwd=project.folder, env=environment, capture_output=True, text=True
        )
        return done.stdout + done.stderr

    assert "1 passed" in printed()
    assert "need pytest 7.2" in printed("goldgate.yaml")
