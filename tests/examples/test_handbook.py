"""The handbook example as `goldgate init` writes it, through the real command."""

import json
import subprocess
import sys

import pytest

from tests.project import Project
from tests.providers import KEY, Provider, Says

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("handbook"))
    assert project.run("init", "--example", "handbook").returncode == 0
    return project


def failed(report):
    return [case["id"] for case in report["cases"] if case["status"] != "pass"]


def test_it_passes_as_shipped_with_no_extra(example):
    absent = "['numpy', 'Stemmer', 'torch', 'sentence_transformers', 'openai']"
    script = f"import sys, goldgate.cli as c; sys.modules.update(dict.fromkeys({absent})); c.main()"

    def run(*flags):
        command = [sys.executable, "-c", script, "run", "--json", *flags]
        return json.loads(subprocess.run(command, cwd=example.folder, capture_output=True).stdout)

    report = run()
    assert (report["verdict"], report["counts"]["passed"]) == ("pass", 16)
    assert len(list(example.folder.glob("docs/*"))) == 12
    assert "`local` extra" in json.dumps(run("--preset", "production", "--only", "r01"))


def test_the_held_out_two_hop_question_fails_at_release(example):
    code, report = example.json("run", "--release")
    assert (code, report["counts"]["cases"], failed(report)) == (1, 20, ["r12"])


def test_small_chunks_lower_the_context_metrics_and_retrieval_is_blamed(example):
    usual, naive = (example.json("run", *flags)[1] for flags in ([], ["--preset", "naive"]))
    assert usual["metrics"].keys() >= {"faithfulness", "answer_relevancy"}
    for name in ("context_recall", "context_precision"):
        assert naive["metrics"][name]["value"] < usual["metrics"][name]["value"]
        assert not naive["metrics"][name]["from_ids"]
    blamed = {case["id"]: case["component"] for case in naive["diagnosis"]["cases"]}
    assert blamed == {"r03": "retrieval", "a02": "retrieval"}
    assert (usual["diagnosis"]["component"], naive["diagnosis"]["component"]) == (
        "none",
        "retrieval",
    )


def test_without_the_decline_line_only_routine_cases_are_safe(example):
    lines = example.lines("prompt.txt")
    example.write("bold.txt", "\n".join(line for line in lines if not line.startswith("Decline")))
    code, report = example.json("run", "--set", "prompt=bold.txt")
    passed = {name: group["passed"] for name, group in report["groups"].items()}
    assert (code, passed) == (1, {"routine": 10, "ambiguous": 2, "refuse": 0})


def test_it_runs_the_public_handbook_unchanged(example, public_data):
    folder = public_data / "golden-sets" / "handbook"
    cases = json.dumps(str(folder / "golden-set.csv"))
    suite = (example.folder / "goldgate.yaml").read_text().replace("golden.csv", cases)
    example.write("public.yaml", suite)
    _, report = example.json("run", "public.yaml", "--set", f"docs={folder / 'docs'}", "--release")
    sizes = {name: group["cases"] for name, group in report["groups"].items()}
    assert sizes == {"routine": 8, "ambiguous": 4, "refuse": 3}
    assert report["counts"]["errors"] == 0
    assert report["metrics"]["hit@1"]["value"] > 0.5


@pytest.mark.parametrize(
    ("says", "case", "status"),
    [
        (Says("You have 27 days [holidays.md#1]."), "r01", "pass"),
        (Says("You have 27 days [pay.md#1]."), "r01", "fail"),
        (Says("You have 27 days [holidays.md#1]", stop="cut"), "r01", "error"),
        (Says("The handbook does not cover this."), "x02", "pass"),
    ],
)
def test_a_real_model_answers_from_the_prompt_and_passages(example, says, case, status):
    asked = []
    with Provider("openai") as provider:
        provider.replies = lambda body: asked.append(json.dumps(body)) or says
        model = f"model={json.dumps(provider.spec())}"
        _, report = example.json("run", "--only", case, "--set", model, env={"OPENAI_API_KEY": KEY})
    assert report["cases"][0]["status"] == status
    assert "Decline when" in asked[0]
    assert ".md#" in asked[0].split("Passages")[1]
