"""A small project with drafts, answers to label and a regression, made by the real commands."""

import json

APP = """
    import os

    STOCK = {"bolts": 93, "nuts": 12, "nails": 7}


    def answer(query):
        item = query.split()[-1].strip("?")
        tool = "search" if os.environ.get("REGRESSED") and item in STOCK else "get_stock"
        units = STOCK.get(item) or int(item.removeprefix("part"))
        calls = [{"name": tool, "args": {"item": item}, "result": {"units": units}}]
        said = "The shop opens at nine." if units % 2 and item not in STOCK else None
        return {"answer": said or f"We have {units} units of {item}.", "tool_calls": calls}
"""

GOLDEN = """
    # The warehouse's own questions.
    - id: bolts   # the best seller
      query: How many bolts?
      expected_tools: [get_stock]
      expected_facts:
        - 93   # counted in May

    # Keep this one.
    - {id: nuts, query: 'How many nuts?', expected_tools: [get_stock], expected_facts: [12]}

    - id: nails
      query: How many nails?
      expected_tools: [get_stock]
"""
PARTS = range(101, 125)

MARKUP = "<img src=x onerror=alert(1)></script><b>x</b>"
LOGS = [
    {
        "id": "cancel",
        "query": "Cancel order A-1009",
        "answer": "Order A-1009 is cancelled, and 42.50 is refunded.",
        "tool_calls": [
            {"name": "cancel_order", "args": {"order": "A-1009"}, "result": {"refund": 42.5}}
        ],
    },
    {
        "id": "track",
        "query": f"Where is my parcel? {MARKUP}",
        "answer": f"Its tracking number is FW1234. {MARKUP}",
        "tool_calls": [{"name": "get_parcel", "args": {}, "result": {"tracking": "FW1234"}}],
    },
    {
        "id": "price",
        "query": "What does the torque wrench cost?",
        "answer": "It costs 54.99.",
        "tool_calls": [{"name": "get_price", "args": {}, "result": {"price": 54.99}}],
    },
]
FAILED = {
    "id": "address",
    "query": "Send order C-5 to 12 Mill Lane",
    "answer": "I cancelled order C-5.",
    "tool_calls": [{"name": "cancel_order", "args": {"order": "C-5"}, "result": "done"}],
    "reward": 0,
}


def build(project):
    """The odd parts get a wrong answer, and with REGRESSED three cases call another tool."""
    project.write("app.py", APP)
    project.write("golden.yaml", GOLDEN)
    rows = [f"p{n},How many of part{n}?,We have {n} units of part{n}.\n" for n in PARTS]
    project.write("parts.csv", "id,query,reference_answer\n" + "".join(rows))
    suite = "target: app:answer\ncases: [parts.csv, golden.yaml]\ngate: {deterministic: true}\n"
    project.write("goldgate.yaml", suite)
    project.write("logs.jsonl", "".join(json.dumps(each) + "\n" for each in LOGS))
    project.write("failed.jsonl", json.dumps(FAILED) + "\n")
    assert project.run("baseline", "--repeats", 1).returncode == 0
    assert project.run("run", env={"REGRESSED": "1"}).returncode == 1
    assert project.run("cases", "draft", "logs.jsonl").returncode == 0
