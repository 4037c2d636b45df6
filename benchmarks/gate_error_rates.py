"""How often the gate blocks simulated changes, beside two naive rules.

    python benchmarks/gate_error_rates.py [--trials 5000] [--rows unchanged,thin-drop] [--seed 1]

Every trial measures a fresh five-repeat baseline, then drives the real `decide` at its defaults
until it gives a verdict. Any verdict but `pass` is a block.
"""

import argparse
import gc
import json
import math
import os
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from goldgate.core.case import Case
from goldgate.core.results import Outcome, Phase, Results
from goldgate.core.score import Score
from goldgate.core.traffic import RecordedResult, Traffic
from goldgate.core.verdict import Verdict
from goldgate.gate import Baseline, GateSettings, build_baseline, decide
from goldgate.stats import proportion_interval
from goldgate.suite.run import rerun_jobs

STABLE, FLAKY = 0.99, 0.7
GROUPS = 5
BASELINE_REPEATS = 5
SHARED_START = 0.5
"""How often the replayed start of a partly live run has already settled its luck."""
SCORE_SETS = 4096
PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass
class Change:
    """Each case's true pass rate before and after, and what happens to the metrics."""

    title: str
    before: Sequence[float]
    after: Sequence[float]
    broken: str | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    burst: int = 0
    """So many calls in a row go wrong, starting anywhere in the planned runs."""
    costs: Sequence[float] = ()
    """What each case's cost is multiplied by."""
    heavy_tails: bool = False
    """Costs vary log-normally with sigma 1, between cases and between runs."""
    shift: float = 0
    """The deviation of one draw that each invocation adds to the log-odds of all its cases."""
    pooled: int = 1
    """The invocations that the baseline pools."""
    reached: Sequence[int] | None = None
    """With replay, the cases whose requests change. The others are replayed whole."""


