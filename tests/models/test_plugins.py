"""A provider that another package adds, in suites that the real command runs."""

import json

import pytest

from tests.plugins import install_plugin
from tests.project import echo_cases

PLUGIN = """
    from goldgate import ModelCall
    from goldgate.models import Provider, Reply

    class Acme:
        "`acme:echo` repeats the last message, and any other model says its own id."

        def __init__(self, spec):
            if spec.model_id == "crash":
                raise KeyError("region")
            self.name, self.says = spec.model, spec.model_id
            self.identity = None if spec.model_id == "anonymous" else [spec.temperature]

        async def complete(self, request):
            text = request.messages[-1].text if self.says == "echo" else self.says
            if request.output_schema:
                text = '{"reason": "As stated.", "verdict": "%s"}' % self.says
            return Reply(text, call=ModelCall(self.name, 3, 1))

        async def embed(self, texts):
            return [[1.0, len(text)] for text in texts], []

    PROVIDER = Provider(Acme, settings={"temperature"}, embedder=Acme)
"""
ECHO = "def answer(query):\n    return query"
JUDGED = [{"query": "Paris", "reference_answer": "The capital of France"}]


@pytest.fixture(autouse=True)
def plugin(project):
    providers = {"acme": "acme_models:PROVIDER", "broken": "acme_models:Acme"}
    install_plugin(project, {"acme_models": PLUGIN}, {"goldgate.providers": providers})


def test_a_plugins_model_drives_a_harness_and_is_named_in_its_spans(project):
    project.write("golden.json", json.dumps(echo_cases(2)))
    target = "target: {harness: {model: {model: 'acme:echo', temperature: 0}}}"
    project.write("goldgate.yaml", f"{target}\ncases: golden.json")
    assert project.run("run", env={"GOLDGATE_TRACE_FILE": "spans.jsonl"}).returncode == 0
    named = '"gen_ai.provider.name","value":{"stringValue":"acme"}'
    assert named in "".join(project.lines("spans.jsonl")).replace(" ", "")


def test_a_plugins_model_judges_and_no_other_model_gets_its_cached_verdict(project):
    for model, code in [("pass", 0), ("fail", 1)]:
        project.suite(ECHO, JUDGED, f"judge: acme:{model}")
        assert project.run("run").returncode == code


def test_a_plugins_model_leads_a_scenario(project):
    scenario = {"scenario": "Say hello.", "max_turns": 1, "expected_facts": "bonjour"}
    project.suite(ECHO, [scenario], "user: acme:bonjour")
    assert project.run("run").returncode == 0


def test_a_plugins_embedder_is_loaded(project):
    project.suite(ECHO, JUDGED, "judge: {model: 'acme:pass', embeddings: 'acme:vectors'}")
    assert project.run("run").returncode == 0


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("judge: acne:pass", "Did you mean 'acme'?"),
        ("user: {model: acme}", "bedrock:MODEL, acme:MODEL, broken:MODEL or module:object"),
        ("user: {model: 'acme:echo', region: eu}", "'region' does not apply to acme:echo"),
        ("user: {model: 'broken:x'}", "'broken' of the package acme-plugin is of type type, not"),
        ("judge: acme:crash", "loading acme:crash raised KeyError: 'region'"),
        ("judge: acme:anonymous", "lacks an `identity`"),
        ("judge: {model: rules, embeddings: 'anthropic:x'}", "names no embedding model"),
    ],
)
def test_a_mistake_is_one_error_at_its_line(project, setting, said):
    project.suite(ECHO, JUDGED, setting)
    done = project.run("run")
    assert done.returncode == 2
    assert said in " ".join(done.stderr.split())
    assert "goldgate.yaml, line 3" in done.stderr
