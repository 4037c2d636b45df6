"""What the terminal keeps without `--verbose`, and that it counts the rest."""

import io
import re
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import goldgate
from goldgate.cli.app import app
from goldgate.cli.cases import app as cases_app
from goldgate.core.traffic import Change
from goldgate.gate import GateSettings
from goldgate.report import sections as s
from goldgate.report.brief import in_brief
from goldgate.report.formats.markdown import markdown_report
from goldgate.report.relevance import merged_reasons
from goldgate.report.replay import changes_section
from goldgate.report.terminal import Terminal
from goldgate.report.verdict import verdict_report
from tests.project import echo_cases


def printed(report, *, verbose=False):
    text = io.StringIO()
    Terminal(text, whole=verbose).report(report if verbose else in_brief(report))
    return text.getvalue()


def evaluated(target, cases, **settings):
    result = goldgate.evaluate(target, cases, **settings)
    return result._verdict, result._results


def metrics_in(text):
    table = re.search(r"^Metric .*\n((?:.+\n)+)", text, re.MULTILINE)
    return [line.split()[0] for line in table[1].splitlines()] if table else []


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(0, 3), st.booleans()), max_size=40))
def test_every_case_is_shown_or_counted_and_no_kind_is_crowded_out(drawn):
    cases = [
        s.CaseEntry(f"c{n}", "g", "fail", "q", reasons=[f"why {why}"], kind=kind, detail=detail)
        for n, (kind, why, detail) in enumerate(drawn)
    ]
    report = s.Report("Results", None, [s.Section("Cases", [s.CaseList(cases)])], ["doubtful"])
    text = printed(report)
    shown = [int(n) for n in re.findall(r"FAIL c(\d+)", text)]
    counted = re.search(r"--verbose also shows (\d+) case", text)
    assert len(shown) + int(counted[1] if counted else 0) == len(cases)
    kinds = {case.kind for case in cases if not case.detail}
    assert len({cases[n].kind for n in shown}) == min(len(kinds), 5) <= len(shown) <= 5
    assert "Warning: doubtful" in text
    assert printed(report, verbose=True).count("FAIL c") == len(cases)


def test_many_failures_and_errors_take_one_screen_and_a_rare_one_is_on_it():
    def target(query):
        n = int(query[4:])
        if n == 299:
            raise KeyError("choices")
        if n % 3 == 0:
            raise ConnectionError(f"refused {n}")
        return "no idea" if n % 3 == 1 else query

    cases = [case | {"group": f"g{n % 60}"} for n, case in enumerate(echo_cases(300))]
    text = printed(verdict_report(*evaluated(target, cases)))
    assert len(text.splitlines()) <= 35
    assert re.findall(r"^(?:FAIL|ERROR) c\d+", text, re.MULTILINE) == [
        "FAIL c1",
        "ERROR c0",
        "ERROR c299",
    ]
    assert "--verbose also shows 198 cases, 55 groups" in text


def test_a_metric_is_shown_if_it_has_a_limit_or_moved_either_way():
    verdict, results = evaluated(lambda query: query, echo_cases(20))
    assert metrics_in(printed(verdict_report(verdict, results))) == []
    gate = GateSettings(floors={"coverage": 0.5})
    assert metrics_in(printed(verdict_report(verdict, results, gate))) == ["coverage"]
    verdict.baseline_metrics = {"pass_rate": 0.99, "answer_correctness": 0.9, "latency": 9}
    assert metrics_in(printed(verdict_report(verdict, results))) == ["answer_correctness"]
    every = metrics_in(printed(verdict_report(verdict, results), verbose=True))
    assert every == list(verdict.summary.metrics)


def test_a_failure_that_the_baseline_expects_is_only_named_but_a_hard_rule_is_shown():
    cases = echo_cases(4)
    cases[3]["critical"] = True
    verdict, results = evaluated(lambda query: query.replace("1", "").replace("3", "x"), cases)
    verdict.baseline_metrics, verdict.regressed, verdict.reasons = {"pass_rate": 1}, ["c0"], []
    text = printed(verdict_report(verdict, results))
    assert "Failing, with no regression found: c1\n" in text
    assert re.findall(r"FAIL (c\d)", text) == ["c3"]


def test_reasons_merge_only_where_they_say_the_same():
    verdict, _ = evaluated(lambda query: "no", echo_cases(3))
    reasons = [*verdict.reasons[:2], "c2 failed: in a rerun", "pass_rate fell"]
    merged = merged_reasons(reasons, verdict.summary.cases)
    assert merged == ["c0, c1 failed", "c2 failed: in a rerun", "pass_rate fell"]


def test_markdown_folds_what_the_terminal_leaves_out():
    verdict, results = evaluated(lambda query: query.replace("1", ""), echo_cases(3))
    opening, _, folded = markdown_report(verdict, results).partition("more metrics</summary>")
    assert ("| pass_rate |" in opening, "| latency |" in opening) == (True, False)
    assert "| latency |" in folded


@pytest.mark.parametrize("commands", [app, cases_app])
def test_help_lists_every_command_under_a_task(commands):
    from typer.testing import CliRunner

    text = CliRunner().invoke(commands, ["--help"]).output
    assert "Other commands" not in text
    for command in commands.registered_commands:
        assert len(re.findall(rf"^  {command.callback.__name__} ", text, re.MULTILINE)) == 1


def test_the_suggested_commands_work_from_another_folder(project):
    project.suite(
        "def answer(query):\n    return query\n", echo_cases(2), "gate: {deterministic: true}"
    )
    (project.folder / "evals").mkdir()
    for name in ("app.py", "golden.json", "goldgate.yaml"):
        (project.folder / name).rename(project.folder / "evals" / name)

    def follow(purpose, text):
        return project.run(*re.search(rf"{purpose}.*: goldgate (.*)", text)[1].split())

    assert follow("To compare", project.run("run", "evals").stdout).returncode == 0
    project.write("evals/app.py", "def answer(query):\n    return 'word0'\n")
    assert "Accepted c1" in follow("intended", project.run("run", "evals").stdout).stdout
    files = sorted(project.folder.glob("evals/.goldgate/results/*.jsonl"))
    compared = project.run("compare", files[0], files[-1]).stdout
    assert "word1" in follow("Step by step", compared).stdout


def test_score_gives_no_verdict_when_nothing_was_checked(project):
    project.write("runs.jsonl", '{"query": "a", "answer": "b"}')
    done = project.run("score", "runs.jsonl", "--markdown", "summary.md")
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "nothing was checked in 1 case")
    assert project.lines("summary.md")[0] == "## Goldgate: measured"
    assert " measured " in project.run("history").stdout


@pytest.mark.parametrize(("fields", "shown"), [(3, 3), (4, 0)])
def test_a_result_that_changed_in_many_fields_is_left_to_its_first_difference(fields, shown):
    changes = [Change("tool_result", "find", "a", "b", f"f{n}", ("c0",)) for n in range(fields)]
    group = SimpleNamespace(kind="result", cases=[SimpleNamespace(id="c0")])
    for differences, expected in (([group], shown), ([], 3)):
        report = s.Report("Results", None, [changes_section(changes, differences)])
        assert printed(report).count("tool result: find") == expected
