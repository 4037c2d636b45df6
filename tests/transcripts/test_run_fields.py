"""One record means the same to `run`, to `score` and inside a transcript."""

import json
import random
from dataclasses import replace

import pytest

from goldgate import Context, InputError, ModelCall, ToolCall
from goldgate._util.field_aliases import CONTEXT_NAMES, RUN_NAMES, TOOL_CALL_NAMES
from goldgate.cases import case_from_row
from goldgate.core.errors import TargetError
from goldgate.core.run import USAGE_IS_TOTAL
from goldgate.recordings import read_recordings
from goldgate.targets.protocol import Request
from goldgate.targets.replies import read_reply
from goldgate.transcripts.runs import run_from_messages

ARGUMENTS = [{"sku": "A1"}, '{"sku": "A1"}', {}, "", " ", '{"sku": ', '{"x": NaN}', [1], None]
RESULTS = ["42", '{"units": 42}', "Error: no such order", {"error": "gone"}, [1, 2], 0, None]


def as_reply(record):
    return read_reply(record, Request("q", {}, [], {}, "r"))


@pytest.fixture
def as_rows(tmp_path):
    def read(*records):
        path = tmp_path / "runs.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return [each.run for each in read_recordings([path])]

    return read


def in_transcript(call):
    return run_from_messages([{"role": "assistant", "tool_calls": [call]}]).tool_calls[0]


def spelled(rng, names):
    first, *rest = rng.choice(names).rstrip("_").split("_")
    return rng.choice(["_".join([first, *rest]), first + "".join(map(str.title, rest))])


def some(rng, **choices):
    return {key: rng.choice(values) for key, values in choices.items() if rng.random() < 0.4}


def random_call(rng):
    name, args, call_id = (spelled(rng, TOOL_CALL_NAMES[key]) for key in ("name", "args", "id"))
    call = {name: "stock", args: rng.choice(ARGUMENTS)}
    if rng.random() < 0.3:
        call = {"type": "function", "function": call}
    errors = ["refused", {"message": "refused"}, "", False, None]
    call |= some(rng, result=RESULTS, output=RESULTS, error=errors, is_error=[True, False])
    return call | some(rng, note=["x"], **{call_id: ["c1", 7]})


def random_context(rng):
    others = some(rng, id=["a#1", 3], score=[0.5], source=["a.md"], metadata=[{"source": "b.md"}])
    return rng.choice(["A passage", {spelled(rng, CONTEXT_NAMES["text"]): "A passage"} | others])


def random_record(rng):
    usages = [
        {"prompt_tokens": 9, "completion_tokens": 2},
        {"input_tokens": 9, "output_tokens": 2, "cache_read_input_tokens": 90},
        {"inputTokens": 9, "outputTokens": 2},
    ]
    calls = [random_call(rng) | some(rng, step=[1], status=["blocked"]) for _ in range(2)]
    return {
        rng.choice(RUN_NAMES["answer"]): rng.choice(["42 units", "", 42, 1.5]),
        rng.choice(RUN_NAMES["tool_calls"]): rng.choice([calls, calls, calls[0], ["stock"], []]),
        rng.choice(RUN_NAMES["contexts"]): [random_context(rng) for _ in range(rng.randrange(3))],
        "declined": rng.choice([True, False]),
    } | some(
        rng,
        citations=[["a#1", 3], [{"id": "a#1", "page": 2}, {"source": "a.md"}]],
        model_calls=[[{"model": "m", "cost": 0.1} | usage] for usage in usages],
        usage=usages,
        error=["quota", {"message": "quota"}, "", None],
        errors=[[], [{"message": "quota"}]],
        ok=[True, False],
        status=["ok", "error"],
        termination=["MAX_STEPS"],
        state=[{"orders": 1}],
        interim_texts=[["Looking."]],
    )


def test_a_record_gives_the_same_run_as_a_reply_and_as_a_row(as_rows):
    records = [random_record(random.Random(seed)) for seed in range(500)]
    for record, scored in zip(records, as_rows(*records), strict=True):
        run = as_reply(record)
        # A reply's metadata also keeps what it held under another tool's name.
        assert scored.metadata.items() <= run.metadata.items(), record
        assert replace(run, metadata={}) == replace(scored, metadata={}), record


