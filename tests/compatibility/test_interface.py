"""What a program written against a release relies on is still there. Additions are free."""

import json

import pytest

from tests.compatibility import snapshot
from tests.project import echo_cases

RELEASED = json.loads((snapshot.HERE / "stored" / "0.1.0" / "interface.json").read_text())


def missing(released, current):
    return sorted(set(released) - set(current))


def signature_breaks(released, current):
    for name, old in released.items():
        if (new := current.get(name)) is None:
            yield f"{name} is gone"
            continue
        yield from (f"{name} lost {each}" for each in missing(old["keywords"], new["keywords"]))
        yield from (f"{name} requires {each}" for each in missing(new["required"], old["required"]))
        for index, was in enumerate(old["positional"]):
            now = new["positional"][index] if index < len(new["positional"]) else None
            # A parameter may take a new name, if the old one stays as a keyword.
            renamed = now and now not in old["keywords"] and was not in new["positional"]
            if now != was and not renamed:
                yield f"{name} moved {was}"


def test_python_names_and_parameters_remain():
    current = snapshot.python_interface()
    assert missing(RELEASED["names"], current["names"]) == []
    assert list(signature_breaks(RELEASED["signatures"], current["signatures"])) == []


@pytest.mark.slow
def test_commands_and_flags_remain():
    assert list(signature_breaks(RELEASED["commands"], snapshot.command_line())) == []


def test_suite_and_case_keys_remain():
    assert missing(RELEASED["file_keys"], snapshot.file_keys()) == []


@pytest.mark.slow
def test_exit_codes_and_json_keys_remain(tmp_path):
    current, _ = snapshot.run_commands(tmp_path)
    breaks = []
    # 0.1.0 left to chance a regression that the gate had confirmed in the second results.
    corrected = {"inconclusive": current["stumble"]["exit_code"]}
    assert corrected == {"inconclusive": 1}
    for name, old in RELEASED["outputs"].items():
        new = current[name]
        if new["exit_code"] != corrected.get(name, old["exit_code"]):
            breaks.append(f"{name} exits {new['exit_code']}, not {old['exit_code']}")
        breaks += [f"{name} lost {key}" for key in missing(old["keys"], new["keys"])]
    # This advice came with a surviving rise in one case's tokens, which the gate now catches.
    advice = "mutate lost .survivors[].expectation.checks[].input_tokens"
    assert [each for each in breaks if not each.startswith(advice)] == []


def test_a_doubt_that_no_rerun_can_settle_still_exits_4(project):
    project.suite("def answer(query): return query", echo_cases(4), "gate: {max_reruns: 0}")
    project.run("baseline")
    before = project.json("run")[1]["results"]
    project.write("app.py", 'def answer(query): return query.replace("word1", "no")')
    code, document = project.json("run")
    assert (code, document["verdict"]) == (4, "inconclusive")

    (project.folder / "goldgate.baseline.json").unlink()
    project.write("app.py", "def answer(query): return 'no'")
    code, document = project.json("compare", before, project.json("run")[1]["results"])
    assert (code, document["verdict"]) == (4, "inconclusive")


def test_every_command_and_exit_code_is_pinned():
    lines = [f"goldgate {line} " for line in snapshot.COMMANDS.values()]
    assert [c for c in RELEASED["commands"] if not any(f"{c} " in line for line in lines)] == []
    assert {each["exit_code"] for each in RELEASED["outputs"].values()} == {0, 1, 2, 3, 4}


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (lambda a, b=1, d=3, *, c=2, e=4: None, []),
        (lambda a, d=1, *, b=1, c=2: None, []),
        (lambda a, b=1: None, ["f lost c"]),
        (lambda a, d=1, *, c=2: None, ["f lost b"]),
        (lambda a, b, *, c=2: None, ["f requires b"]),
        (lambda a, b=1, *, c=2, d: None, ["f requires d"]),
        (lambda a, d=1, b=1, *, c=2: None, ["f moved b"]),
        (lambda a, *, b=1, c=2: None, ["f moved b"]),
    ],
)
def test_only_a_change_that_breaks_a_caller_is_reported(changed, expected):
    released = {"f": snapshot.signature_of(lambda a, b=1, *, c=2: None)}
    assert list(signature_breaks(released, {"f": snapshot.signature_of(changed)})) == expected
