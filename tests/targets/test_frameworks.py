"""What needs no framework installed. The real ones are in tests/isolated."""

import pytest

from goldgate.targets import Request, read_reply
from tests.project import echo_cases

REQUEST = Request("Refund 9", {}, [], {}, "run")


@pytest.mark.parametrize(
    "message",
    [
        {"type": "ai", "content": "Done.", "tool_calls": [], "invalid_tool_calls": []},
        {"role": "assistant", "content": [{"text": "Done."}]},
        {"role": "assistant", "content": "Done.", "tool_calls": None},
    ],
)
def test_a_last_message_alone_leaves_the_calls_unknown(message):
    run = read_reply(message, REQUEST)
    assert (run.answer, run.tool_calls) == ("Done.", None)


def test_a_served_graph_s_interrupt_leaves_its_call_pending():
    asking = {
        "type": "ai",
        "content": "",
        "tool_calls": [{"name": "refund", "args": {}, "id": "1"}],
    }
    messages = [{"type": "human", "content": "Refund 9"}, asking]
    run = read_reply({"messages": messages, "__interrupt__": [{"value": "Approve?"}]}, REQUEST)
    assert (run.termination, run.tool_calls[0].status) == ("AWAITING_APPROVAL", "pending")


def test_a_plain_run_imports_none_of_it_and_a_package_named_agents_is_the_user_s(project):
    app = """
        import atexit, sys
        from agents.agent import Agent

        atexit.register(lambda: print(*sys.modules))
        agent = Agent()

        def answer(query):
            return {"answer": query, "tool_calls": [{"name": "look", "args": {}}]}
    """
    project.write("agents/agent.py", "class Agent:\n    __call__ = lambda self, query: query")
    project.suite(app, echo_cases(1))
    done = project.run("run")
    assert done.returncode == 0
    modules = set((done.stdout + done.stderr).split())
    assert "goldgate.targets.python" in modules
    assert not modules & {"goldgate.targets.frameworks", "goldgate.targets.pricing"}
    project.write("goldgate.yaml", "target: app:agent\ncases: golden.json")
    assert project.run("run").returncode == 0
