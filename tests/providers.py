"""A loopback server that speaks as OpenAI, Anthropic and Bedrock do, for the real SDKs to call.

    with Provider("openai") as provider:
        provider.replies = [Failure(429), Says("Hello")]
        model = load_model(provider.spec())

`replies` is a list, whose last item repeats, or a function of the request's body.
"""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

KINDS = ("openai", "anthropic", "bedrock")
KEY = "sk-test-0123456789abcdef"
AWS_ENVIRONMENT = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "AKIATESTTESTTEST",
    "AWS_SECRET_ACCESS_KEY": KEY,
}
_STOPS = {
    "openai": {"end": "stop", "tools": "tool_calls", "cut": "length", "refused": "content_filter"},
    "openai-responses": {"cut": "max_output_tokens", "refused": "content_filter"},
    "anthropic": {
        "end": "end_turn",
        "tools": "tool_use",
        "cut": "max_tokens",
        "refused": "refusal",
    },
    "bedrock": {
        "end": "end_turn",
        "tools": "tool_use",
        "cut": "max_tokens",
        "refused": "guardrail_intervened",
    },
}


def response_message(text, phase="final_answer"):
    """An assistant's message, as an item of the Responses API."""
    content = [{"type": "output_text", "text": text, "annotations": []}]
    item = {"type": "message", "id": f"msg_{phase}", "role": "assistant", "status": "completed"}
    return item | {"phase": phase, "content": content}


@dataclass
class Says:
    """A reply in whichever shape the server speaks. `calls` holds (name, arguments) pairs."""

    text: str = ""
    calls: list = field(default_factory=list)
    stop: str | None = None
    """end, tools, cut or refused; anything else is sent as it is."""
    input_tokens: int = 100
    """Cached ones included."""
    output_tokens: int = 10
    cached: int = 0
    model: str = "served-1"
    blocks: list = field(default_factory=list)
    """Blocks to put first, in the provider's own shape."""

    def body(self, kind):
        stop = self.stop or ("tools" if self.calls else "end")
        calls = [(f"id{index}", name, args) for index, (name, args) in enumerate(self.calls)]
        return getattr(self, f"_{kind.replace('-', '_')}")(_STOPS[kind].get(stop, stop), calls)

    def _openai(self, stop, calls):
        asked = [
            {
                "id": call_id,
                "type": "function",
                "function": {
                    "name": name,
                    "arguments": args if isinstance(args, str) else json.dumps(args),
                },
            }
            for call_id, name, args in calls
        ]
        message = {"role": "assistant", "content": self.text or None, "tool_calls": asked or None}
        return {
            "id": "reply",
            "object": "chat.completion",
            "created": 1,
            "model": self.model,
            "choices": [{"index": 0, "message": message, "finish_reason": stop}],
            "usage": {
                "prompt_tokens": self.input_tokens,
                "completion_tokens": self.output_tokens,
                "total_tokens": self.input_tokens + self.output_tokens,
                "prompt_tokens_details": {"cached_tokens": self.cached},
            },
        }

    def _openai_responses(self, stop, calls):
        output = [*self.blocks, *([response_message(self.text)] if self.text else [])]
        output += [
            {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": name}
            | {"arguments": args if isinstance(args, str) else json.dumps(args)}
            for call_id, name, args in calls
        ]
        is_whole = stop in ("end", "tools")
        return {
            "id": "reply",
            "object": "response",
            "created_at": 1,
            "model": self.model,
            "status": "completed" if is_whole else "incomplete",
            "incomplete_details": None if is_whole else {"reason": stop},
            "error": None,
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": self.input_tokens,
                "input_tokens_details": {"cached_tokens": self.cached, "cache_write_tokens": 0},
                "output_tokens": self.output_tokens,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": self.input_tokens + self.output_tokens,
            },
        }

    def _anthropic(self, stop, calls):
        text = [{"type": "text", "text": self.text}] if self.text else []
        uses = [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in calls]
        return {
            "id": "reply",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": self.blocks + text + uses,
            "stop_reason": stop,
            "usage": {
                "input_tokens": self.input_tokens - self.cached,
                "output_tokens": self.output_tokens,
                "cache_read_input_tokens": self.cached,
                "cache_creation_input_tokens": None,
            },
        }

    def _bedrock(self, stop, calls):
        text = [{"text": self.text}] if self.text else []
        uses = [{"toolUse": {"toolUseId": i, "name": n, "input": a}} for i, n, a in calls]
        return {
            "output": {"message": {"role": "assistant", "content": self.blocks + text + uses}},
            "stopReason": stop,
            "usage": {
                "inputTokens": self.input_tokens - self.cached,
                "outputTokens": self.output_tokens,
                "totalTokens": self.input_tokens + self.output_tokens,
                "cacheReadInputTokens": self.cached,
            },
            "metrics": {"latencyMs": 1},
        }


@dataclass
class Failure:
    status: int
    message: str = "something went wrong"
    code: str = "some_error"
    headers: dict = field(default_factory=dict)

    def body(self, kind):
        if kind == "bedrock":
            return {"__type": self.code, "message": self.message}
        return {"type": "error", "error": {"type": self.code, "message": self.message}}


@dataclass
class Raw:
    """Bytes, or data as JSON, sent with status 200. `missing` bytes are promised but never sent."""

    content: Any
    missing: int = 0
    hangs: bool = False


class Provider:
    def __init__(self, kind, replies=("Hello",)):
        self.kind = kind
        self.replies = replies
        self.requests = []
        self.headers = []
        self.paths = []
        self.open_connections = 0
        self.lock = threading.Lock()
        self.closing = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def spec(self, model="claude-test", **more):
        """Settings for `load_model` or a suite file. Bedrock also needs AWS_ENVIRONMENT."""
        access = {"region": "us-east-1"} if self.kind == "bedrock" else {"api_key": KEY}
        return {"model": f"{self.kind}:{model}", "base_url": self.url, **access, **more}

    def reply_to(self, body, headers):
        with self.lock:
            self.requests.append(body)
            self.headers.append({name.lower(): value for name, value in headers.items()})
            count = len(self.requests)
        replies = self.replies
        reply = replies(body) if callable(replies) else replies[min(count, len(replies)) - 1]
        return Says(reply) if isinstance(reply, str) else reply


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, address):
        """A client that gave up has closed its end, which is no fault of the test."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        provider = self.server.provider
        with provider.lock:
            provider.open_connections += 1
        try:
            super().handle()
        finally:
            with provider.lock:
                provider.open_connections -= 1

    def do_POST(self):
        provider = self.server.provider
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        provider.paths.append(self.path)
        reply = provider.reply_to(body, self.headers)
        raw = reply if isinstance(reply, Raw) else Raw(reply.body(provider.kind))
        content = (
            raw.content if isinstance(raw.content, bytes) else json.dumps(raw.content).encode()
        )
        self.send_response(getattr(reply, "status", 200))
        self.send_header("Content-Length", str(len(content) + raw.missing))
        headers = {"Content-Type": "application/json"} | getattr(reply, "headers", {})
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)
        while raw.hangs and not provider.closing.wait(0.02):
            self.wfile.write(b" ")
        self.close_connection = bool(raw.missing)

    def log_message(self, *arguments):
        pass
