import json
from typing import Annotated, TypedDict

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain.agents.structured_output import ToolStrategy
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnablePassthrough
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_store
from langgraph.func import entrypoint
from langgraph.graph import MessagesState, StateGraph, add_messages
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, interrupt
from pydantic import BaseModel

import goldgate
from tests.isolated.frameworks.agent_checks import RecipeChecks, Served, calls_of, in_order
from tests.isolated.frameworks.shop_tools import get_stock, restock
from tests.project import Project, echo_cases
from tests.providers import Failure

A1 = {"sku": "A-1"}


class TestRecipe(RecipeChecks):
    section = "LangGraph and LangChain"


class Shelf(BaseRetriever):
    def _get_relevant_documents(self, query):
        return [Document("Returns take 30 days.", id="r1", metadata={"source": "returns.md"})]


SHELF = [{"text": "Returns take 30 days.", "id": "r1", "document": "returns.md"}]


def chat():
    return ChatOpenAI(model="gpt-5.4-mini", max_retries=0)


def graph_of(state, *nodes, **settings):
    return (
        StateGraph(state).add_sequence(nodes).set_entry_point(nodes[0].__name__).compile(**settings)
    )


class TestAgents(Served):
    def test_the_last_message_alone_cannot_pass_a_prohibition(self, model, tmp_path):
        agent = create_agent(chat(), [restock])

        def answer(query):
            return agent.invoke({"messages": [("user", query)]})["messages"][-1]

        case = {"query": "Order A-1", "must_not_call": ["restock"]}
        found = goldgate.evaluate(answer, [case], folder=tmp_path, traces=False)
        assert found.to_dict()["counts"]["passed"] == 0
        assert {(r.answer, r.tool_calls, r.cost) for r in found.runs()} == {("Done.", None, None)}

    def test_recorded_traffic_shows_what_the_last_message_does_not(self, model, play):
        agent = create_agent(chat(), [restock])

        def answer(query):
            return agent.invoke({"messages": [("user", query)]})["messages"][-1]

        run = play(answer, "Order A-1", replay=True, traces=False)
        assert calls_of(run, "name", "result") == [("restock", "ordered")]
        assert [call["cost"] for call in run["model_calls"]] == [pytest.approx(120e-6)] * 2

    def test_a_hand_off_is_no_error_and_later_calls_name_their_agent(self, model, play):
        @tool
        def transfer_to_depot():
            """Hand over."""
            return Command(goto="depot", graph=Command.PARENT)

        builder = StateGraph(MessagesState).set_entry_point("desk")
        builder.add_node("desk", create_agent(chat(), [transfer_to_depot]), destinations=("depot",))
        builder.add_node("depot", create_agent(chat(), [restock]))
        model.think = in_order([("transfer_to_depot", {})], [("restock", A1)], "Ordered.")
        run = play(builder.compile(), "More, please")
        assert calls_of(run, "name", "agent", "error") == [
            ("transfer_to_depot", None, None),
            ("restock", "depot", None),
        ]
        assert (run["answer"], len(run["model_calls"])) == ("Ordered.", 3)

    def test_an_agent_within_a_tool_shows_its_calls(self, model, play):
        inner = create_agent(chat(), [restock], name="depot")

        @tool
        def ask_depot(text: str):
            """Ask."""
            return inner.invoke({"messages": [("user", text)]})["messages"][-1].text

        model.think = in_order(
            [("ask_depot", {"text": "x"})], [("restock", A1)], "Inner.", "Outer."
        )
        run = play(create_agent(chat(), [ask_depot]), "More, please")
        assert calls_of(run, "name", "agent", "result") == [
            ("ask_depot", None, "Inner."),
            ("restock", "depot", "ordered"),
        ]
        assert (run["answer"], run.get("interim_texts")) == ("Outer.", None)

    @pytest.mark.parametrize("saver", [None, InMemorySaver()])
    def test_an_interrupt_in_one_tool_leaves_the_other_executed(self, model, play, saver):
        def refund(sku: str):
            """Refund."""
            return interrupt("Approve?")

        model.think = in_order([("get_stock", A1), ("refund", A1)])
        run = play(create_agent(chat(), [get_stock, refund], checkpointer=saver), "Refund")
        assert [status or "executed" for (status,) in calls_of(run, "status")] == [
            "executed",
            "pending",
        ]
        assert (run["answer"], run["termination"]) == ("Approve?", "AWAITING_APPROVAL")

    @pytest.mark.parametrize("saver", [None, InMemorySaver()])
    def test_a_breakpoint_is_a_pause_and_takes_no_further_message(self, model, play, saver):
        agent = create_agent(chat(), [restock], checkpointer=saver, interrupt_before=["tools"])
        run = play(agent, "Order A-1", "Yes")
        assert calls_of(run["turns"][0], "status") == [("pending",)]
        assert "awaits approval" in run["error"]

    def test_sync_middleware_works(self, model, play):
        passing = wrap_tool_call(lambda request, handler: handler(request))
        agent = create_agent(chat(), [get_stock], middleware=[passing])
        run = play(agent, "How many A-1?", "Which did I ask about?")
        assert (len(run["tool_calls"]), run["answer"]) == (1, "You asked about: A-1.")

    def test_a_message_that_is_tried_again_is_in_the_conversation_once(self, model, play):
        def reply(body):
            return Failure(429) if len(model.requests) in (1, 3) else model.reply(body)

        model.replies = reply
        agent = create_agent(chat(), [], checkpointer=InMemorySaver())
        run = play(agent, "Hello A-1", "Which did I ask about, A-2?", rate_limit_retries=2)
        assert run["answer"] == "You asked about: A-1 A-2."

    def test_structured_output_is_the_answer_and_no_call(self, model, play):
        class Count(BaseModel):
            units: int

        model.think = in_order([("Count", {"units": 3})])
        run = play(create_agent(chat(), [], response_format=ToolStrategy(Count)), "Count")
        assert (json.loads(run["answer"]), run["tool_calls"]) == ({"units": 3}, [])

    def test_the_recursion_limit_ends_the_run(self, model, play):
        model.think = lambda *_: in_order([("restock", A1)])()
        options = {"config": {"recursion_limit": 4}}
        run = play(create_agent(chat(), [restock]), "Order", options=options)
        assert (run["termination"], len(run["tool_calls"])) == ("MAX_STEPS", 2)

    def test_a_chain_gives_its_contexts_and_cost(self, model, play):
        prompt = ChatPromptTemplate.from_template("{context} {question}")
        chain = {"context": Shelf(), "question": RunnablePassthrough()} | prompt | chat()
        run = play(chain | StrOutputParser(), "Returns?")
        assert (run["answer"], run["contexts"]) == ("Hello.", SHELF)
        assert run["model_calls"][0]["cost"] > 0
        assert play(Shelf(), "Returns?")["contexts"] == SHELF
        assert play(chat(), "A-1", "Which did I ask about?")["answer"] == "You asked about: A-1."

    def test_a_graph_without_messages_takes_inputs_and_gives_its_documents(self, model, play):
        class State(TypedDict):
            question: str
            tone: str
            documents: list
            generation: str

        def write(state):
            found = Shelf().invoke(state["question"])
            return {"documents": found, "generation": f"{state['tone']} {state['question']}"}

        graph = graph_of(State, write)
        run = play(graph, "one", "two", inputs={"tone": "Dear"})
        assert (run["answer"], run["turns"][1]["contexts"]) == ("Dear two", SHELF)
        run = play(lambda query: graph.invoke({"question": query, "tone": "Dear"}), "one")
        assert (run["answer"], run["contexts"], run.get("tool_calls")) == ("Dear one", SHELF, None)

    def test_a_state_with_no_answer_is_an_error_and_is_not_graded(self, model, play):
        class State(TypedDict):
            question: str
            documents: list

        def fetch(state):
            return {"documents": Shelf().invoke(state["question"])}

        assert "none is known to hold the answer" in play(graph_of(State, fetch), "one")["error"]

    def test_a_node_s_own_messages_count_and_a_store_is_not_shared(self, model, play):
        def work(state):
            visits = len(get_store().search(("visits",)))
            get_store().put(("visits",), str(visits), {})
            call = {"name": "restock", "args": A1, "id": f"c{visits}"}
            said = [AIMessage("", tool_calls=[call]), ToolMessage("ok", tool_call_id=call["id"])]
            return {"messages": [*said, AIMessage(f"Visit {visits}")]}

        graph = graph_of(MessagesState, work, store=InMemoryStore())
        for _ in range(2):
            run = play(graph, "one", "two")
            assert (run["answer"], calls_of(run, "result")) == ("Visit 1", [("ok",), ("ok",)])

    def test_sync_nodes_of_many_runs_work_at_once(self, tmp_path):
        project = Project(tmp_path)
        app = """
            from threading import Barrier
            from langgraph.graph import MessagesState, StateGraph

            everyone = Barrier(40, timeout=60)

            def echo(state):
                everyone.wait()
                return {"messages": [("ai", state["messages"][-1].text)]}

            answer = StateGraph(MessagesState).add_node(echo).set_entry_point("echo").compile()
        """
        project.suite(app, echo_cases(40), "concurrency: 40")
        assert project.run("run").returncode == 0

    def test_the_context_has_its_schema_s_defaults(self, play):
        class Context(BaseModel):
            greeting: str = "Hello"

        def greet(state, runtime):
            return {"messages": [("ai", runtime.context.greeting)]}

        builder = StateGraph(MessagesState, context_schema=Context)
        graph = builder.add_node(greet).set_entry_point("greet").compile()
        assert play(graph, "Hi")["answer"] == "Hello"
        assert play(graph, "Hi", inputs={"context": {"greeting": "Yo"}})["answer"] == "Yo"

    def test_other_forms_of_state_and_result_are_read(self, model, play):
        class State(BaseModel):
            messages: Annotated[list, add_messages]

        def work(state):
            return {"messages": [chat().invoke(state.messages)]}

        @entrypoint()
        def function(query):
            return chat().invoke(query).text

        graph = graph_of(State, work)
        targets = [
            graph,
            function,
            lambda query: graph.invoke({"messages": [query]}, version="v2"),
            lambda query: graph.invoke({"messages": [query]})["messages"],
        ]
        for target in targets:
            run = play(target, "Hi")
            assert (run["answer"], run["tool_calls"]) == ("Hello.", [])
            assert run["model_calls"][0]["cost"] == pytest.approx(120e-6)

    def test_the_threading_instrumentor_works_beneath_our_own_wrappers(self, model, play):
        from opentelemetry.instrumentation.threading import ThreadingInstrumentor

        ThreadingInstrumentor().instrument()
        try:
            run = play(create_agent(chat(), [restock]), "Order A-1", replay=True, traces=True)
        finally:
            ThreadingInstrumentor().uninstrument()
        assert calls_of(run, "result") == [("ordered",)]

    def test_two_instrumentors_count_each_call_once(self, model, play):
        from openinference.instrumentation.langchain import LangChainInstrumentor
        from openinference.instrumentation.openai import OpenAIInstrumentor

        agent = create_agent(chat(), [get_stock])
        both = LangChainInstrumentor(), OpenAIInstrumentor()
        for each in both:
            each.instrument()
        try:
            run = play(
                lambda query: agent.invoke({"messages": [("user", query)]})["messages"][-1],
                "How many A-1 and A-2?",
            )
        finally:
            for each in both:
                each.uninstrument()
        assert calls_of(run, "args", "step") == [(A1, 1), ({"sku": "A-2"}, 1)]
        assert [call["cost"] for call in run["model_calls"]] == [pytest.approx(120e-6)] * 2
