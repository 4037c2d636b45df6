from llama_index.core import Document, MockEmbedding, VectorStoreIndex
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.core.tools import QueryEngineTool
from llama_index.llms.openai import OpenAI

from tests.isolated.frameworks.agent_checks import RecipeChecks, Served, calls_of, in_order
from tests.isolated.frameworks.shop_tools import restock

A1 = {"sku": "A-1"}
SHELF = [("Returns take 30 days.", "returns.md")]


class TestRecipe(RecipeChecks):
    section = "LlamaIndex"
    result_is_whole = False


def llm():
    return OpenAI("gpt-5.4-mini")


def index():
    page = Document(text=SHELF[0][0], metadata={"file_name": SHELF[0][1]})
    return VectorStoreIndex.from_documents([page], embed_model=MockEmbedding(2))


def contexts_of(run):
    return [(each["text"], each["document"]) for each in run["contexts"]]


class TestAgents(Served):
    def test_after_a_hand_off_calls_name_their_agent(self, model, play):
        desk = FunctionAgent(name="desk", description="Greets.", llm=llm())
        depot = FunctionAgent(name="depot", description="Orders.", llm=llm(), tools=[restock])
        handoff = ("handoff", {"to_agent": "depot", "reason": "stock"})
        model.think = in_order([handoff], [("restock", A1)], "Ordered.")
        run = play(AgentWorkflow([desk, depot], root_agent="desk"), "More")
        assert calls_of(run, "name", "agent") == [("handoff", None), ("restock", "depot")]
        assert run["answer"] == "Ordered."

    def test_a_query_engine_gives_contexts_and_cost_also_as_a_tool(self, model, play):
        engine = index().as_query_engine(llm=llm())
        run = play(engine, "Returns?")
        assert (run["answer"], contexts_of(run)) == ("Hello.", SHELF)
        assert [call["cost"] > 0 for call in run["model_calls"]] == [True]
        assert contexts_of(play(lambda query: engine.query(query), "Returns?")) == SHELF
        assert contexts_of(play(index().as_retriever(), "Returns?")) == SHELF
        model.think = in_order([("search", {"input": "returns"})], "Inner.", "Outer.")
        tools = [QueryEngineTool.from_defaults(engine, "search", "Search.")]
        run = play(FunctionAgent(llm=llm(), tools=tools), "Returns?")
        assert (run["answer"], contexts_of(run), len(run["model_calls"])) == ("Outer.", SHELF, 3)

    def test_a_chat_engine_remembers_within_a_run_alone(self, model, play):
        engine = index().as_chat_engine(chat_mode="context", llm=llm())
        for sku in ("A-1", "A-2"):
            run = play(engine, sku, "Which did I ask about?")
            assert run["answer"] == f"You asked about: {sku}."

    def test_the_limit_on_iterations_ends_the_run(self, model, play):
        model.think = lambda *_: in_order([("restock", A1)])()
        agent = FunctionAgent(llm=llm(), tools=[restock])
        run = play(agent, "Order", options={"max_iterations": 2})
        assert run["termination"] == "MAX_STEPS"
        assert [status or "executed" for (status,) in calls_of(run, "status")] == [
            "executed",
            "blocked",
        ]
