import pytest
from agents import Agent, GuardrailFunctionOutput, Runner, function_tool, output_guardrail

from tests.isolated.frameworks.agent_checks import RecipeChecks, Served, calls_of, in_order
from tests.isolated.frameworks.shop_tools import restock

A1 = {"sku": "A-1"}


class TestRecipe(RecipeChecks):
    section = "OpenAI Agents SDK"


def depot():
    return Agent(name="Depot", model="gpt-5.4", tools=[function_tool(restock)])


class TestAgents(Served):
    def test_after_a_hand_off_the_other_agent_calls_pays_and_goes_on(self, model, play):
        model.think = in_order([("transfer_to_depot", {})], [("restock", A1)], "Ordered.", "Bye.")
        run = play(Agent(name="Desk", model="gpt-5.4-mini", handoffs=[depot()]), "More", "Thanks")
        assert calls_of(run, "name", "agent") == [("transfer_to_depot", None), ("restock", "Depot")]
        assert [call["model"] for call in run["model_calls"]] == ["gpt-5.4-mini", *["gpt-5.4"] * 3]

    def test_an_agent_as_a_tool_shows_its_calls_and_cost(self, model, play):
        model.think = in_order([("ask", {"input": "x"})], [("restock", A1)], "Inner.", "Outer.")
        tools = [depot().as_tool("ask", "Ask the depot.")]
        run = play(Agent(name="Desk", model="gpt-5.4-mini", tools=tools), "More")
        assert calls_of(run, "name", "agent", "result") == [
            ("ask", None, "Inner."),
            ("restock", "Depot", "ordered"),
        ]
        assert (
            sorted(c["model"] for c in run["model_calls"]) == ["gpt-5.4"] * 2 + ["gpt-5.4-mini"] * 2
        )

    def test_a_tool_that_raises_has_an_error(self, model, play):
        @function_tool
        def restock(sku: str) -> str:
            raise KeyError(sku)

        assert play(Agent(name="Desk", tools=[restock]), "Order A-1")["tool_calls"][0]["error"]

    def test_a_tripwire_is_a_decline_that_keeps_the_calls_made(self, model, play):
        trip = output_guardrail(lambda *_: GuardrailFunctionOutput(None, True))
        run = play(depot().clone(output_guardrails=[trip]), "Order A-1")
        assert (run["termination"], run["declined"], run["answer"]) == ("GUARD_HALT", True, "")
        assert calls_of(run, "name") == [("restock",)]

    def test_options_reach_the_runner(self, model, play):
        run = play(depot(), "Order A-1", options={"max_turns": 1})
        assert (run["termination"], len(run["tool_calls"])) == ("MAX_STEPS", 1)

    @pytest.mark.parametrize(("decide", "status"), [("approve", "executed"), ("reject", "blocked")])
    def test_a_function_may_decide_on_an_approval(self, model, play, decide, status):
        agent = Agent(name="Desk", tools=[function_tool(restock, needs_approval=True)])

        async def answer(query):
            paused = await Runner.run(agent, query)
            state = paused.to_state()
            getattr(state, decide)(paused.interruptions[0])
            return await Runner.run(agent, state)

        (call,) = play(answer, "Order A-1")["tool_calls"]
        assert (call["args"], call.get("status", "executed")) == (A1, status)
