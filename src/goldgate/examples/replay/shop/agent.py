"""An agent that knows nothing of Goldgate: it calls a chat API, runs tools, and returns text."""

import json
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

import httpx

from .stand_in import start_provider

MODEL = "stand-in:shop"
MAX_STEPS = 5
PROMPT = Path(__file__).with_name("prompt.txt").read_text(encoding="utf-8")

STOCK = {"B-101": 14, "B-102": 37, "B-103": 52, "B-104": 29}
ORDERS = {"R-201": "shipped", "R-202": "packed", "R-203": "delivered", "R-204": "cancelled"}
POLICIES = {
    "returns": "within 30 days",
    "warranty": "24 months on frames",
    "delivery": "3 working days",
    "servicing": "free for 6 months",
}

client = httpx.Client(base_url=start_provider(), timeout=60)


def get_stock(item: str) -> dict[str, Any]:
    """How many units of an item, such as B-100, are in stock."""
    return {"units": STOCK.get(item, 0)}


def get_order(order: str) -> dict[str, Any]:
    """The status of an order, such as R-200."""
    return {"status": ORDERS.get(order, "unknown")}


def get_policy(topic: str) -> dict[str, Any]:
    """The shop's policy on returns, warranty, delivery or servicing."""
    return {"policy": POLICIES.get(topic, "none")}


TOOLS: dict[str, tuple[Callable[..., dict[str, Any]], str]] = {
    "get_stock": (get_stock, "item"),
    "get_order": (get_order, "order"),
    "get_policy": (get_policy, "topic"),
}


def tool_definition(name: str) -> dict[str, Any]:
    function, parameter = TOOLS[name]
    schema = {"type": "object", "properties": {parameter: {"type": "string"}}}
    definition = {"name": name, "description": function.__doc__, "parameters": schema}
    return {"type": "function", "function": definition}


def format_answer(text: str) -> str:
    return text.strip()


def answer(query: str) -> str:
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": PROMPT.format(today=date.today())},
        {"role": "user", "content": query},
    ]
    for _ in range(MAX_STEPS):
        body = {"model": MODEL, "messages": messages, "tools": list(map(tool_definition, TOOLS))}
        response = client.post("/chat/completions", json=body).raise_for_status()
        reply = response.json()["choices"][0]["message"]
        if not reply.get("tool_calls"):
            return format_answer(reply["content"])
        messages.append(reply)
        for call in reply["tool_calls"]:
            function, _ = TOOLS[call["function"]["name"]]
            result = json.dumps(function(**json.loads(call["function"]["arguments"])))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    raise RuntimeError(f"no answer after {MAX_STEPS} steps")
