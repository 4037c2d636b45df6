import json
import shutil
import signal

import pytest

from tests import synthesising
from tests.providers import KEY, Failure, Provider
from tests.synthesising import PAGES, reply_to

SYNTH = ("cases", "synth", "docs", "--model", "drafter:model")
DRAFTER = """
    import asyncio, pathlib
    from goldgate.models import ScriptedModel
    from synthesising import writer

    async def stalling(request):
        if len(stalls.requests) > 4:
            pathlib.Path("stalled").write_text("yes")
            await asyncio.Event().wait()
        return writer(request)

    model, stalls, rubbish = map(ScriptedModel, (writer, stalling, ["No."]))
"""


@pytest.fixture(autouse=True)
def _documents(project):
    for name, text in PAGES.items():
        project.write(f"docs/{name}", text)
    project.write("drafter.py", DRAFTER)
    shutil.copy(synthesising.__file__, project.folder)


def cases_in(project, name):
    code, document = project.json("cases", "check", name)
    assert (code, document["duplicates"]) == (0, [])
    return document["cases"]


def test_drafted_cases_run_and_are_reported_apart(project):
    project.write(
        "app.py", "def answer(query):\n    return {'answer': 'Ask Finance.', 'contexts': []}"
    )
    project.write(
        "golden.csv", "query,expected_facts\nWhat is the nightly hotel ceiling?,Finance\n"
    )
    project.write("goldgate.yaml", "target: app:answer\ncases: [golden.csv, synthetic.yaml]\n")
    done = project.run(*SYNTH, "--kinds", "single", "--count", 6)
    assert done.returncode == 0
    assert "Wrote 5 cases to synthetic.yaml (single 5)." in done.stdout
    assert "duplicate: another case" in done.stdout
    assert "[a stand-in, not a real model]" in done.stdout
    lines = ("Curated: 1 of 1 case passed", "Synthetic: 0 of 5 cases passed, 5 failed")
    scorecard = project.run("run").stdout
    _, report = project.json("run", "--markdown", "report.md")
    for line in lines:
        assert line in scorecard
        assert f"- {line}" in project.lines("report.md")
    assert (report["curated"]["passed"], report["synthetic"]["failed"]) == (1, 5)
    assert [case["synthetic"] for case in report["cases"]] == [False] + [True] * 5
    _, report = project.json("run", "--group", "default")
    assert (report["curated"], report["synthetic"]) == (None, None)


def test_a_hosted_model_is_priced_and_a_refused_key_keeps_what_was_accepted(project):
    def reply(body):
        is_late = len(provider.requests) > 8
        return Failure(401) if is_late else reply_to(body["messages"][-1]["content"])

    with Provider("openai", reply) as provider:
        spec = json.dumps(provider.spec(price={"input": 1, "output": 10}))
        flags = ("--model", spec, "-o", "out/new.csv", "--concurrency", 1)
        code, document = project.json(*SYNTH[:3], *flags)
    assert (code, document["accepted"], document["calls"]) == (3, 4, 9)
    assert document["cost"] == pytest.approx(8 * 200e-6)
    assert (document["input_tokens"], document["unpriced_calls"]) == (800, 1)
    assert "credentials were refused" in document["stopped"]
    assert KEY not in json.dumps(document)
    assert [case["id"] for case in cases_in(project, "out/new.csv")] == document["ids"]


def test_an_interruption_keeps_accepted_cases_and_append_goes_on(project):
    with project.start(*SYNTH[:4], "drafter:stalls", "--concurrency", 1) as process:
        try:
            project.wait_for_lines("stalled", 1)
            process.send_signal(signal.SIGTERM)
            _, error = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 130
    assert "Wrote 2 cases" in error
    before = (project.folder / "synthetic.yaml").read_text()
    assert project.run(*SYNTH, "--append", "--count", 3).returncode == 0
    assert (project.folder / "synthetic.yaml").read_text().startswith(before)
    assert len(cases_in(project, "synthetic.yaml")) == 5


def test_a_file_is_replaced_only_on_request_and_only_by_cases(project):
    path = project.write("synthetic.yaml", "mine")
    refused = project.run(*SYNTH)
    assert (refused.returncode, "--append" in refused.stderr) == (2, True)
    code, document = project.json(*SYNTH[:4], "drafter:rubbish", "--force")
    assert (code, document["output"], list(document["rejected"])) == (3, None, ["unreadable"])
    assert path.read_text() == "mine"
    assert project.run(*SYNTH, "--force", "--count", 2).returncode == 0
    assert len(cases_in(project, "synthetic.yaml")) == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--kinds", "single,paraphrased"), "Did you mean 'paraphrase'?"),
        (("-o", "cases.pdf"), "cases.pdf: cases cannot be written"),
        (("-o", "drafter.py/cases.csv"), "its folder cannot be written to"),
        (("--against", "absent.csv"), "absent.csv"),
    ],
)
def test_bad_input_is_refused(project, flags, message):
    done = project.run(*SYNTH, *flags)
    assert done.returncode == 2
    assert message in done.stderr
