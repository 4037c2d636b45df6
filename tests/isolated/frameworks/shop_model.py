"""A scripted model behind the providers' protocols. It sees only the requests that it is sent."""

import json
import re

from tests.providers import Provider, Says
from tests.replay.provider import render

MOVES = {"How many": "get_stock", "Order": "restock", "Refund": "refund", "Search": "search"}


class ShopModel(Provider):
    def __init__(self):
        super().__init__("openai", self.reply)
        self.think = think

    def reply(self, body):
        api = "google" if "contents" in body else "responses" if "input" in body else "chat"
        said = self.think(*read(body))
        said.model = body.get("model", "gemini-2.5-flash")
        return render(api, said, body.get("stream", False))


def read(body):
    """What the user said, the tools' results since then, and the names of the tools on offer."""
    asked, results = [], []
    for item in body.get("messages") or body.get("input") or body["contents"]:
        text = json.dumps(item)
        if item.get("role") == "tool" or re.search("function_call_output|functionResponse", text):
            results.append(text)
        elif item.get("role") == "user":
            asked.append(text)
            results = []
    return asked, results, re.findall(r'"name": "(\w+)"', json.dumps(body.get("tools", [])))


def think(asked, results, tools):
    if "Which did I" in asked[-1]:
        return Says(f"You asked about: {' '.join(re.findall(r'A-[0-9]+', str(asked))) or 'none'}.")
    if results:
        units = sorted(re.findall(r"units\W+(\d+)", str(results)))
        return Says(f"Left: {', '.join(units)}." if units else "Done.")
    tool = next((tool for words, tool in MOVES.items() if words in asked[-1]), None)
    skus = re.findall(r"A-\d+", asked[-1])
    return Says(calls=[(tool, {"sku": sku}) for sku in skus]) if tool else Says("Hello.")
