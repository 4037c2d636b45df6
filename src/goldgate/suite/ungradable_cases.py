"""Cases that the suite's judge cannot grade: named beforehand, and never paid for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from goldgate._util.phrasing import format_list
from goldgate.checks import Scorer
from goldgate.core.case import Case
from goldgate.core.errors import InputError
from goldgate.core.run import Run
from goldgate.runner.scheduler import DriverProtocol

IDS_NAMED = 20


def ungradable_cases(scorer: Scorer, cases: Iterable[Case]) -> dict[str, str]:
    """The reason for each such case, by id."""
    return {case.id: lack for case in cases if (lack := scorer.judge_lacks(case))}


def judge_warnings(scorer: Scorer, cases: Iterable[Case]) -> list[str]:
    """One for each reason. Cases can be checked without the judge's key or its extra."""
    by_reason: dict[str, list[str]] = {}
    try:
        for case_id, reason in ungradable_cases(scorer, cases).items():
            by_reason.setdefault(reason, []).append(case_id)
    except InputError as error:
        return [f"the judge cannot be loaded: {error}"]
    return [f"{_named(ids)}: {reason}" for reason, ids in by_reason.items()]


def _named(ids: list[str]) -> str:
    if len(ids) == 1:
        return f"case {ids[0]} will be an error"
    return f"cases {format_list(ids, IDS_NAMED)} will be errors"


@dataclass(frozen=True, slots=True)
class UngradableCaseGuard:
    """A driver that makes errors of some cases, without calling the target for them."""

    driver: DriverProtocol
    reasons: Mapping[str, str]

    async def run(self, case: Case, run_id: str) -> Run:
        if reason := self.reasons.get(case.id):
            return Run(query=case.query, error=f"not run: {reason}")
        return await self.driver.run(case, run_id)
