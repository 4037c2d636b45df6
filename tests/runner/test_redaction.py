import sys

import pytest

KEY = 'maps/9f8e7d"6c5b4a'
APP = """
    import logging, os, urllib.parse
    os.environ["LATE_TOKEN"] = "late-" + "0a1b2c3d"

    def answer(query):
        key = os.environ["MAPS_API_KEY"] + " " + os.environ["LATE_TOKEN"]
        print("using", key)
        logging.warning("using %s", key)
        if query == "error":
            raise ValueError(f"refused: {urllib.parse.quote(key)} {key!r}")
        call = {"name": "route", "args": {"key": key}, "result": {"echo": key}}
        return {"answer": "words " * 20 + key, "tool_calls": [call]}
"""
AGENT = """
    import os, sys, time
    key = os.environ["MAPS_API_KEY"] + " " + os.environ["LATE_TOKEN"]
    for piece in (key[:8], key[8:]):
        print(piece, end="", file=sys.stderr, flush=True)
        time.sleep(0.05)
    print(key)
    sys.exit("error" in input())
"""
COMMAND = f"{{command: [{sys.executable}, agent.py], env: {{LATE_TOKEN: late-0a1b2c3d}}}}"


@pytest.mark.parametrize("target", ["app:answer", COMMAND])
def test_a_credential_that_the_suite_never_names_is_neither_stored_nor_printed(project, target):
    cases = [
        {"query": "error", "expected_facts": "north"},
        {"query": "wrong", "expected_facts": "north"},
        {"query": "leak", "forbidden_facts": "late-0a1b2c3d"},
    ]
    project.suite(APP, cases)
    project.write("agent.py", AGENT)
    project.write("goldgate.yaml", f"target: {target}\ncases: golden.json")
    reports = ["--junit", "r.xml", "--markdown", "r.md"]
    done = project.run("run", *reports, env={"MAPS_API_KEY": KEY})
    written = "".join(project.lines("r.xml") + project.lines("r.md"))
    everything = done.stdout + done.stderr + project.stored() + written
    assert not [piece for piece in ("9f8", "6c5b4a", "0a1b2c3d") if piece in everything]
    assert "${MAPS_API_KEY} ${LATE_TOKEN}" in done.stderr
    assert "${MAPS_API_KEY}" in project.stored()
    assert done.returncode == 1


def test_an_error_at_import_is_masked(project):
    project.suite(
        "import os\nraise ValueError(os.environ['MAPS_API_KEY'])",
        [{"query": "a", "expected_facts": "a"}],
    )
    code, document = project.json("run", env={"MAPS_API_KEY": KEY})
    assert (code, "ValueError: ${MAPS_API_KEY}" in document["faults"][0]) == (2, True)
