"""What replay adds to a model call, and how its time and memory grow.

    python benchmarks/replay_speed.py [MOST_CALLS]

The OpenAI SDK is timed twice on the same conversation: against a transport that answers from
memory, and replaying. The difference includes reading the recording and closing the session.
Times are the processor's, so that a busy machine changes them little.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import httpx2
from measuring import measure_once

from goldgate.core.run import Run
from goldgate.replay import Capture, Recording

URL = "http://model.invalid/v1"
SCHEMA = {"type": "object", "properties": {"sku": {"type": "string"}, "site": {"type": "string"}}}
TOOLS = [
    {
        "type": "function",
        "function": {"name": f"t{n}", "description": "x " * 50, "parameters": SCHEMA},
    }
    for n in range(10)
]
PROMPT = {"role": "system", "content": "Never guess.\n" * 150}


def reply_to(request):
    """The stand-in model asks for a tool each time."""
    function = {"name": "t1", "arguments": '{"sku": "A-1"}'}
    call = {"id": f"call{len(request.content)}", "type": "function", "function": function}
    choice = {"message": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"}
    usage = {"prompt_tokens": 900, "completion_tokens": 20}
    return httpx2.Response(200, json={"model": "m", "choices": [choice], "usage": usage})


def converse(send, steps):
    messages = [PROMPT, {"role": "user", "content": "How many are left?"}]
    for step in range(steps):
        reply = send({"model": "m", "messages": messages, "tools": TOOLS})["choices"][0]["message"]
        result = {"tool_call_id": reply["tool_calls"][0]["id"], "content": f"{step} units " * 40}
        messages += [reply, {"role": "tool", **result}]


def play(capture, send, steps, stored=None):
    session = capture.session(stored and Recording.from_data(json.loads(stored)))
    with session.activate():
        converse(send, steps)
    session.fill(Run())
    session.close()
    if stored and not session.is_exact:
        sys.exit("the run was not replayed")
    return session


def record(capture, send, steps):
    return json.dumps(play(capture, send, steps).recording().to_data())


def seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def time_each_call(steps):
    import openai

    http = httpx2.Client(transport=httpx2.MockTransport(reply_to))
    client, capture = openai.OpenAI(base_url=URL, api_key="none", http_client=http), Capture()

    def send(body):
        return client.chat.completions.create(**body).to_dict()

    with capture.installed():
        stored = record(capture, send, steps)
    bare, replayed = [], []
    for _ in range(max(5, 100 // steps)):
        bare.append(seconds(lambda: converse(send, steps)))
        with capture.installed():
            replayed.append(seconds(lambda: play(capture, send, steps, stored)))
    bare_ms, replayed_ms = (1000 * statistics.median(each) / steps for each in (bare, replayed))
    print(f"{steps:>11} {bare_ms:>11.2f} {replayed_ms:>11.2f} {replayed_ms - bare_ms:>11.2f}")


def replay_many(calls):
    """In runs of four calls, whose closed sessions are all kept."""
    client, capture = httpx2.Client(transport=httpx2.MockTransport(reply_to)), Capture()

    def send(body):
        return client.post(f"{URL}/chat/completions", json=body).json()

    with capture.installed():
        stored, kept = record(capture, send, 4), []
        taken = seconds(
            lambda: kept.extend(play(capture, send, 4, stored) for _ in range(calls // 4))
        )
    print(f"{calls:>11,} {taken:>11.1f} {1000 * taken / calls:>11.2f}", end="", file=sys.stderr)


def main(most):
    print("calls a run     bare ms replayed ms    added ms")
    for steps in (2, 10, 40):
        time_each_call(steps)
    print("\n      calls     seconds   ms a call     peak MB", flush=True)
    for calls in (most // 100, most // 10, most):
        command = [sys.executable, Path(__file__).resolve(), "--replay", str(calls)]
        print(f" {measure_once(command, '.').megabytes:>11.0f}", flush=True)


if __name__ == "__main__":
    if "--replay" in sys.argv:
        replay_many(int(sys.argv[-1]))
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
