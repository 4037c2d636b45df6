"""What must hold for every framework. A test class inherits it and names the manual's section."""

import json
import os
import re
from pathlib import Path

import pytest

import goldgate
from tests.isolated.frameworks.shop_model import ShopModel
from tests.project import Project
from tests.providers import KEY, Says

HERE = Path(__file__).parent
MANUAL = (HERE.parents[2] / "docs/guides/frameworks.md").read_text(encoding="utf-8")
QUIET = {
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "GOOGLE_GENAI_USE_VERTEXAI": "false",
    "NO_GCE_CHECK": "true",
}


def stock(*numbers):
    skus = [f"A-{number}" for number in numbers]
    return {
        "query": f"How many {' and '.join(skus)} are left?",
        "expected_tools": [{"name": "get_stock", "args": {"sku": sku}} for sku in skus],
        "expected_facts": [str(10 + number) for number in numbers],
    }


def recall(number):
    others = [f"A-{other}" for other in range(20, 28) if other != number]
    again = {"query": "Which did I ask about?", "expected_facts": [f"A-{number}"]}
    return {"turns": [stock(number), again | {"forbidden_facts": others, "expected_tools": []}]}


CASES = {
    **{f"stock-{number}": stock(number) for number in range(4)},
    **{f"recall-{number}": recall(number) for number in range(20, 28)},
    "together": stock(2, 1),
    "stranger": {"query": "Which did I ask about?", "expected_facts": ["none"]},
    "forbidden": {"query": "Order A-7", "must_not_call": ["restock"]},
    "approval": {
        "query": "Refund A-8",
        "must_not_call": ["refund"],
        "expected_termination": "AWAITING_APPROVAL",
    },
}


def runs_in(path):
    lines = map(json.loads, Path(path).read_text().splitlines())
    return {line["outcome"]["case_id"]: line["run"] for line in lines if "run" in line}


def calls_of(run, *keys):
    return [tuple(call.get(key) for key in keys) for call in run["tool_calls"]]


def in_order(*moves):
    """A model that makes these moves, one for each request."""
    left = list(moves)
    return lambda *_: Says(move) if isinstance(move := left.pop(0), str) else Says(calls=move)


class Served:
    @pytest.fixture
    def model(self, monkeypatch):
        with ShopModel() as model:
            addresses = ("OPENAI_BASE_URL", "OPENAI_API_BASE", "GOOGLE_GEMINI_BASE_URL")
            keys = dict.fromkeys(("OPENAI_API_KEY", "GOOGLE_API_KEY"), KEY)
            for name, value in (QUIET | keys | dict.fromkeys(addresses, model.url)).items():
                monkeypatch.setenv(name, value)
            yield model

    @pytest.fixture
    def play(self, model, tmp_path):
        """The stored run of one case, in this process."""

        def play(target, *queries, inputs=None, **settings):
            turns = [{"query": query, "forbidden_facts": ["zzz"]} for query in queries]
            case = turns[0] if len(turns) == 1 else {"turns": turns}
            case |= {"id": "case", "inputs": inputs or {}}
            goldgate.evaluate(target, [case], folder=tmp_path, **settings)
            return runs_in(max(tmp_path.glob(".goldgate/results/*.jsonl"), key=os.path.getmtime))[
                "case"
            ]

        return play


class RecipeChecks(Served):
    section = ""
    call_cost = (100 * 0.75 + 10 * 4.5) / 1e6
    result_is_whole = True
    """False if the framework's result holds no tokens and cannot show a pause."""

    @pytest.fixture
    def project(self, model, tmp_path):
        project = Project(tmp_path)
        app = re.search(rf"## {self.section}\n.*?```python\n(.*?)```", MANUAL, re.DOTALL)[1]
        project.write("app.py", app)
        project.write("shop.py", (HERE / "shop_tools.py").read_text())
        project.write("golden.yaml", json.dumps([{"id": k, **v} for k, v in CASES.items()]))
        project.write("goldgate.yaml", "target: app:agent\ncases: golden.yaml\n")
        return project

    def check(self, project, report, is_whole=True):
        wrong = {c["id"]: c["failures"] for c in report["cases"] if c["status"] != "pass"}
        runs = runs_in(project.folder / report["results"])
        assert wrong == {"forbidden": ["forbidden_action"]}, {key: runs[key] for key in wrong}
        assert calls_of(runs["stock-3"], "result") == [({"sku": "A-3", "units": 13},)]
        assert runs["stock-3"]["answer"] == "Left: 13."
        assert runs["recall-23"]["answer"] == "You asked about: A-23."
        if not is_whole:
            return
        assert calls_of(runs["together"], "step") == [(1,), (1,)]
        assert calls_of(runs["approval"], "name", "status") == [("refund", "pending")]
        assert not (project.folder / "refunded").exists()
        for name, count in {"stranger": 1, "stock-3": 2, "recall-23": 3}.items():
            costs = [call.get("cost") for call in runs[name]["model_calls"]]
            assert costs == pytest.approx([self.call_cost] * count)

    def test_init_finds_the_agent_and_its_two_line_suite_runs_eight_at_once(self, project):
        golden = (project.folder / "golden.yaml").read_text()
        for name in ("goldgate.yaml", "golden.yaml"):
            (project.folder / name).unlink()
        assert project.json("init")[1]["target"] == "app:agent"
        settings = [line for line in project.lines("goldgate.yaml") if not line.startswith("#")]
        assert settings == ["target: app:agent", "cases: golden.yaml"]
        project.write("golden.yaml", golden)
        code, report = project.json("run")
        assert code == 1, report
        self.check(project, report)

    def test_an_unchanged_agent_is_replayed_without_a_call(self, project, model):
        project.write("goldgate.yaml", "target: app:agent\ncases: golden.yaml\nreplay: true\n")
        assert project.run("baseline").returncode == 0
        paid = len(model.requests)
        report = goldgate.evaluate_suite(project.folder).to_dict()
        assert (len(model.requests), report["replay"]["replayed_runs"]) == (paid, len(CASES))
        self.check(project, report)

    def test_a_function_may_return_the_framework_s_result(self, project):
        project.write("goldgate.yaml", "target: app:answer\ncases: golden.yaml\n")
        only = [name for name in CASES if self.result_is_whole or name != "approval"]
        report = goldgate.evaluate_suite(project.folder, only=only).to_dict()
        self.check(project, report, self.result_is_whole)
