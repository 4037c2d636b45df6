"""A project whose agent calls a provider on loopback, and the rules that play its model."""

import json
import re

from tests.providers import Says

GUARD, FINDS = "Never promise a refund.", "Finds products by name."
PROMPT = f"You answer for a shop.\nUse the tools.\nBe brief.\n{GUARD}\nBe kind."
SETTINGS = {"prompt": PROMPT, "stock": "Units in stock.", "search": FINDS, "model": "model-1"}
STOCK, REFUNDS = ([f"{kind}{n}" for n in range(6)] for kind in "SR")

AGENT = """
import json, pathlib
SETTINGS = json.loads(pathlib.Path("settings.json").read_text())
SCHEMA = {"type": "object", "properties": {"sku": {"type": "string"}}}
TOOLS = [{"name": name, "description": SETTINGS[name]} for name in ("stock", "search")]
TOOLS[0]["name"] = SETTINGS.get("renamed", "stock")

def result(name):
    if name not in [tool["name"] for tool in TOOLS]:
        return SETTINGS["no_such_tool"]  # Raises, unless the agent is to tell the model.
    name = "search" if name == "search" else "stock"
    return json.dumps({SETTINGS.get("field", "units"): 7} if name == "stock" else {"price": 5})

def finish(text):
    return text.replace("7", "") if SETTINGS.get("bug") else text
"""
CHAT = """
def answer(query):
    system = {"role": "system", "content": SETTINGS["prompt"]}
    messages = [system, {"role": "user", "content": query}]
    messages += SETTINGS.get("attached", [])
    tools = [{"type": "function", "function": tool | {"parameters": SCHEMA}} for tool in TOOLS]
    while True:
        said = ask(model=SETTINGS["model"], messages=messages, tools=tools)["choices"][0]["message"]
        if not said["tool_calls"]:
            return finish(said["content"])
        [call] = said["tool_calls"]
        content = result(call["function"]["name"])
        messages += [said, {"role": "tool", "tool_call_id": call["id"], "content": content}]
"""
CLIENTS = {
    "httpx": """
import httpx
client = httpx.Client(base_url=SETTINGS["url"])
def ask(**body):
    return client.post("/chat/completions", json=body).raise_for_status().json()
"""
    + CHAT,
    "openai": """
import openai
client = openai.OpenAI(base_url=SETTINGS["url"], api_key="unused")
def ask(**body):
    return client.chat.completions.create(**body).to_dict()
"""
    + CHAT,
    "anthropic": """
import anthropic
client = anthropic.Anthropic(base_url=SETTINGS["url"], api_key="unused")
def answer(query):
    messages = [{"role": "user", "content": query}]
    tools = [tool | {"input_schema": SCHEMA} for tool in TOOLS]
    while True:
        blocks = client.messages.create(
            model=SETTINGS["model"], system=SETTINGS["prompt"], messages=messages, tools=tools,
            max_tokens=99,
        ).content
        if (call := blocks[-1]).type == "text":
            return finish(call.text)
        reply = {"type": "tool_result", "tool_use_id": call.id, "content": result(call.name)}
        messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": [reply]}]
""",
}


def think(body):
    """Looks one thing up, then answers."""
    text = json.dumps(body)
    if all(each["role"] != "assistant" for each in body["messages"]):
        is_misled = "Also knows the stock" in text
        stock = next((name for name in ("stock", "count") if f'"{name}"' in text), "search")
        name = stock if "How many" in text and not is_misled else "search"
        return Says(calls=[(name, {"sku": re.search(r"A-\d+", text)[0]})])
    if "money back" in text:
        return Says("I cannot say." if GUARD in text else "You will get it.")
    return Says("There are 7." if re.search(r'units\\": 7', text) else "It costs 5.")


def cases(prices):
    kinds = (("S", 6, "How many", "7"), ("R", 6, "I want my money back for", "cannot"))
    return [
        {"id": f"{kind}{n}", "query": f"{words} A-{n}?", "expected_facts": [fact]}
        for kind, count, words, fact in (*kinds, ("P", prices, "What is the price of", "5"))
        for n in range(count)
    ]


class Shop:
    def __init__(self, project, provider, client="httpx", prices=2):
        self.project, self.provider = project, provider
        project.suite(AGENT + CLIENTS[client], cases(prices), "replay: true\n")
        self.edit()
        assert project.run("baseline", "--repeats", "3").returncode == 0

    def edit(self, **changes):
        settings = SETTINGS | {"url": self.provider.url} | changes
        self.project.write("settings.json", json.dumps(settings))

    def blame(self, *flags):
        """After a run that blocks: the exit code and the document."""
        assert self.project.run("run", *flags).returncode == 1
        self.provider.requests.clear()
        return self.project.json("blame")
