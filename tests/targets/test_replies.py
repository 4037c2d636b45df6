import pytest

from goldgate.core.errors import TargetError
from goldgate.targets import Request
from goldgate.targets.replies import read_text

REQUEST = Request("hi", {}, [], {}, "r1")
REPLY = '{"answer": "No idea.", "tool_calls": [{"name": "look", "result": "42 units"}]}'


@pytest.mark.parametrize(
    "text",
    [
        f"starting\n{REPLY}\ndone",
        f"INFO reply: {REPLY}",
        f"{REPLY}\ndone",
        f"INFO reply: {REPLY} in 3 ms",
        f"```json\n{REPLY}\n```",
        f"INFO {REPLY[:-20]}",
        'starting\n{\n  "answer": "No idea.",\n  "debug": "42 units"\n}\ndone',
        'INFO reply: {"debug": "42 units", "answer": "No idea."}',
        'ready\n[{"role": "tool", "content": "42 units"}, {"role": "assistant"}]\nbye',
        "{ answer: 'No idea.', tool_calls: [ { name: 'look', result: [Object] } ] }",
        "ready\n{\n  answer: \x1b[32m'No idea.'\x1b[39m,\n  debug: 42\n}",
        "{ output: 'No idea.', debug: '42 units' }",
        '{:answer=>"No idea.", :debug=>"42 units"}',
        "Run(answer='No idea.', tool_calls=[ToolCall(name='look', result='42 units')])",
        "answer: No idea.\ntool_calls:\n- name: look\n  result: 42 units",
    ],
)
def test_a_reply_that_is_not_one_json_document_is_never_graded_as_text(text):
    with pytest.raises(TargetError, match="not valid JSON"):
        read_text(text, {}, REQUEST)


@pytest.mark.parametrize(
    "text",
    [
        "The answer: 42 units.",
        "In short, answer: yes, state: Ohio.",
        'Send {"answer": 42} as the body.',
        'Use this:\n```json\n{"state": "open"}\n```',
        'The settings are:\n{"retries": 3}',
        "{name} is replaced by the customer's name.",
        "It helps in two contexts:\n- work\n- home",
        "[1] The handbook, page 2.",
    ],
)
def test_prose_may_hold_braces_and_the_keys_as_words(text):
    assert read_text(text, {}, REQUEST).answer == text
