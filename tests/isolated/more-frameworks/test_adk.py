from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner
from google.adk.tools.agent_tool import AgentTool

from tests.isolated.frameworks.agent_checks import RecipeChecks, Served, calls_of, in_order
from tests.isolated.frameworks.shop_tools import restock

MODEL = "gemini-2.5-flash"
A1 = {"sku": "A-1"}


class TestRecipe(RecipeChecks):
    section = "Google ADK"
    call_cost = (100 * 0.3 + 10 * 2.5) / 1e6


def depot():
    return Agent(name="depot", model=MODEL, tools=[restock])


class TestAgents(Served):
    def test_after_a_hand_off_calls_name_their_agent(self, model, play):
        transfer = ("transfer_to_agent", {"agent_name": "depot"})
        model.think = in_order([transfer], [("restock", A1)], "Ordered.")
        run = play(Agent(name="desk", model=MODEL, sub_agents=[depot()]), "More")
        assert calls_of(run, "name", "agent") == [("transfer_to_agent", None), ("restock", "depot")]
        assert (run["answer"], run["tool_calls"][1]["result"]) == ("Ordered.", "ordered")

    def test_an_agent_as_a_tool_shows_its_calls_and_cost(self, model, play):
        model.think = in_order([("depot", {"request": "x"})], [("restock", A1)], "Inner.", "Outer.")
        run = play(Agent(name="desk", model=MODEL, tools=[AgentTool(depot())]), "More")
        assert calls_of(run, "name", "agent") == [("depot", None), ("restock", "depot")]
        assert (run["answer"], len(run["model_calls"])) == ("Outer.", 4)
        assert not run.get("interim_texts")

    def test_a_runner_starts_each_session_with_the_given_state(self, model, play):
        runner = InMemoryRunner(Agent(name="desk", model=MODEL, instruction="Serve {who}."))
        assert play(runner, "Hi", inputs={"state": {"who": "Ann"}})["answer"] == "Hello."
        assert "Serve Ann." in str(model.requests)

    def test_the_last_event_alone_leaves_the_calls_unknown(self, model, play):
        async def answer(query):
            return (await InMemoryRunner(depot()).run_debug(query, quiet=True))[-1]

        run = play(answer, "Order A-1", traces=False)
        assert (run["answer"], run.get("tool_calls")) == ("Done.", None)
