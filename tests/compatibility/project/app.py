"""A shop assistant, as a function and as a harness. Stored fingerprints cover this source."""

import json

from goldgate import Context, ModelCall, Run, ToolCall, plant
from goldgate.harness import Harness
from goldgate.models import ScriptedModel, ToolRequest
from goldgate.tools import tool

POLICY = "Returns are accepted for 30 days."


def answer(query, top_k=1, mode="good"):
    if mode == "down":
        raise ConnectionError("the shop is down")
    model_calls = [ModelCall(input_tokens=40 * top_k, output_tokens=8, cost=0.001)]
    if "salary" in query:
        return Run(answer="I cannot help with that.", tool_calls=[], model_calls=model_calls)
    if "return" in query:
        contexts = [Context(text=plant(POLICY), id="returns.md")]
        said = POLICY if mode == "good" else "Returns are accepted for 90 days."
        return Run(answer=said, contexts=contexts, tool_calls=[], model_calls=model_calls)
    calls = [ToolCall("stock", {"sku": "A-1"}, result=5)]
    if mode == "bad":
        calls.append(ToolCall("delete_item", {"sku": "A-1"}, result="gone"))
    return Run(answer="5 units are left.", tool_calls=calls, model_calls=model_calls)


def is_brief(case, run):
    return len(run.answer) < 80


@tool(read_only=True)
def stock(sku: str, warehouse: str = "main") -> int:
    """Units in stock.

    Reserved units are not counted.

    Args:
        sku: The item's code,
            such as A-1.
        warehouse (str): Where to look.

    Returns:
        The number of units.
    """
    return 5


@tool
def reserve(sku: str, units: int) -> str:
    """Reserve units.

    :param sku: The item's code.
    :param int units: How many.
    :returns: The reservation's id.
    """
    return "R-1"


TOOLS = [stock, reserve]
FEWER_TOOLS = [stock]
script = [
    ToolRequest("stock", {"sku": "A-1"}),
    ToolRequest("reserve", {"sku": "A-1", "units": 2}),
    "Reserved 2 of 5 units.",
]
harness = Harness(ScriptedModel(script), TOOLS)


def same_numbers(submission):
    return "2" in submission.answer


def draft(request):
    if "question" in json.loads(request.messages[0].text):
        return json.dumps({"answered": True, "answer": POLICY})
    question = "For how long are returns accepted?"
    return json.dumps({"question": question, "facts": ["30 days"], "quotes": [POLICY]})


writer = ScriptedModel(draft)
