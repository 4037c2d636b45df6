import asyncio
import sys

import pytest

from goldgate import InputError
from goldgate.judges import JudgeError, Judgment, load_judge
from tests.judges.helpers import ask

OWN = """
import json
from goldgate.judges import Judgment
from goldgate.models import Reply
import wording

LEAST = 3

def long_enough(text):
    return len(text) > LEAST and wording.is_fine(text)

def function(submission):
    return long_enough(submission.answer)

async def coroutine(submission):
    return float(long_enough(submission.answer)), "measured"

class Judge:
    name, fingerprint = "mine", "1"
    def can_judge(self, check):
        return True
    async def judge(self, submission):
        return Judgment(long_enough(submission.answer), 0.5, "")

class Model:
    name = "mine"
    async def complete(self, request):
        fine = long_enough(json.loads(request.messages[0].text)["answer"])
        return Reply(json.dumps({"verdict": "pass" if fine else "fail"}))

def factory():
    return Judge()

def target(query):
    return "unrelated"
"""


@pytest.fixture
def load_own(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    folders = iter(range(100))

    def load(name, source=OWN, helper="True"):
        folder = tmp_path / str(next(folders))
        folder.mkdir()
        (folder / "own.py").write_text(source)
        (folder / "wording.py").write_text(f"def is_fine(text):\n    return {helper}\n")
        sys.modules.pop("wording", None)
        return load_judge(f"own:{name}", folder)

    return load


@pytest.mark.parametrize("name", ["function", "coroutine", "Judge", "Model", "factory"])
def test_a_custom_judge_is_fingerprinted_by_the_code_that_it_uses(load_own, name):
    judge = load_own(name)
    assert (ask(judge, "Paris").passed, ask(judge, "P").passed) == (True, False)
    assert load_own(name, OWN.replace("unrelated", "edited")).fingerprint == judge.fingerprint
    edited = [
        load_own(name, OWN.replace("LEAST = 3", "LEAST = 4")),
        load_own(name, OWN.replace("> LEAST", "< LEAST")),
        load_own(name, helper="False"),
    ]
    assert judge.fingerprint not in [each.fingerprint for each in edited]


def test_lambdas_on_one_line_differ_and_credentials_do_not_count():
    one, other = load_judge(lambda submission: True), load_judge(lambda submission: False)
    assert one.fingerprint != other.fingerprint

    def judge_with(api_key, model):
        return load_judge(lambda submission: bool(api_key and model)).fingerprint

    assert judge_with("mine", "m") == judge_with("yours", "m") != judge_with("mine", "n")


def test_a_function_is_cached_only_once_it_states_a_fingerprint(tmp_path):
    def judge(submission):
        return True

    assert [ask(load_judge(judge, tmp_path)).cached for _ in "12"] == [False, False]
    judge.fingerprint = "v1"
    assert [ask(load_judge(judge, tmp_path)).cached for _ in "12"] == [False, True]


@pytest.mark.parametrize(
    "returned",
    [None, "fail", 7, float("nan"), {"passed": True}, Judgment("no", 1, ""), Judgment(True, 2, "")],
)
def test_what_is_no_judgment_is_an_error(returned):
    with pytest.raises(JudgeError, match="the judge returned"):
        ask(load_judge(lambda submission: returned))


def test_a_judge_that_raises_exits_or_hangs_is_an_error():
    async def hangs(submission):
        await asyncio.Event().wait()

    for judge, message in [
        (lambda submission: 1 / 0, "ZeroDivisionError"),
        (lambda submission: sys.exit(0), "SystemExit"),
        ({"model": hangs, "time_limit": 0.01}, "more than 0.01 s"),
    ]:
        with pytest.raises(JudgeError, match=message):
            ask(load_judge(judge))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gpt-4o", "no judge 'gpt-4o'"),
        ("openai:", "no judge"),
        ("nowhere:judge", "no module"),
        ("math:pi", "not a judge"),
        (lambda case, run: True, "not a judge"),
        ({"rubrics": {}}, "no `model`"),
        ({"model": "rules", "rubrics": {"tone": "t.md"}}, "does not apply to rules"),
        ({"model": "openai:m", "rubrcs": {}}, "Did you mean 'rubrics'"),
        ({"model": "openai:m", "temperature": 9}, "temperature"),
        ({"model": "rules", "cache": "never"}, "true or false"),
        ({"model": "rules", "time_limit": 0}, "in seconds"),
    ],
)
def test_a_bad_judge_is_refused(spec, message):
    with pytest.raises(InputError, match=message):
        load_judge(spec)