def test_a_call_is_the_same_in_a_transcript():
    for call in (random_call(random.Random(seed)) for seed in range(300)):
        (expected,) = as_reply({"tool_calls": [call]}).tool_calls
        # A message holds a model's request, which is valid only with a JSON object.
        status = "executed" if expected.raw_args is None else "invalid"
        assert in_transcript(call) == replace(expected, step=1, status=status), call


@pytest.mark.parametrize("name", ["parameters", "input_parameters", "kwargs", "toolInput", "input"])
def test_arguments_are_read_under_every_name(as_rows, name):
    call = {"name": "refund", name: {"amount": 900}}
    record = {"answer": "Done", "tool_calls": [call]}
    expected = case_from_row({"query": "q", "expected_tools": [call]}).expected_tools
    calls = [*as_reply(record).tool_calls, *as_rows(record)[0].tool_calls, in_transcript(call)]
    assert [each.args for each in (*calls, *expected)] == [{"amount": 900}] * 4


@pytest.mark.parametrize(
    ("field", "written", "read"),
    [
        ("tool_calls", {"tool": "f", "args": "{"}, ToolCall("f", status="invalid", raw_args="{")),
        ("tool_calls", {"tool": "f", "input": "all"}, ToolCall("f", raw_args="all")),
        (
            "tool_calls",
            {"tool": "f", "args": "{", "result": 1},
            ToolCall("f", None, 1, raw_args="{"),
        ),
        ("tool_calls", {"name": "f", "output": "Error: x"}, ToolCall("f", None, *["Error: x"] * 2)),
        ("tool_calls", {"name": "f", "result": "1", "is_error": 1}, ToolCall("f", None, "1", "1")),
        ("tool_calls", {"name": "f", "result": "Error: x"}, ToolCall("f", result="Error: x")),
        ("contexts", {"content": "x", "metadata": {"source": "a"}}, Context("x", document="a")),
        ("citations", {"source": "a.md"}, "a.md"),
        (
            "model_calls",
            {"input_tokens": 1, "cache_read_input_tokens": 9},
            ModelCall(input_tokens=10, cache_read_tokens=9),
        ),
    ],
)
def test_what_an_item_is_read_as(as_rows, field, written, read):
    record = {"answer": "a", field: [written]}
    assert getattr(as_reply(record), field) == getattr(as_rows(record)[0], field) == [read]


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"tool_calls": [{"name": "f", "arg": {}}]}, "Did you mean 'args'"),
        ({"tool_calls": [{"name": "f", "output": 1, "errors": ["x"]}]}, "Did you mean 'error'"),
        ({"tool_calls": [{"args": {}}]}, "has no name"),
        ({"contexts": [{"title": "x"}]}, "Give it 'text'"),
        ({"model_calls": [{"cost": -1}]}, "cost' is -1"),
    ],
)
def test_a_typo_is_refused_by_both(as_rows, fault, said):
    with pytest.raises(TargetError, match=said):
        as_reply({"answer": "a"} | fault)
    with pytest.raises(InputError, match=said):
        as_rows({"answer": "a"} | fault)


def test_usage_beside_an_answer_is_a_sum(as_rows):
    record = {"answer": "a", "usage": {"prompt_tokens": 9}}
    for run in (as_reply(record), *as_rows(record)):
        assert (run.model_calls, run.metadata[USAGE_IS_TOTAL]) == ([ModelCall(None, 9)], True)


def test_calls_in_messages_beside_an_answer_are_read(as_rows):
    record = {"answer": "a", "messages": [{"role": "assistant", "tool_calls": [{"name": "f"}]}]}
    assert as_reply(record).tool_calls == as_rows(record)[0].tool_calls == [ToolCall("f", step=1)]


def test_a_replys_own_use_of_another_tools_name_stays_metadata():
    run = as_reply({"tool_calls": [], "response": {"code": 200}, "retrieved_contexts": 3})
    assert (run.answer, run.contexts, run.metadata["response"]) == (None, None, {"code": 200})
