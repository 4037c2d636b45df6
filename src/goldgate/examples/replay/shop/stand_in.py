"""A stand-in for a model provider: a few rules behind OpenAI's chat protocol, on loopback.

It is no language model. It sees only the request, and words its answer differently each time.
"""

import json
import random
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

SLIP_RATE = 0.0
"""The share of answers that leave out what the tool said. Raise it to make the suite flaky."""
ARGUMENTS = {
    "item": r"B-\d+",
    "order": r"R-\d+",
    "topic": r"returns|warranty|delivery|servicing",
}
OPENINGS = ("I checked", "Here is what I found", "Our records say", "Thanks for asking")


def reply_to(request: dict[str, Any]) -> dict[str, Any]:
    system, question, *rest = request["messages"]
    if not rest:
        for tool in (each["function"] for each in request["tools"]):
            for name in tool["parameters"]["properties"]:
                if name in ARGUMENTS and (found := re.search(ARGUMENTS[name], question["content"])):
                    function = {"name": tool["name"], "arguments": json.dumps({name: found[0]})}
                    call = {"id": f"call_{uuid.uuid4().hex}", "type": "function"}
                    return {"content": None, "tool_calls": [call | {"function": function}]}
    if not rest or random.random() < SLIP_RATE:
        return {"content": "Please ask in the shop."}
    facts = ", ".join(f"{key} {value}" for key, value in json.loads(rest[-1]["content"]).items())
    number = re.search(r"[A-Z]-\d+", question["content"])
    about = f" for {number[0]}" if number and "item number" in system["content"] else ""
    return {"content": f"{random.choice(OPENINGS)}{about}: {facts}."}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        content = self.rfile.read(int(self.headers["content-length"]))
        request = json.loads(content)
        message = {"role": "assistant", **reply_to(request)}
        reason = "tool_calls" if "tool_calls" in message else "stop"
        usage = {"prompt_tokens": len(content) // 4, "completion_tokens": len(str(message)) // 4}
        choice = {"index": 0, "message": message, "finish_reason": reason}
        body = json.dumps({"model": request["model"], "choices": [choice], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged."""


class Server(ThreadingHTTPServer):
    request_queue_size = 64


def start_provider() -> str:
    """Its base URL. It serves until the process ends."""
    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/v1"
