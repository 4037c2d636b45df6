"""A real Phoenix server takes a run of Stockroom, and gives its spans back."""

import json
import subprocess
import sys
from pathlib import Path

from goldgate.tracing.read import spans_from_otlp
from tests.project import Project

VISIT = Path(__file__).with_name("visit.py")


def test_phoenix_returns_every_span_with_its_place_content_and_scores(tmp_path):
    project = Project(tmp_path)
    assert project.run("init", "--example", "stockroom").returncode == 0
    done = subprocess.run(
        ["unshare", "--map-root-user", "--net", sys.executable, VISIT],
        cwd=project.folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr

    lines = map(json.loads, project.lines("sent.jsonl"))
    sent = {span.span_id: span for line in lines for span in spans_from_otlp(line)}
    listed = json.loads((project.folder / "returned.json").read_text())
    returned = {span["context"]["span_id"]: span for span in listed}
    assert returned.keys() == sent.keys()
    assert len({span.attributes.get("goldgate.case.id") for span in sent.values()} - {None}) == 50
    kinds = {"invoke_agent": "AGENT", "chat": "LLM", "execute_tool": "TOOL"}
    for span_id, span in sent.items():
        back = returned[span_id]
        assert (back["name"], back["parent_id"]) == (span.name, span.parent_id)
        assert back["span_kind"] == kinds[span.attributes["gen_ai.operation.name"]]
        for key in ("gen_ai.tool.call.arguments", "gen_ai.usage.input_tokens", "goldgate.status"):
            assert back["attributes"].get(key) == span.attributes.get(key)
        assert [e["attributes"] for e in back["events"]] == [e.attributes for e in span.events]
