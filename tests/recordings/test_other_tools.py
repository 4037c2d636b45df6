import json

import pytest

from goldgate.core.errors import InputError
from goldgate.recordings import read_recordings


@pytest.fixture
def read(tmp_path):
    def run(*records, name="runs.jsonl"):
        (tmp_path / name).write_text("\n".join(map(json.dumps, records)))
        return list(read_recordings([tmp_path / name]))

    return run


def calls(run):
    return [(call.name, call.args, call.result) for call in run.tool_calls]


@pytest.mark.parametrize(
    ("name", "runs", "call_count", "turns"),
    [
        ("azure/agent_runs.jsonl", 5, 14, 15),
        ("azure/conversations.jsonl", 2, 0, 3),
        ("bedrock/model_evaluation.jsonl", 30, 0, 30),
        ("inspect/browser_log.json", 1, 4, 1),
        ("langfuse/openai-agents.json", 1, 1, 1),
        ("langsmith/runs.jsonl", 1, 3, 1),
    ],
)
def test_public_recordings_are_read_whole(public_data, name, runs, call_count, turns):
    found = [each.run for each in read_recordings([public_data / "other-tools" / name])]
    made = [call for run in found for call in run.tool_calls or ()]
    assert (len(found), len(made)) == (runs, call_count)
    assert sum(len(run.turns) or 1 for run in found) == turns
    assert all(run.query and run.answer for run in found)
    assert all(call.args is not None and call.result is not None for call in made)


ASK = {"role": "user", "content": "Stock?"}
CALL = {"type": "tool_call", "tool_call_id": "1", "name": "stock", "arguments": {"sku": "A"}}
REPLIES = [
    {"role": "assistant", "content": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": [{"type": "tool_result", "tool_result": 42}]},
    {"role": "assistant", "content": "Plenty."},
]
STOCK = [("stock", {"sku": "A"}, 42)]


@pytest.mark.parametrize(
    "row",
    [
        {"query": "Stock?", "response": REPLIES},
        {"query": [ASK], "response": REPLIES},
        {"prompt": "Stock?", "output": json.dumps(REPLIES, indent=1)},
        {"input": {"messages": [ASK]}, "output": {"messages": [ASK, *REPLIES]}},
        {"inputs.query": "Stock?", "inputs.response": REPLIES, "outputs.fluency.score": 4},
        {"conversation": {"messages": [ASK, *REPLIES]}},
    ],
)
def test_a_response_that_is_messages(read, row):
    run = read(row)[0].run
    assert (run.query, run.answer, calls(run)) == ("Stock?", "Plenty.", STOCK)


@pytest.mark.parametrize(
    "row",
    [
        {"input": ["Peru?", "Cuba?"], "output": ["Lima", "Lima"], "truth": ["Lima", "Havana"]},
        {
            "turns": [
                {"query": "Peru?", "answer": "Lima", "reference": "Lima"},
                {"query": "Cuba?", "answer": "Lima", "reference": "Havana"},
            ]
        },
    ],
)
def test_recorded_turns_keep_their_own_references(read, row):
    (recorded,) = read(row)
    assert [turn.answer for turn in recorded.run.turns] == ["Lima", "Lima"]
    assert [turn.reference_answer for turn in recorded.case.turns] == [("Lima",), ("Havana",)]


def test_azure_contexts(read):
    reply = {"role": "assistant", "content": "Yes", "context": "a | b"}
    rows = [{"conversation": {"messages": [ASK, reply]}}, {"response": "Yes", "context": "a | b"}]
    assert [[each.text for each in found.run.contexts] for found in read(*rows)] == [["a | b"]] * 2


def at(second):
    return f"2026-01-01T00:00:0{second}Z"


def test_langsmith_runs_nested_and_without_a_trace_id(read):
    def run(name, kind, start, end, inputs, outputs, **more):
        times = {"start_time": at(start), "end_time": at(end)}
        values = {"inputs": inputs, "outputs": outputs}
        return {"id": name, "name": name, "run_type": kind, **times, **values, **more}

    found = {"documents": [{"page_content": "42 left", "metadata": {"source": "a.md"}}]}
    completion = {
        "choices": [{"message": {"role": "assistant", "content": "Plenty."}}],
        "usage": {"prompt_tokens": 9, "completion_tokens": 2},
    }
    children = [
        run("stock", "tool", 1, 2, {"sku": "A"}, {"output": 42}),
        run("find", "retriever", 2, 3, {"query": "A"}, found),
        run("chat", "llm", 3, 4, {"messages": [ASK]}, completion),
    ]
    asked, said = {"question": "Stock?"}, {"output": "Plenty."}
    root = run("app", "chain", 0, 5, asked, said, child_runs=children, reference_example_id="e1")
    (recorded,) = read(root)
    got = recorded.run
    assert (recorded.case_id, got.query, got.answer, got.latency) == ("e1", "Stock?", "Plenty.", 5)
    assert calls(got) == STOCK
    assert (got.contexts[0].document, got.model_calls[0].input_tokens) == ("a.md", 9)


@pytest.mark.parametrize("is_nested", [True, False])
def test_langfuse_traces_from_the_api_and_from_an_export(read, is_nested):
    def observation(name, kind, start, given, output, **more):
        ids = {"id": name, "name": name, "trace_id": "t", "type": kind}
        times = {"start_time": at(start), "end_time": at(start + 1)}
        return {**ids, **times, "input": given, "output": output, **more}

    asking = {"role": "assistant", "tool_calls": [{"name": "stock", "args": {"sku": "A"}}]}
    usage = {"usage_details": {"input": 5, "input_cached_tokens": 4, "output": 2}, "model": "m"}
    observations = [
        observation("a", "GENERATION", 1, [ASK], json.dumps(asking), **usage),
        observation("stock", "TOOL", 2, {"sku": "A"}, 42),
        observation("b", "GENERATION", 3, [ASK], "Plenty.", **usage),
    ]
    trace = {"id": "t", "timestamp": at(0), "input": '"Stock?"', "observations": observations}
    (recorded,) = read({"data": [trace]}, name="t.json") if is_nested else read(*observations)
    run = recorded.run
    assert (run.query, run.answer, calls(run)) == ("Stock?", "Plenty.", STOCK)
    assert [call.input_tokens for call in run.model_calls] == [9, 9]


HEADER = {"status": "cancelled", "eval": {"task": "t", "dataset": {"sample_ids": [1, 2]}}}
SAMPLE = {
    "id": 1,
    "epoch": 1,
    "input": "Stock?",
    "target": "42",
    "messages": [
        {"role": "user", "content": "attachment://a"},
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"id": "1", "function": "submit", "arguments": {"answer": "42"}}],
        },
    ],
    "attachments": {"a": "Stock?"},
}


