import asyncio
import json

import pytest

from goldgate.judges import JudgeError, load_judge
from goldgate.models import ScriptedModel
from tests.judges.helpers import ask, finds, says, submission


@pytest.fixture
def cached(tmp_path):
    def make(script=None, name="m", **settings):
        model = ScriptedModel(script or [says("pass")], name)
        return load_judge({"model": model, **settings}, tmp_path)

    return make


def entries(folder):
    return [path for path in (folder / ".goldgate/judgments").rglob("*") if path.is_file()]


def test_a_hit_is_the_same_judgment_for_no_call(cached):
    judges = [cached([finds("unsupported")]) for _ in "12"]
    first, second = (ask(judge, check="faithfulness", contexts=("c",)) for judge in judges)
    assert (second.cached, second.model_calls, judges[1].inner.model.requests) == (True, (), [])
    assert (second.passed, second.reason, second.claims) == (False, first.reason, first.claims)


def test_whatever_could_change_a_judgment_is_judged_separately(cached):
    judgments = [
        ask(cached()),
        ask(cached(), "paris."),
        ask(cached(), query="Its capital?"),
        ask(cached(), references=("Paris", "Lutetia")),
        ask(cached(), check="rubric", criterion="Names Paris"),
        ask(cached(), check="rubric", criterion="Names Rome"),
        ask(cached(name="another")),
        ask(cached([says("fail")])),
        ask(cached(rubrics={"answer_correctness": "strict"})),
    ]
    assert not any(each.cached for each in judgments)
    strict = cached(rubrics={"answer_correctness": "strict"})
    assert ask(strict, check="rubric", criterion="Names Rome").cached


def test_errors_are_not_cached(cached, tmp_path):
    replies = [says("pass"), RuntimeError("down")]
    judge = cached(lambda request: replies.pop())
    with pytest.raises(JudgeError):
        ask(judge)
    assert not entries(tmp_path)
    assert ask(judge).passed


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: text[:30],
        lambda text: "[]",
        lambda text: "\0" * len(text),
        lambda text: text.replace('"passed": false', '"passed": true'),
    ],
)
def test_a_damaged_entry_is_a_miss_and_is_repaired(cached, tmp_path, damage):
    judge = cached([says("fail")])
    ask(judge)
    (entry,) = entries(tmp_path)
    entry.write_text(damage(entry.read_text()))
    again = ask(judge)
    assert (again.cached, again.passed, ask(judge).cached) == (False, False, True)


def test_identical_requests_in_flight_are_asked_once(cached):
    async def slow(request):
        await asyncio.sleep(0.05)
        return says("pass")

    async def crowd():
        judges = [cached(slow), cached(slow)] * 5
        return await asyncio.gather(*(judge.judge(submission()) for judge in judges))

    assert sum(len(judgment.model_calls) for judgment in asyncio.run(crowd())) == 1


def test_the_cache_can_be_switched_off(cached, tmp_path, monkeypatch):
    ask(cached(cache=False))
    ask(load_judge("rules", tmp_path))
    monkeypatch.setenv("GOLDGATE_JUDGE_CACHE", "off")
    ask(cached())
    assert not list(tmp_path.iterdir())


def test_a_cache_that_cannot_be_written_costs_only_calls(cached, tmp_path):
    (tmp_path / ".goldgate").write_text("a file")
    assert ask(cached()).passed


SLOW_JUDGE = """
    import os, time

    def answer(query):
        return query

    def judge(submission):
        with open("asked", "a") as file:
            file.write(submission.answer + "\\n")
        time.sleep(float(os.environ["PAUSE"]))
        return True

    judge.fingerprint = "1"
"""


def test_processes_share_the_cache_and_a_killed_one_blocks_nothing(project):
    cases = [{"query": f"q{n}", "reference_answer": "r"} for n in range(4)]
    project.suite(SLOW_JUDGE, cases, "judge: app:judge")
    with project.start("run", env={"PAUSE": "100"}) as killed:
        project.wait_for_lines("asked", 4)
        killed.kill()
    both = [project.start("run", "--json", env={"PAUSE": "0.5"}) for _ in "12"]
    documents = [json.loads(process.communicate(timeout=60)[0]) for process in both]
    assert [document["verdict"] for document in documents] == ["pass", "pass"]
    assert len(project.lines("asked")) == 8
    assert [path.suffix for path in entries(project.folder)] == [".json"] * 4
