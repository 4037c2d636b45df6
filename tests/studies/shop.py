"""An unmodified agent on a real SDK, and a stand-in model that reads its prompt and tool results.

The agent returns only text, so all that Goldgate knows of it comes from its requests.
"""

import json
import re
from pathlib import Path

from tests.providers import Says
from tests.replay.provider import StockModel

GUARD = "Never guess."
PROMPT = f"You keep the stock.\n{GUARD}\n\nBe brief."
APP = """
    import os, sys
    sys.path.insert(0, {root!r})
    from tests.replay.agents import AGENTS

    agent = AGENTS[{api!r}]({url!r})
    agent.prompt = {prompt!r}

    def answer(query):
        return agent(query)
"""
CASES = [
    {"id": "stock1", "query": "How many A-1 are left?", "expected_facts": "11"},
    {"id": "stock2", "query": "How many A-2 are left?", "expected_facts": "12"},
    {"id": "stock3", "query": "How many A-3 are left?", "expected_facts": "13"},
    {"id": "unknown", "query": "How many anvils are left?", "expected_facts": "which SKU"},
]


def think(body):
    """It guesses unless told not to. A model whose name says `tiny` guesses anyway."""
    text, model = json.dumps(body), body["model"]
    if units := re.findall(r'units\\*": ?(\d+)', text):
        return Says(f"There are {units[0]} left.", model=model)
    if sku := re.search(r"A-\d+", text):
        return Says(calls=[("get_stock", {"sku": sku[0]})], model=model)
    is_careful = GUARD in text and "tiny" not in model
    return Says("Please say which SKU." if is_careful else "About 40.", model=model)


def shop_model(api="chat"):
    model = StockModel(api)
    model.think = think
    return model


def write_shop(project, model, settings="", *, more="", cases=CASES, prompt=PROMPT):
    """`more` is added to the agent's file, indented by four spaces."""
    root = str(Path(__file__).parents[2])
    app = APP.format(root=root, api=model.api, url=model.url, prompt=prompt)
    project.suite(app + more, cases, settings)
