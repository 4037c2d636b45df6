"""Each expectation was read from the file's own attributes."""

import pytest

from tests.tracing.read.factories import runs_in

HELM = ("helm_list_releases", {})
TRACES = {
    "agentevals/helm": ("list all Helm releases", "two Helm releases", [HELM], 3776, 130),
    "agentevals/k8s": ("list all Helm releases", "I would typically use Helm CLI", [], 2203, 139),
    "agentevals/tempo_export_with_batches": (
        *("list all helm releases\n", "two Helm releases currently deployed"),
        *([HELM], 4648, 129),
    ),
    "agent-prism/rag_earnings_agent": (
        *("what was meta's revenue in Q4 2023", "in Q4 2023 was $40.1 billion"),
        *([], 629, 19),
    ),
    "agent-prism/smol_deep_research_agent": (
        *("what are the AI trends in 2025", "### 1. Task outcome (short version):\n"),
        [
            ("web_search", {"query": "AI 2025 forecasts from Gartner, IDC, Deloitte, McKinsey"}),
            ("final_answer", {}),
        ],
        *(17_952, 7122),
    ),
    "strands-evals/adk_live_spans": (
        *("What is 15 multiplied by 37?", "15 multiplied by 37 is 555."),
        *([("calculator", {"expression": "15 * 37"})], 379, 84),
    ),
    "strands-evals/pydantic_ai_live_spans": (
        *("What's the weather like in Seattle right now?", "is 62°F and cloudy"),
        *([("get_weather", {"city": "Seattle"})], 1251, 78),
    ),
    "strands-evals/claude_adot_spans": (
        *("What is 42 * 7, and how many miles is that in kilometers?", "Here are your results"),
        [
            ("Agent", {"subagent_type": "math-agent"}),
            ("Agent", {"subagent_type": "conversion-agent"}),
            ("Bash", {"command": "echo $((42 * 7))"}),
            ("Bash", {"description": "Convert 294 miles to kilometers"}),
        ],
        *(4 + 29_447 + 2861, 767),  # fresh, read from the cache, and written to it
    ),
    "strands-evals/openai_agents_genai_live_spans": (
        *("Look up the stock price for AMZN, then", "1,000 shares would be worth $240,980."),
        [
            ("ask_research_specialist", {"query": "current stock price of AMZN"}),
            ("lookup_stock_price", {"ticker": "AMZN"}),
            ("ask_math_specialist", {"query": "240.98 multiplied by 1000"}),
            ("multiply_numbers", {"a": 240, "b": 1000}),
            ("multiply_numbers", {"a": 0, "b": 1000}),
        ],
        *(1870, 253),
    ),
    "strands-evals/openai_agents_openinference_adot_spans": (
        *("What is 42 * 7, and what's the weather in Seattle?", "As for the weather"),
        [
            ("transfer_to_math_specialist", {}),
            ("transfer_to_research_specialist", {}),
            ("multiply_numbers", {"a": 42, "b": 7}),
        ],
        *(692, 107),
    ),
}


@pytest.mark.parametrize("name", TRACES)
def test_a_public_trace(public_data, name):
    query, answer, calls, read, written = TRACES[name]
    (run,) = runs_in(public_data / "traces" / f"{name}.json")
    assert run.query.startswith(query)
    assert answer in run.answer
    assert [call.name for call in run.tool_calls] == [name for name, _ in calls]
    for call, (_, args) in zip(run.tool_calls, calls, strict=True):
        assert args.items() <= call.args.items()
    assert sum(call.input_tokens for call in run.model_calls) == read
    assert sum(call.output_tokens for call in run.model_calls) == written


def test_the_rag_trace_has_its_documents(public_data):
    (run,) = runs_in(public_data / "traces/agent-prism/rag_earnings_agent.json")
    assert [each.document for each in run.contexts] == ["data/meta_q4_2023.txt"] * 3
    assert any("40.1" in each.text for each in run.contexts)


@pytest.mark.parametrize(("name", "code", "status"), [("helm", 0, "pass"), ("k8s", 1, "fail")])
def test_only_helm_makes_the_expected_calls(project, public_data, name, code, status):
    folder = public_data / "traces/agentevals"
    exit_code, document = project.json(
        "score", folder / f"{name}.json", "--cases", folder / "eval_set_helm.json"
    )
    assert exit_code == code
    assert document["cases"][0]["scores"]["tool_selection"]["status"] == status