def usual_suite(size: int) -> list[float]:
    """Four fifths stable. Case i is in group i mod 5, so the groups are alike."""
    return [STABLE] * (size * 4 // 5) + [FLAKY] * (size // 5)


def unchanged(title: str, rates: Sequence[float], **metrics: float) -> Change:
    return Change(title, rates, rates, metrics=metrics)


def one_broken(size: int) -> Change:
    rates = usual_suite(size)
    return Change(f"One stable case always fails, {size} cases", rates, [0, *rates[1:]], "c0")


def airline_rates() -> list[float]:
    path = Path(os.environ.get("GOLDGATE_PUBLIC_DATA", PUBLIC_DATA))
    path /= "tau-bench/gpt-4o-airline.json"
    rewards = defaultdict(list)
    for run in json.loads(path.read_bytes()) if path.exists() else ():
        rewards[run["task_id"]].append(run["reward"])
    return [sum(each) / len(each) for each in rewards.values()]


def changes() -> dict[str, Change]:
    suite, small = usual_suite(50), usual_suite(20)
    worse = [rate - 0.1 for rate in suite]
    lopsided = [
        rate - 0.5 if rate == STABLE and i % GROUPS == 0 else max(rate, 0.95)
        for i, rate in enumerate(suite)
    ]
    tenth, every = range(0, 50, 11), range(50)
    local = [rate - 0.3 * (i in tenth) for i, rate in enumerate(suite)]
    rows = {
        "unchanged": unchanged("No change, 50 cases", suite),
        "broken": one_broken(50),
        "thin-drop": Change("Every case 10 points worse", suite, worse),
        "group": Change("Eight of one group fall 50 points, others improve", suite, lopsided),
        "unchanged-15": unchanged("No change, 15 cases", usual_suite(15)),
        "broken-15": one_broken(15),
        "coins-50": unchanged("No change, 50 coin flips", [0.5] * 50),
        "airline": unchanged("No change, tau-bench airline rates", airline_rates()),
        "unchanged-500": unchanged("No change, 500 cases", usual_suite(500)),
        "coins-500": unchanged("No change, 500 coin flips", [0.5] * 500),
        "broken-500": one_broken(500),
        "thinner-drop": Change("Every case 5 points worse", suite, [rate - 0.05 for rate in suite]),
        "faithfulness": unchanged("Faithfulness 10 points lower", suite, unsupported=0.2),
        "tokens": unchanged("Tokens and cost 30% higher", suite, tokens=1300),
        "declines": unchanged(
            "Declines 20%, not 5%; more faithful", suite, declines=0.2, unsupported=0.05
        ),
        "burst": Change("No change, but ten calls in a row go wrong", suite, suite, burst=10),
        "costly-case": Change(
            "One case of 50 costs 100 times as much", suite, suite, "c0", costs=[100] + [1] * 49
        ),
        "heavy-tails": Change(
            "Cost doubles, heavy tails, 20 cases", small, small, costs=[2] * 20, heavy_tails=True
        ),
        "unchanged-tails": Change(
            "No change, heavy tails, 20 cases", small, small, costs=[1] * 20, heavy_tails=True
        ),
        "shift": Change("No change, a shared shift, one baseline", suite, suite, shift=0.5),
        "shift-pooled": Change(
            "No change, a shared shift, three pooled", suite, suite, shift=0.5, pooled=3
        ),
        "thin-drop-pooled": Change(
            "Every case 10 points worse, three pooled", suite, worse, pooled=3
        ),
        "tenth-drop": Change("A tenth of the cases 30 points worse", suite, local),
    }
    replayed = {
        "unchanged": ("unchanged", "no change", ()),
        "harmless-tenth": ("unchanged", "a harmless change reaches a tenth", tenth),
        "harmless-all": ("unchanged", "a harmless change reaches all", every),
        "broken-code": ("broken", "the code breaks one stable case", ()),
        "broken": ("broken", "a request breaks one stable case", [0]),
        "tenth-drop": ("tenth-drop", "a tenth of the cases 30 points worse", tenth),
        "thin-drop": ("thin-drop", "every case 10 points worse", every),
        "thinner-drop": ("thinner-drop", "every case 5 points worse", every),
        "faithfulness": ("faithfulness", "faithfulness 10 points lower", every),
    }
    return rows | {
        f"replay-{name}": replace(rows[like], title=f"Replay: {title}", reached=reached)
        for name, (like, title, reached) in replayed.items()
    }


def draw_scores(
    rng: random.Random, unsupported: float = 0.1, tokens: float = 1000, declines: float = 0.05
) -> dict[str, Score]:
    """Four gated metrics: a share of five claims, a rare event, and two skewed amounts."""
    used = tokens * rng.lognormvariate(0, 0.3)
    values = {"input_tokens": used, "cost": used * 3e-6, "coverage": float(rng.random() > declines)}
    if values["coverage"]:
        values["faithfulness"] = sum(rng.random() > unsupported for _ in range(5)) / 5
    return {name: Score("pass", value, decides=False) for name, value in values.items()}


class System:
    """A simulated target. Its metrics are drawn from a pool, since making them is the slow part."""

    def __init__(self, rates: Sequence[float], rng: random.Random, **metrics: float) -> None:
        self.rates = self.usual_rates = {f"c{i}": rate for i, rate in enumerate(rates)}
        self.rng, self.random = rng, rng.random
        self.calls, self.burst = 0, range(0)
        self.costs: dict[str, float] = {}
        self.cost_sigma = 0.0
        self.pool = [draw_scores(rng, **metrics) for _ in range(SCORE_SETS)]

    def begin_invocation(self, shift: float, burst: int = 0) -> None:
        if shift:
            odds = math.exp(self.rng.gauss(0, shift))
            self.rates = {k: odds * p / (odds * p + 1 - p) for k, p in self.usual_rates.items()}
        if burst:
            start = self.calls + self.rng.randrange(len(self.rates))
            self.burst = range(start, start + burst)

    def run(self, case_id: str, attempt: int, phase: Phase = "planned") -> Outcome:
        passed = self.random() < self.rates[case_id]
        scores = self.pool[int(self.random() * SCORE_SETS)]
        if self.calls in self.burst:
            passed, scores = False, scores | {"faithfulness": Score("pass", 0, decides=False)}
        if self.costs:
            cost = self.costs[case_id] * self.rng.lognormvariate(0, self.cost_sigma)
            scores = scores | {"cost": Score("pass", cost, decides=False)}
        self.calls += 1
        return Outcome(case_id, attempt, "pass" if passed else "fail", scores, None, phase)

    def run_all(self, cases: dict[str, Case], repeats: int) -> Results:
        return Results(cases, [self.run(key, i) for key in cases for i in range(repeats)], repeats)


def replay_all(old: System, new: System, measured: Results, reached: Sequence[int]) -> Results:
    """A run passes if its luck, a uniform draw, is below its case's rate."""
    results = Results(measured.cases, [], 1)
    for number, key in enumerate(measured.cases):
        runs = measured.outcomes[number * BASELINE_REPEATS :][:BASELINE_REPEATS]
        recorded, was, rate = new.rng.choice(runs), old.rates[key], new.rates[key]
        is_exact = number not in reached
        outcome = new.run(key, 0)
        if is_exact or new.random() < SHARED_START:
            luck = new.rng.uniform(*((0, was) if recorded.status == "pass" else (was, 1)))
            outcome.status = "pass" if luck < rate else "fail"
            outcome.scores = recorded.scores if is_exact or new.pool is old.pool else outcome.scores
        outcome.traffic = traffic_of(recorded, is_exact)
        results.outcomes.append(outcome)
        passed = [run for run in runs if run.status == "pass"]
        if is_exact and rate != was and recorded.status == "fail" and passed:
            # As `run` does when the code makes something else of a recorded failure.
            again = replace(new.run(key, 1, "rerun"), traffic=traffic_of(passed[0], True))
            results.outcomes.append(again)
    return results


def traffic_of(recorded: Outcome, is_exact: bool) -> Traffic:
    values = {name: s.value for name, s in recorded.scores.items() if s.value is not None}
    result = RecordedResult(recorded.attempt, recorded.status, values)
    return Traffic(replayed_calls=1, is_replayed=is_exact, is_exact=is_exact, recorded=result)


def gate(system: System, results: Results, baseline: Baseline) -> tuple[Verdict, int]:
    """The verdict, and how many batches of reruns it took."""
    settings = GateSettings()
    batches = 0
    while True:
        answer = decide(results, settings, baseline=baseline, runs_left=None)
        if isinstance(answer, Verdict):
            return answer, batches
        batches += 1
        for job in rerun_jobs(results, answer.runs):
            results.outcomes.append(system.run(job.case.id, job.attempt, job.phase))


def measure(change: Change, trials: int, rng: random.Random) -> Counter[str]:
    old = System(change.before, rng)
    new = System(change.after, rng, **change.metrics)
    if not change.metrics:
        new.pool = old.pool
    cases = {
        key: Case(id=key, query=key, group=f"g{i % GROUPS}") for i, key in enumerate(old.rates)
    }
    totals: Counter[str] = Counter()
    for _ in range(trials):
        if change.costs:
            old.cost_sigma = new.cost_sigma = 1 if change.heavy_tails else 0.3
            old.costs = {key: 0.003 * rng.lognormvariate(0, change.heavy_tails) for key in cases}
            new.costs = {k: old.costs[k] * by for k, by in zip(cases, change.costs, strict=True)}
        baseline = None
        for _ in range(change.pooled):
            old.begin_invocation(change.shift)
            measured = old.run_all(cases, BASELINE_REPEATS)
            baseline = build_baseline(measured, checks="", judge="", previous=baseline, pool=True)
        assert baseline
        new.begin_invocation(change.shift, change.burst)
        if change.reached is None:
            results = new.run_all(cases, 1)
        else:
            results = replay_all(old, new, measured, change.reached)
        verdict, batches = gate(new, results, baseline)
        # The naive rules compare one run with one earlier run.
        passed = sum(run.status == "pass" for run in measured.outcomes[::BASELINE_REPEATS])
        lost = passed - verdict.summary.counts.passed
        totals.update(
            blocks=int(verdict.decision != "pass"),
            named=int(change.broken in verdict.regressed),
            any_drop=int(lost > 0),
            five_points=int(lost * 20 > len(cases)),
            calls=sum(not (run.traffic and run.traffic.is_exact) for run in results.outcomes),
            batches=batches,
        )
    return totals


def table_row(change: Change, totals: Counter[str], trials: int) -> str:
    low, high = proportion_interval(totals["blocks"], trials)
    cells = [
        change.title,
        f"{totals['blocks'] / trials:.1%} ({100 * low:.1f}–{100 * high:.1f})",
        f"{totals['named'] / trials:.1%}" if change.broken else "",
        f"{totals['calls'] / trials / len(change.before):.2f}",
        f"{totals['batches'] / trials:.1f}",
        f"{totals['any_drop'] / trials:.1%}",
        f"{totals['five_points'] / trials:.1%}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    rows = changes()
    parser = argparse.ArgumentParser(description="How often the gate blocks simulated changes.")
    parser.add_argument("--trials", type=int, default=5000)
    parser.add_argument("--rows", default=",".join(rows), help="some of: %(default)s")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    names = options.rows.split(",")
    if options.trials < 1 or not rows.keys() >= set(names):
        parser.error(f"give at least one trial, and rows from: {', '.join(rows)}")
    gc.disable()  # nothing here makes a cycle, and looking for them slows the large rows
    print(
        "| Change | Goldgate blocks | Names the case | Calls | Batches | Any drop | Over 5 points |"
    )
    print("|---|---|---|---|---|---|---|")
    for name in names:
        if not rows[name].before:
            print(f"| {rows[name].title} | skipped: set GOLDGATE_PUBLIC_DATA | | | | | |")
            continue
        totals = measure(rows[name], options.trials, random.Random(f"{options.seed} {name}"))
        print(table_row(rows[name], totals, options.trials), flush=True)


if __name__ == "__main__":
    main()
