import asyncio

import pytest

from goldgate import Case, Run
from goldgate.checks.custom import CustomCheck
from goldgate.judges import JudgeError, load_judge
from tests.judges.helpers import ask


async def stubborn(*given):
    try:
        await asyncio.sleep(1000)
    except asyncio.CancelledError:
        return True


def test_a_check_that_passes_only_once_cancelled_is_an_error():
    score = asyncio.run(CustomCheck(stubborn, {"timeout": 0.01})(Case(query="q"), Run()))
    assert (score.status, "more than 0.01 s" in score.reason) == ("error", True)


def test_a_judge_that_passes_only_once_cancelled_is_an_error():
    with pytest.raises(JudgeError, match=r"more than 0\.01 s"):
        ask(load_judge({"model": stubborn, "time_limit": 0.01}))


def test_a_judge_cancelled_from_inside_is_an_error():
    async def judge(submission):
        raise asyncio.CancelledError

    with pytest.raises(JudgeError, match="cancelled from inside"):
        ask(load_judge(judge))
