"""A custom judge's fingerprint follows its settings, and not what it counts or logs."""

import enum
import re
import threading
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import httpx
import pydantic
import pytest

from goldgate.judges import load_judge
from goldgate.models import Reply
from tests.judges.helpers import ask


class Long:
    name, fingerprint = "long", "1"

    def __init__(self, least):
        self.set_least(least)
        self.calls, self.spent, self.last = 0, 0.0, ""
        self.log, self.seen, self.lock = [], Counter(), threading.Lock()

    def set_least(self, least):
        self.__least = least

    def _note(self, answer):
        self.calls += 1
        self.spent += 0.5
        self.last = answer
        self.log.append(answer)
        self.seen[answer] += 1

    async def judge(self, submission):
        with self.lock:
            self._note(submission.answer)
        return len(submission.answer) >= self.__least, f"call {self.calls} of {len(self.log)}"


@dataclass
class Limits:
    least: object
    calls: list = field(default_factory=list)


class Validated(pydantic.BaseModel):
    least: int


@dataclass(slots=True)
class Slotted:
    least: int


class Mode(enum.Enum):
    STRICT, LOOSE = 1, 2


def fingerprint_of(judge):
    return load_judge(judge).fingerprint


def test_a_stricter_judge_does_not_answer_from_a_laxer_ones_cache(tmp_path):
    assert ask(load_judge(Long(1), tmp_path), "Paris").passed
    assert not ask(load_judge(Long(100), tmp_path), "Paris").passed
    assert ask(load_judge(Long(1), tmp_path), "Paris").cached


@pytest.mark.parametrize(
    "shaped",
    [
        lambda n: n,
        lambda n: ["a"] * n,
        lambda n: ("a", n),
        lambda n: {"a", n},
        lambda n: {"key": [{"least": (n,)}]},
        lambda n: [[1], [2]] if n == 1 else [[1, 2], []],
        lambda n: Limits(Limits(str(n))),
        lambda n: Validated(least=n),
        lambda n: Slotted(n),
        lambda n: SimpleNamespace(least=n),
        lambda n: Mode(n),
        lambda n: re.compile("a" * n),
        lambda n: Path(f"v{n}/prompt.txt"),
        lambda n: [Long(n)],
        lambda n: [lambda answer: len(answer) > n],
        lambda n: load_judge(Long(n)),
    ],
)
def test_a_setting_of_any_shape_counts(shaped):
    one, same, other = (fingerprint_of(Long(shaped(n))) for n in (1, 1, 2))
    assert one == same != other


def test_counters_and_logs_do_not_count(tmp_path):
    judge = Long(3)
    before = fingerprint_of(judge)
    ask(load_judge(judge, tmp_path), "Paris")
    assert (judge.calls, fingerprint_of(judge)) == (1, before)


def test_a_log_that_was_passed_in_does_not_count_but_a_budget_that_is_spent_does():
    @dataclass
    class Budget:
        left: int
        limits: Limits

        def __call__(self, submission):
            self.left -= 1
            self.limits.calls.append(submission)
            return self.left > 0

    def made(left, calls):
        return fingerprint_of(Budget(left, Limits(1, calls)))

    assert made(1, []) == made(1, ["asked"]) != made(2, [])


def test_a_number_on_the_class_counts():
    def made(least):
        class Judge:
            LEAST = least

            def judge(self, submission):
                return len(submission.answer) > self.LEAST

        return fingerprint_of(Judge())

    assert made(1) == made(1) != made(2)


def test_a_factorys_list_counts_and_its_log_does_not():
    def made(words, log):
        def judge(submission):
            log.append(submission)
            return submission.answer in words

        return fingerprint_of(judge)

    assert made(["a"], []) == made(["a"], ["asked"]) != made(["b"], [])


def test_a_custom_models_settings_count():
    class Model:
        name = "mine"

        def __init__(self, seed):
            self.seed = seed

        async def complete(self, request):
            return Reply(str(self.seed))

    assert fingerprint_of(Model(1)) == fingerprint_of(Model(1)) != fingerprint_of(Model(2))


def test_credentials_clients_and_cycles_leave_the_fingerprint_steady():
    def made(key):
        with httpx.Client(headers={"x-key": key}, trust_env=False) as client:
            settings = [client, {"Authorization": key}, SimpleNamespace(api_key=key)]
            settings.append(settings)
            return fingerprint_of(Long(settings))

    assert made("mine") == made("yours")
