import json

import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, RunContext, Tool

from tests.isolated.frameworks.agent_checks import RecipeChecks, Served, calls_of, in_order
from tests.isolated.frameworks.shop_tools import get_stock, restock

MODEL = "openai-chat:gpt-5.4-mini"
A1 = {"sku": "A-1"}


class TestRecipe(RecipeChecks):
    section = "pydantic-ai"


class TestAgents(Served):
    def test_structured_output_is_the_answer_and_bad_arguments_never_ran(self, model, play):
        class Count(BaseModel):
            units: int

        model.think = in_order([("restock", {})], [("final_result", {"units": 3})])
        run = play(Agent(MODEL, tools=[restock], output_type=Count), "Count")
        assert json.loads(run["answer"]) == {"units": 3}
        assert calls_of(run, "name", "status") == [("restock", "invalid")]

    def test_an_input_gives_the_dependencies(self, model, play):
        def restock(context: RunContext[str], sku: str) -> str:
            return f"for {context.deps}"

        run = play(Agent(MODEL, tools=[restock]), "Order A-1", inputs={"deps": "Ann"})
        assert calls_of(run, "result") == [("for Ann",)]

    def test_a_delegate_s_tokens_count_and_leave_the_cost_unknown(self, model, play):
        async def restock(context: RunContext, sku: str) -> str:
            return (await Agent(MODEL).run("Hi", usage=context.usage)).output

        run = play(Agent(MODEL, tools=[restock]), "Order A-1", traces=False)
        assert [call["input_tokens"] for call in run["model_calls"]] == [100] * 3
        assert "names no model" in run["metadata"]["cost_unknown"]

    @pytest.mark.parametrize(("approved", "status"), [(True, "executed"), (False, "blocked")])
    def test_a_function_may_decide_on_an_approval(self, model, play, approved, status):
        tools = [Tool(restock, requires_approval=True)]
        agent = Agent(MODEL, tools=tools, output_type=[str, DeferredToolRequests])

        async def answer(query):
            paused = await agent.run(query)
            results = DeferredToolResults(approvals={"id0": approved})
            history = paused.all_messages()
            return await agent.run(message_history=history, deferred_tool_results=results)

        (call,) = play(answer, "Order A-1")["tool_calls"]
        assert (call["args"], call.get("status", "executed")) == (A1, status)

    def test_a_function_may_return_the_messages_or_a_finished_stream(self, model, play):
        agent = Agent(MODEL, tools=[get_stock])

        async def messages(query):
            return (await agent.run(query)).all_messages()

        async def stream(query):
            async with agent.run_stream(query) as result:
                await result.get_output()
            return result

        for target in (messages, stream):
            run = play(target, "How many A-1?")
            assert (run["answer"], calls_of(run, "args")) == ("Left: 11.", [(A1,)])
