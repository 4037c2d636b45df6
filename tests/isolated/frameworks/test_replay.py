"""Replay through the real command, for agents that return only text and know nothing of it."""

from textwrap import dedent

import pytest

from tests.project import Project
from tests.providers import Says
from tests.replay.provider import StockModel, think
from tests.replay.stock_suite import check_replay, stock_suite

TOOL = '''
import json, os

def get_stock(sku: str) -> str:
    """Units in stock."""
    return json.dumps({"units": 0 if sku == os.environ.get("SOLD_OUT") else int(sku[2:]) + 10})
'''
LANGGRAPH = """
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    graph = create_agent(ChatOpenAI(model="model-1"), [get_stock], system_prompt="Never guess.")

    def answer(query):
        return graph.invoke({"messages": [("user", query)]})["messages"][-1].content
"""
PYDANTIC_AI = """
    from pydantic import BaseModel
    from pydantic_ai import Agent

    class Reply(BaseModel):
        text: str

    agent = Agent("openai-chat:model-1", tools=[get_stock], output_type=Reply)

    async def answer(query):
        return (await agent.run(query)).output.text
"""
OPENAI_AGENTS = """
    from agents import Agent, Runner, function_tool, set_tracing_disabled

    set_tracing_disabled(True)
    agent = Agent("stock", instructions="Never guess.", model="model-1", tools=[function_tool(get_stock)])

    async def answer(query):
        return (await Runner.run(agent, query)).final_output
"""  # noqa: E501


def through_output_tool(body):
    said = think(body)
    return said if said.calls else Says(calls=[("final_result", {"text": said.text})])


@pytest.mark.parametrize(
    ("app", "api"),
    [(LANGGRAPH, "chat"), (PYDANTIC_AI, "chat"), (OPENAI_AGENTS, "responses")],
    ids=["langgraph", "pydantic-ai", "openai-agents"],
)
def test_an_unchanged_agent_makes_no_call(tmp_path, app, api):
    project = Project(tmp_path)
    with StockModel(api) as model:
        if app is PYDANTIC_AI:
            model.think = through_output_tool
        stock_suite(project, model, TOOL + dedent(app), "replay: {output_tools: final_result}")
        project.environment |= {"LANGSMITH_TRACING": "false", "OPENAI_AGENTS_DISABLE_TRACING": "1"}
        check_replay(project, model)
