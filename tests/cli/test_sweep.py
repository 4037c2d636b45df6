"""`goldgate sweep` and presets, through the real command."""

import json
import signal

import pytest

from tests.project import echo_cases

APP = """
    import time

    def answer(query, size=1, mode="plain", key=None):
        with open("calls.txt", "a") as calls:
            print(query, size, mode, file=calls)
        if mode == "slow":
            time.sleep(60)
        if mode == "crash":
            raise RuntimeError(f"refused {key}")
        return "nothing" if mode == "mute" else query
"""
SETTINGS = """
    options: {size: 1}
    presets:
      large: {size: 9}
      quiet: {size: 2, mode: mute}
"""


@pytest.fixture
def suite(project):
    held = {"id": "held", "query": "unseen", "expected_facts": "unseen", "held_out": True}
    project.suite(APP, [*echo_cases(8), held], SETTINGS)
    return project


def tried(project):
    return {line.split(" ", 1)[1] for line in project.lines("calls.txt")}


def test_all_presets_are_swept_and_no_held_out_case_is(suite):
    done = suite.run("sweep")
    assert done.returncode == 0
    rows = [line.split() for line in done.stdout.splitlines()]
    assert ["*", "large", "8/8", "1.000", "same"] in rows
    assert ["quiet", "0/8", "1.000", "8", "worse"] in rows
    assert tried(suite) == {"1 plain", "9 plain", "2 mute"}
    assert "unseen" not in suite.stored() + "".join(suite.lines("calls.txt"))
    command = done.stdout.split("in full: goldgate ")[1].splitlines()[0]
    compared = suite.run(*command.split())
    assert (compared.returncode, "8 regressed, 0 improved of 8" in compared.stdout) == (1, True)


def test_presets_cross_with_the_grid_and_set_holds_throughout(suite):
    flags = ["--preset", "large,quiet", "--grid", "size=3,4", "--set", "mode=loud"]
    code, report = suite.json("sweep", *flags)
    assert (code, tried(suite)) == (0, {"1 loud", "3 loud", "4 loud"})
    assert [each["options"] for each in report["settings"]] == [{}, {"size": 3}, {"size": 4}]
    stored = (suite.folder / report.pop("file")).read_text()
    assert json.loads(stored) == report


def test_a_dry_run_counts_and_calls_nothing(suite):
    code, plan = suite.json("sweep", "--grid", "size=1,2,NaN", "--repeats", 2, "--dry-run")
    assert (code, plan["runs"], tried(suite)) == (0, 48, set())
    assert [each["name"] for each in plan["settings"]] == ["current", "size=2", "size=NaN"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sweep", "--release"], "No such option"),
        (["sweep", "--only", "held"], "A sweep never runs them"),
        (["sweep", "--preset", "larg"], "Did you mean 'large'"),
        (["run", "--preset", "larg"], "Did you mean 'large'"),
    ],
)
def test_bad_usage_spends_nothing(suite, arguments, message):
    done = suite.run(*arguments)
    assert (done.returncode, tried(suite)) == (2, set())
    assert message in done.stderr


def test_run_takes_a_preset_which_set_overrides(suite):
    assert suite.run("run", "--preset", "quiet", "--set", "mode=loud").returncode == 0
    assert tried(suite) == {"2 loud"}


def test_a_broken_setting_exits_3_and_its_secret_is_kept(project):
    project.suite(APP, echo_cases(2), "presets: {keyed: {mode: crash, key: '${KEY}'}}")
    done = project.run("sweep", env={"KEY": "sk-very-private"})
    saved = next(project.folder.glob(".goldgate/sweeps/*")).read_text()
    assert done.returncode == 3
    assert "refused ${KEY}" in done.stdout
    assert "sk-very-private" not in done.stdout + saved + project.stored()


def test_an_interrupted_sweep_keeps_the_settings_that_ended(suite):
    with suite.start("sweep", "--grid", "mode=mute,slow") as process:
        suite.wait_for_lines("calls.txt", 17)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
    saved = json.loads(next(suite.folder.glob(".goldgate/sweeps/*")).read_text())
    assert [each["standing"] for each in saved["settings"]] == ["current", "worse", "not_run"]
