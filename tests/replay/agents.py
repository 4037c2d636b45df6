"""One small agent on each SDK, and a suite of runs around it."""

import asyncio
import inspect
import json
import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from goldgate.core.run import Run
from goldgate.replay import Capture, Recording, Session
from tests.providers import KEY

QUERIES = [f"How many A-{number} and A-{number + 100} are left?" for number in range(16)]
PROMPT = "You keep the stock.\nNever guess.\nBe brief."
SCHEMA = {"type": "object", "properties": {"sku": {"type": "string"}}}


class Agent:
    """Mints its own call ids and returns parallel results in any order, as frameworks do.

    A subclass gives `call`, which is a coroutine function if the agent is async, and `read`.
    """

    def __init__(self, url, stream=False, is_async=False):
        self.stream, self.is_async = stream, is_async
        self.prompt, self.description, self.model = PROMPT, "Units in stock.", "model-1"
        self.stock = {}
        self.client = self.connect(url)

    def __call__(self, query):
        messages = [self.user(query)]
        while (answer := self.step(messages, self.send(messages))) is None:
            pass
        return answer

    async def run_async(self, query):
        messages = [self.user(query)]
        while (answer := self.step(messages, await self.send_async(messages))) is None:
            pass
        return answer

    def send(self, messages):
        reply = self.create(messages)
        return list(reply) if self.stream else reply

    async def send_async(self, messages):
        reply = await self.create(messages)
        return [event async for event in reply] if self.stream else reply

    def step(self, messages, reply):
        text, arguments = self.read(reply)
        if not arguments:
            return text
        calls = [(f"c{uuid.uuid4().hex}", each) for each in arguments]
        results = [(call_id, self.get_stock(**each)) for call_id, each in calls]
        random.shuffle(results)
        messages += self.turn(calls, results)
        return None

    def get_stock(self, sku):
        return {"sku": sku, "units": self.stock.get(sku, int(sku[2:]) + 10)}

    def user(self, query):
        return {"role": "user", "content": query}

    def function(self, schema_key="parameters"):
        return {"name": "get_stock", "description": self.description, schema_key: SCHEMA}


def split_objects(text):
    return json.loads(f"[{text.replace('}{', '},{')}]")


class Chat(Agent):
    def connect(self, url):
        import openai

        kind = openai.AsyncOpenAI if self.is_async else openai.OpenAI
        return kind(base_url=url, api_key=KEY, max_retries=1)

    def create(self, messages):
        return self.client.chat.completions.create(**self.arguments(messages))

    def arguments(self, messages):
        return {
            "model": self.model,
            "messages": [{"role": "system", "content": self.prompt}, *messages],
            "tools": [{"type": "function", "function": self.function()}],
            "stream": self.stream,
            "user": uuid.uuid4().hex,
        }

    def read(self, reply):
        if self.stream:
            parts = [chunk.choices[0].delta for chunk in reply if chunk.choices]
        else:
            parts = [reply.choices[0].message]
        calls = [call.function.arguments for part in parts for call in part.tool_calls or ()]
        return "".join(part.content or "" for part in parts), split_objects("".join(calls))

    def turn(self, calls, results):
        asked = [
            {"id": i, "type": "function", "function": {"name": "get_stock", "arguments": text}}
            for i, arguments in calls
            for text in [json.dumps(arguments)]
        ]
        told = [{"role": "tool", "tool_call_id": i, "content": json.dumps(r)} for i, r in results]
        return [{"role": "assistant", "tool_calls": asked}, *told]


class Responses(Chat):
    def create(self, messages):
        tools = [{"type": "function", **self.function()}]
        return self.client.responses.create(
            model=self.model,
            instructions=self.prompt,
            input=messages,
            tools=tools,
            stream=self.stream,
        )

    def read(self, reply):
        reply = reply[-1].response if self.stream else reply
        calls = [item for item in reply.output if item.type == "function_call"]
        return reply.output_text, [json.loads(call.arguments) for call in calls]

    def turn(self, calls, results):
        return [
            {"type": "function_call", "call_id": i, "name": "get_stock", "arguments": json.dumps(a)}
            for i, a in calls
        ] + [
            {"type": "function_call_output", "call_id": i, "output": json.dumps(result)}
            for i, result in results
        ]


class Claude(Agent):
    def connect(self, url):
        import anthropic

        kind = anthropic.AsyncAnthropic if self.is_async else anthropic.Anthropic
        return kind(base_url=url, api_key=KEY, max_retries=1)

    def create(self, messages):
        return self.client.messages.create(
            model=self.model,
            max_tokens=100,
            system=self.prompt,
            messages=messages,
            tools=[self.function("input_schema")],
            stream=self.stream,
        )

    def read(self, reply):
        if not self.stream:
            text = "".join(block.text for block in reply.content if block.type == "text")
            return text, [block.input for block in reply.content if block.type == "tool_use"]
        deltas = [event.delta for event in reply if event.type == "content_block_delta"]
        text, calls = ("".join(getattr(d, k, "") for d in deltas) for k in ("text", "partial_json"))
        return text, split_objects(calls)

    def turn(self, calls, results):
        asked = [{"type": "tool_use", "id": i, "name": "get_stock", "input": a} for i, a in calls]
        told = [
            {"type": "tool_result", "tool_use_id": i, "content": json.dumps(r)} for i, r in results
        ]
        return [{"role": "assistant", "content": asked}, {"role": "user", "content": told}]


