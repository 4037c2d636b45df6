import json
import resource
import signal
import sys

import pytest

from tests.project import echo_cases

APP = """
    import os, time
    def answer(query):
        with open("calls", "a") as calls:
            calls.write(query + "\\n")
        if query == "word3" and os.path.exists("hang"):
            time.sleep(999)
        return query + " padding" * int(os.environ.get("PADDING", 0))
"""


def interrupt(project, how):
    project.suite(APP, echo_cases(6), "concurrency: 1")
    hang = project.write("hang", "")
    with project.start(
        "run", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        try:
            project.wait_for_lines("calls", 4)
            refused = project.run("run", "--resume")
        finally:
            process.send_signal(how)
        process.communicate(timeout=60)
    assert (refused.returncode, "still going" in refused.stderr) == (2, True)
    hang.unlink()
    return process.returncode


@pytest.mark.parametrize(
    ("how", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)]
)
def test_resume_repeats_only_what_was_in_flight(project, how, code):
    assert interrupt(project, how) == code
    resumed, document = project.json("run", "--resume")
    assert (resumed, document["counts"]["passed"]) == (0, 6)
    assert project.lines("calls") == [f"word{n}" for n in (0, 1, 2, 3, 3, 4, 5)]
    assert "has ended" in project.run("run", "--resume").stderr


def test_resume_refuses_a_changed_suite_and_unfinished_results_never_pass(project):
    interrupt(project, signal.SIGKILL)
    (results,) = project.folder.glob(".goldgate/results/*")
    assert project.run("score", results).returncode == 3
    project.write("golden.json", json.dumps(echo_cases(6, forbidden_facts="other")))
    done = project.run("run", "--resume")
    assert (done.returncode, "its cases" in done.stderr) == (2, True)


def test_a_full_disk_stops_the_run_and_its_torn_line_is_repaired(project):
    project.suite(APP, echo_cases(20), "concurrency: 1")
    env = {"PADDING": "200", "PYTHONDONTWRITEBYTECODE": "1"}
    code, document = project.json(
        "run", env=env, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (12_000,) * 2)
    )
    assert (code, "--resume" in document["error"]) == (3, True)
    assert 1 < len(project.lines("calls")) < 20
    code, document = project.json("run", "--resume")
    assert (code, len(project.lines("calls"))) == (0, 21)
    assert len(project.json("show", document["results"])[1]) == 20


def test_a_spent_budget_can_be_raised_and_resumed(project):
    project.suite(APP, echo_cases(5), "budget: {runs: 2}")
    assert project.run("run").returncode == 3
    project.suite(APP, echo_cases(5), "budget: {runs: 5}")
    assert project.run("run", "--resume").returncode == 0
    assert len(project.lines("calls")) == 5


def test_two_runs_in_one_folder_do_not_collide(project):
    project.suite(APP, echo_cases(50))
    processes = [project.start("run", "--json") for _ in range(2)]
    documents = [json.loads(process.communicate()[0]) for process in processes]
    assert documents[0]["results"] != documents[1]["results"]
    assert [len(project.json("show", each["results"])[1]) for each in documents] == [50, 50]


def test_a_second_interrupt_while_python_exits_prints_no_traceback(project):
    app = """
        import atexit, os, signal, time

        def answer(query):
            atexit.register(lambda: (os.kill(os.getpid(), signal.SIGINT), time.sleep(0.1)))
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(999)
    """
    project.suite(app, echo_cases(1))
    with project.start(
        "run", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, len(errors.splitlines())) == (130, 1)


LATE_IMPORT = """
    def answer(query):
        from shop import words
        return words.say(query)
"""
COMMAND = f"{{command: [{sys.executable}, agent.py]}}"


@pytest.mark.parametrize(
    ("target", "edited"),
    [
        ("app:answer", "app.py"),
        ("app:answer", "shop/words.py"),
        ("app:answer", "prompts/brief.txt"),
        (COMMAND, "agent.py"),
        (COMMAND, "shop/words.py"),
    ],
)
def test_resume_refuses_changed_source_and_says_what_it_kept(project, target, edited):
    project.suite(LATE_IMPORT, echo_cases(3))
    project.write("agent.py", "import app, json\nprint(app.answer(json.loads(input())['query']))")
    project.write("shop/words.py", "say = lambda query: query + open('prompts/brief.txt').read()")
    project.write("prompts/brief.txt", ", briefly")
    project.write("unrelated.py", "")
    settings = f"target: {target}\ncases: golden.json\n"
    project.write("goldgate.yaml", settings + "budget: {runs: 2}")
    assert project.run("run").returncode == 3
    project.write("goldgate.yaml", settings)
    before = (project.folder / edited).read_text()
    project.write(edited, before + "\n# changed")
    done = project.run("run", "--resume")
    assert (done.returncode, f"source: {edited}" in done.stderr) == (2, True)
    project.write(edited, before)
    project.write("unrelated.py", "# changed")
    code, document = project.json("run", "--resume")
    assert (code, "kept 2 runs" in document["warnings"][0]) == (0, True)