@pytest.mark.parametrize("is_zipped", [True, False])
def test_an_unfinished_inspect_log_has_errors_for_what_never_ran(read, tmp_path, is_zipped):
    zipfile = pytest.importorskip("backports.zstd.zipfile")
    with zipfile.ZipFile(tmp_path / "log.eval", "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("header.json", json.dumps(HEADER))
        archive.writestr("samples/1_epoch_1.json", json.dumps(SAMPLE))
    done, missing = (
        read_recordings([tmp_path])
        if is_zipped
        else read(HEADER | {"samples": [SAMPLE]}, name="a.json")
    )
    assert (done.run.query, done.run.answer) == ("Stock?", "42")
    assert (done.case.id, done.case.reference_answer) == ("1", ("42",))
    assert (missing.case_id, "cancelled" in missing.run.error) == ("2", True)


def test_tau2_results_leave_out_the_users_own_tools(read):
    messages = [
        ASK,
        {"role": "user", "content": None, "tool_calls": [{"id": "u", "name": "reboot"}]},
        {"role": "tool", "id": "u", "content": "ok", "requestor": "user"},
        *REPLIES,
    ]
    done = {"task_id": "0", "termination_reason": "user_stop", "messages": messages}
    crashed = {"task_id": "0", "termination_reason": "infrastructure_error"}
    task = {"id": "0", "user_scenario": {"instructions": "Ask"}}
    simulations = [each | {"reward_info": {"reward": 0.0}} for each in (done, crashed)]
    first, second = read({"tasks": [task], "simulations": simulations}, name="results.json")
    assert (first.case.scenario, first.run.reward, calls(first.run)) == ("Ask", 0, STOCK)
    assert (second.run.reward, bool(second.run.error)) == (None, True)


def test_letta_results(read):
    call = {"name": "stock", "arguments": '{"sku": "A"}', "tool_call_id": "1"}
    turn = [
        {"message_type": "reasoning_message", "reasoning": "Hm"},
        {"message_type": "tool_call_message", "tool_call": call},
        {"message_type": "tool_return_message", "tool_return": "42", "tool_call_id": "1"},
        {"message_type": "assistant_message", "content": "Plenty."},
    ]
    sample = {"id": 0, "input": "Stock?", "ground_truth": "42"}
    result = {"sample": sample, "submissions": {}, "trajectory": [turn]}
    header = {"type": "header", "suite": "stock"}
    (recorded,) = read(header, {"type": "result", "result": result}, {"type": "summary"})
    run = recorded.run
    assert (run.query, run.answer, calls(run)) == ("Stock?", "Plenty.", STOCK)
    assert (recorded.case_id, recorded.case.reference_answer) == ("0", ("42",))


def test_the_output_of_bedrock_jobs(read):
    def text(words):
        return {"content": [{"text": words}]}

    found = {"retrievalResults": [{"content": {"text": "42 left"}, "metadata": {"source": "a"}}]}
    history = {"prompt": text("Hi"), "referenceResponses": [text("Hello")]}
    last = {
        "inputRecord": {"prompt": text("Stock?"), "referenceResponses": [text("42")]},
        "output": {"text": "Plenty.", "retrievedPassages": found},
    }
    model = {"inputRecord": {"prompt": "Hi"}, "modelResponses": [{"response": "Hello"}]}
    rag, plain = read({"conversationTurns": [history, last]}, model)
    assert (rag.run.answer, rag.run.contexts[0].document) == ("Plenty.", "a")
    assert [turn.reference_answer for turn in rag.case.turns] == [(), ("42",)]
    assert (plain.run.query, plain.run.answer) == ("Hi", "Hello")


@pytest.mark.parametrize(
    ("record", "problem"),
    [
        ({"prompt": "Hi", "modelResponses": [{"response": "a"}] * 2}, "several models"),
        ({"conversationTurns": [{"prompt": "Hi"}]}, "not laid out as those of Bedrock"),
        ({"q": "Hi", "bot": {"reply": "Yo"}}, r"it has q, bot\.reply.*--column bot\.reply=answer"),
    ],
)
def test_what_cannot_be_read_is_named(read, record, problem):
    with pytest.raises(InputError, match=problem):
        read(record)