class ClaudeOnBedrock(Claude):
    def connect(self, url):
        import anthropic

        kind = anthropic.AsyncAnthropicBedrock if self.is_async else anthropic.AnthropicBedrock
        return kind(base_url=url, aws_region="us-east-1", max_retries=0)


class Converse(Agent):
    def connect(self, url):
        import boto3
        from botocore.config import Config

        config = Config(max_pool_connections=16, retries={"max_attempts": 0})
        return boto3.Session().client(
            "bedrock-runtime", "us-east-1", endpoint_url=url, config=config
        )

    def user(self, query):
        return {"role": "user", "content": [{"text": query}]}

    def create(self, messages):
        tool = self.function("inputSchema") | {"inputSchema": {"json": SCHEMA}}
        reply = (self.client.converse_stream if self.stream else self.client.converse)(
            modelId=self.model,
            system=[{"text": self.prompt}],
            messages=messages,
            toolConfig={"tools": [{"toolSpec": tool}]},
        )
        return reply["stream"] if self.stream else reply

    def read(self, reply):
        if self.stream:
            blocks = [e["contentBlockDelta"]["delta"] for e in reply if "contentBlockDelta" in e]
        else:
            blocks = reply["output"]["message"]["content"]
        calls = [block["toolUse"]["input"] for block in blocks if "toolUse" in block]
        text = "".join(block.get("text", "") for block in blocks)
        return text, split_objects("".join(calls)) if self.stream else calls

    def turn(self, calls, results):
        asked = [{"toolUse": {"toolUseId": i, "name": "get_stock", "input": a}} for i, a in calls]
        told = [{"toolResult": {"toolUseId": i, "content": [{"json": r}]}} for i, r in results]
        return [{"role": "assistant", "content": asked}, {"role": "user", "content": told}]


AGENTS = {
    "chat": Chat,
    "responses": Responses,
    "anthropic": Claude,
    "invoke": ClaudeOnBedrock,
    "bedrock": Converse,
}


@dataclass
class Outcome:
    run: Run
    session: Session

    @property
    def stored(self):
        """The recording, as it comes back from a file."""
        return Recording.from_data(json.loads(json.dumps(self.session.recording().to_data())))


def run_all(agent, queries=QUERIES, baseline=None, *, rewrite=None, loop=None, **settings):
    """Run every query at once, each against its own recording in `baseline`."""
    capture = Capture(**settings)
    recordings = [each.stored for each in baseline] if baseline else [None] * len(queries)

    async def one(pool, query, recording):
        session = capture.session(recording, rewrite)
        try:
            with session.activate():
                if getattr(agent, "is_async", False):
                    answer = await agent.run_async(query)
                elif inspect.iscoroutinefunction(agent):
                    answer = await agent(query, session)
                else:
                    answer = await asyncio.get_running_loop().run_in_executor(pool, agent, query)
            run = Run(answer=answer)
        except Exception as error:
            run = Run(error=f"{type(error).__name__}: {error}")
        session.fill(run)
        session.close()
        return Outcome(run, session)

    async def every():
        with capture.installed(), ThreadPoolExecutor(16) as pool:
            pairs = zip(queries, recordings, strict=True)
            return await asyncio.gather(*(one(pool, *pair) for pair in pairs))

    return (loop or asyncio).run(every())


def check_record_and_replay(model, agent, loop=None):
    """What must hold through every SDK."""
    baseline = run_all(agent, loop=loop)
    assert [each.run.error for each in baseline] == [None] * 16
    assert len(model.requests) == 32
    first = baseline[0].run
    assert first.answer.startswith("Left: 10, 110.")
    assert [(call.name, call.args, call.step) for call in first.tool_calls] == [
        ("get_stock", {"sku": "A-0"}, 1),
        ("get_stock", {"sku": "A-100"}, 1),
    ]
    assert all(call.args["sku"] in json.dumps(call.result) for call in first.tool_calls)
    assert [(c.input_tokens, c.output_tokens) for c in first.model_calls] == [(100, 10)] * 2

    again = run_all(agent, baseline=baseline, loop=loop, offline=True)
    assert [each.run for each in again] == [each.run for each in baseline]
    assert all(each.session.is_exact and not each.session.changes() for each in again)
    assert [each.stored for each in again] == [each.stored for each in baseline]
    assert len(model.requests) == 32

    agent.stock["A-3"] = 0
    changed = run_all(agent, baseline=baseline, loop=loop)
    assert len(model.requests) == 33
    assert [at for at, each in enumerate(changed) if not each.session.is_exact] == [3]
    assert changed[3].run.answer.startswith("Left: 0, 113.")
    assert (changed[3].session.replayed.calls, changed[3].session.live.calls) == (1, 1)
    [change] = changed[3].session.changes()
    assert (change.kind, change.name, change.before, change.after) == (
        ("tool_result", "get_stock", "13", "0")
    )

    agent.prompt = PROMPT.replace("Never guess.\n", "")
    [refused] = run_all(agent, QUERIES[:1], baseline[:1], loop=loop, offline=True)
    assert "no model is called offline" in refused.run.error
    assert (refused.session.needed_calls, len(model.requests)) == (1, 33)
    [change] = refused.session.changes()
    assert (change.kind, change.before, change.after) == ("prompt", "Never guess.", None)
