"""A suite of stock questions for the stand-in model, and what replay must do with any agent."""

from pathlib import Path

from tests.providers import AWS_ENVIRONMENT, KEY
from tests.replay.agents import QUERIES

CASES = [
    {"id": f"c{n}", "query": query, "expected_facts": [str(n + 10), str(n + 110)]}
    | {"expected_tools": ["get_stock", "get_stock"]}
    for n, query in enumerate(QUERIES)
]


def stock_suite(project, model, app, settings="replay: true"):
    project.suite(app, CASES, f"concurrency: 16\n{settings}")
    kept = {
        name: value
        for name, value in project.environment.items()
        if not name.startswith(("AWS_", "OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_"))
    }
    project.environment = kept | AWS_ENVIRONMENT
    project.environment |= {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": KEY}
    roots = filter(None, [kept.get("PYTHONPATH"), str(Path(__file__).parents[2])])
    project.environment["PYTHONPATH"] = ":".join(roots)


def answers(project, document):
    from goldgate.recordings.results_file import read_recorded

    recorded = read_recorded(project.folder / document["results"])
    return {each.case_id: each.run.answer for each in recorded}


def check_replay(project, model):
    """The agent's tool must report no units of the SKU in the variable SOLD_OUT."""
    code, measured = project.json("baseline", "--repeats", "1")
    assert (code, measured["failing"], len(model.requests)) == (0, [], 32), measured
    assert KEY not in "".join(path.read_text() for path in project.folder.rglob("*.json*"))

    code, verdict = project.json("run")
    assert (code, verdict["replay"]["replayed_runs"], len(model.requests)) == (0, 16, 32), verdict
    assert (answers(project, verdict), verdict["changes"]) == (answers(project, measured), [])
    assert verdict["metrics"]["input_tokens"]["value"] == 200

    code, verdict = project.json("run", "--offline", env={"SOLD_OUT": "A-3", "OPENAI_API_KEY": ""})
    assert (code, verdict["replay"]["replayed_calls"], len(model.requests)) == (4, 31, 32), verdict
    [change] = verdict["changes"]
    assert (change["kind"], change["after"], change["cases"]) == ("tool_result", "0", ["c3"])
