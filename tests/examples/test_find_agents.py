import json

import pytest

from goldgate._util.imports import import_object
from goldgate.examples.find_agents import find_agents
from tests.project import Project

GRAPH = "from langgraph.graph import StateGraph\n"
SDK = "from agents import Agent\n"


def targets(folder, files):
    for name, text in files.items():
        Project(folder).write(name, text)
    return [each.target for each in find_agents(folder)]


@pytest.mark.parametrize(
    "source",
    [
        f"{GRAPH}builder = StateGraph(dict)\nx = builder.compile()",
        f"{GRAPH}x = StateGraph(dict)\nx = x.compile().with_config(tags=[])",
        f"{GRAPH}x = StateGraph(dict).add_node(f).add_edge('a', 'b').compile()",
        f"{GRAPH}def build():\n    g = StateGraph(dict)\n    return g.compile()\nx = build()",
        "from langgraph.prebuilt import create_react_agent as make\nx = make(m, [])",
        "import langchain.agents\nx = langchain.agents.create_agent(m)",
        "import agents as sdk\nx = sdk.Agent[Deps](name='a')",
        "from pydantic_ai import Agent\nx: Agent[None, str] = Agent('m')",
        "from strands import Agent\nwith client:\n    x = Agent()",
        "from google.adk.agents.llm_agent import LlmAgent\nx = LlmAgent(name='a')",
        "from llama_index.core import VectorStoreIndex as V\ni = V.from_documents(d)\n"
        "x = i.as_query_engine()",
    ],
)
def test_each_way_to_build_an_agent_is_found(tmp_path, source):
    assert targets(tmp_path, {"app.py": source}) == ["app:x"]


@pytest.mark.parametrize(
    "files",
    [
        {"app.py": f"{GRAPH}import re\nx = re.compile('a')\ny = StateGraph(dict)"},
        {"app.py": f"{SDK}if __name__ == '__main__':\n    x = Agent()"},
        {"app.py": f"{SDK}x = Agent(", "b.py": f"{SDK}x = y\ny = x\nz = {'(' * 500}"},
        {"app.py": f"{SDK}def f():\n    return f()\nx = f()\ny = z\nz = y"},
        {"env/pyvenv.cfg": "", "env/a.py": f"{SDK}x = Agent()", "tests/b.py": f"{SDK}x = Agent()"},
        {"agents/__init__.py": "class Agent: ...", "app.py": f"{SDK}x = Agent()"},
        {"langgraph.json": '{"graphs": {"a": "../x.py:y", "b": 3}}'},
    ],
)
def test_what_is_no_usable_agent_is_passed_over(tmp_path, files):
    assert targets(tmp_path, files) == []


def test_the_agent_that_uses_the_others_comes_first(tmp_path):
    main = (
        f"{SDK}from .depot import agent\nbilling = Agent()\ndesk = Agent(handoffs=[agent, billing])"
    )
    files = {"__init__.py": "", "depot.py": f"{SDK}agent = Agent()", "main.py": main}
    found = targets(tmp_path, {f"src/shop/{name}": text for name, text in files.items()})
    assert found == ["shop.main:desk", "shop.depot:agent", "shop.main:billing"]


def test_an_agent_built_by_a_function_of_another_file_is_found(tmp_path):
    main = "from factory import build, other\nagent = build()\nx = other()"
    factory = f"{SDK}def build():\n    return Agent()\ndef other():\n    return 1"
    assert targets(tmp_path, {"main.py": main, "factory.py": factory}) == ["main:agent"]


def test_init_says_when_a_project_has_no_agent_that_it_knows(project):
    project.write("bot.py", "def reply(query): ...")
    assert "Found no agent" in project.run("init").stdout


def test_a_package_under_src_needs_no_install(tmp_path):
    for name in ("one", "two"):
        Project(tmp_path).write(f"{name}/src/under_src/__init__.py", f"agent = '{name}'")
        assert import_object("under_src:agent", tmp_path / name) == name


def test_a_deployed_graph_comes_first(tmp_path):
    files = {"langgraph.json": json.dumps({"graphs": {"main": "./my app/graph.py:graph"}})}
    files |= {"my app/graph.py": "graph = made_elsewhere()", "app.py": f"{SDK}x = Agent()"}
    assert targets(tmp_path, files) == ["my app/graph.py:graph", "app:x"]


def test_init_writes_the_suite_and_runs_none_of_the_code(project):
    project.write("app.py", f"open('ran', 'w')\n{SDK}helper = Agent()\nagent = Agent()")
    done = project.run("init", "--ci", "github")
    assert "Found app:agent (OpenAI Agents SDK)" in done.stdout
    suite = [
        "target: app:agent",
        "cases: golden.yaml",
        "# replay: true",
        "# Also found: app:helper",
    ]
    assert [line.partition("  #")[0] for line in project.lines("goldgate.yaml")] == suite
    assert project.run("cases", "check").returncode == 0
    assert '      GOLDGATE_EXTRAS: "prices"' in project.lines(".github/workflows/goldgate.yml")
    assert not (project.folder / "ran").exists()
