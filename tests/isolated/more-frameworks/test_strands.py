import asyncio
import json

import pytest
from strands import Agent, tool
from strands.models.openai import OpenAIModel
from strands.multiagent import GraphBuilder, Swarm
from strands.session import FileSessionManager

import goldgate
from tests.isolated.frameworks.agent_checks import RecipeChecks, Served, calls_of, in_order
from tests.isolated.frameworks.shop_tools import restock
from tests.providers import Provider, Raw

A1 = {"sku": "A-1"}


class TestRecipe(RecipeChecks):
    section = "Strands"


def agent(*tools, **settings):
    model = OpenAIModel(model_id="gpt-5.4-mini")
    return Agent(model, tools=list(tools), callback_handler=None, **settings)


class TestAgents(Served):
    def test_spans_tell_the_calls_beside_the_threading_instrumentor(self, model, play):
        run = play(lambda query: str(agent(tool(restock))(query)), "Order A-1")
        assert calls_of(run, "name", "args") == [("restock", A1)]
        assert len(run["model_calls"]) == 2

    def test_the_stream_of_a_swarm_is_read_over_http(self, model, play):
        hand_off = ("handoff_to_agent", {"agent_name": "depot", "message": "More"})
        model.think = in_order([hand_off], "Passed on.", [("restock", A1)], "Ordered.")
        swarm = Swarm([agent(name="desk"), agent(tool(restock), name="depot")])

        async def events():
            return [json.dumps(event, default=repr) async for event in swarm.stream_async("More")]

        reply = Raw("".join(f"data: {event}\n\n" for event in asyncio.run(events())).encode())
        reply.headers = {"Content-Type": "text/event-stream"}
        with Provider("openai", [reply]) as service:
            run = play({"http": service.url}, "More")
        assert calls_of(run, "name", "agent") == [("handoff_to_agent", None), ("restock", "depot")]
        assert (run["answer"], len(run["model_calls"])) == ("Ordered.", 4)

    def test_an_agent_as_a_tool_shows_its_calls_and_the_originals_stay_unused(self, model, play):
        inner = agent(tool(restock), name="depot")
        outer = agent(inner.as_tool())
        model.think = in_order([("depot", {"input": "x"})], [("restock", A1)], "Inner.", "Outer.")
        run = play(outer, "More")
        assert calls_of(run, "name", "agent") == [("depot", None), ("restock", "depot")]
        assert (run["answer"], len(run["model_calls"])) == ("Outer.", 4)
        assert not run.get("interim_texts")
        assert outer.messages == inner.messages == []

    def test_a_graph_s_result_names_the_agent_of_each_call(self, model, play):
        def answer(query):
            builder = GraphBuilder()
            builder.add_node(agent(), "desk")
            builder.add_node(agent(tool(restock)), "depot")
            builder.add_edge("desk", "depot")
            return builder.build()(query)

        model.think = in_order("Passing on.", [("restock", A1)], "Ordered.")
        run = play(answer, "More")
        assert (run["answer"], calls_of(run, "name", "agent")) == (
            "Ordered.",
            [("restock", "depot")],
        )

    def test_a_stored_session_is_refused(self, model, tmp_path):
        stored = agent(session_manager=FileSessionManager("one", str(tmp_path)))
        with pytest.raises(goldgate.InputError, match="all runs would share the session"):
            goldgate.evaluate(stored, [{"query": "Hi", "expected_tools": []}], folder=tmp_path)
