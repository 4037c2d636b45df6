"""How often blame names the edits that a simulation made harmful, and how many runs it takes.

    python benchmarks/blame_accuracy.py [--trials 200] [--rows one,pair] [--seed 1]

A trial measures a five-repeat baseline of 30 cases, makes a change of 4 to 20 edits, and draws
again until the real gate blocks it. The real search then gets the cases that dropped. For
comparison, each edit is undone in turn and the gate is run, with its reruns. Neither side replays.
"""

import argparse
import random
from collections import Counter
from dataclasses import dataclass

from gate_error_rates import BASELINE_REPEATS, usual_suite

from goldgate.core.case import Case
from goldgate.core.results import Outcome, Phase, Results
from goldgate.core.verdict import Verdict
from goldgate.gate import Baseline, GateSettings, build_baseline, decide
from goldgate.studies.blame.posterior import CaseRuns, edits_in
from goldgate.studies.blame.search import Search, has_dropped
from goldgate.suite.run import rerun_jobs

CASES = {f"c{n}": Case(id=f"c{n}", query=str(n)) for n in range(30)}


@dataclass(frozen=True)
class Scenario:
    title: str
    causes: tuple[int, ...]
    """The number of edits in each. A cause of none is the provider's drift."""
    edits: tuple[int, int] = (4, 20)
    left: tuple[float, float] = (0, 0.3)
    """The share of its pass rate that a broken case keeps is drawn from this range."""
    rate: float | None = None
    """Of every case; by default four fifths pass 99% of runs and the rest 70%."""


SCENARIOS = {
    "one": Scenario("One harmful edit", (1,)),
    "two": Scenario("Two harmful edits", (1, 1)),
    "pair": Scenario("A pair, harmful only together", (2,)),
    "drift": Scenario("Only the provider drifted", (0,), left=(0, 0.6)),
    "four": Scenario("Two harmful edits of four", (1, 1), edits=(4, 4)),
    "mixed": Scenario("Two edits and a pair", (1, 1, 2)),
    "noisy": Scenario("Two edits; every case passes 85%", (1, 1), rate=0.85),
    "weak": Scenario("One edit that halves pass rates", (1,), left=(0.5, 0.5)),
    "many": Scenario("Two harmful edits of 100", (1, 1), edits=(100, 100)),
}


class System:
    """Each cause breaks 3 to 8 cases, which may overlap. Half the time all share one symptom."""

    def __init__(self, scenario: Scenario, rng: random.Random) -> None:
        self.rng, self.runs = rng, 0
        usual = [scenario.rate] * len(CASES) if scenario.rate else usual_suite(len(CASES))
        self.rates = dict(zip(CASES, usual, strict=True))
        self.edits = [1 << at for at in range(rng.randint(*scenario.edits))]
        unused = rng.sample(self.edits, len(self.edits))
        self.causes = {
            edits_in(unused.pop() for _ in range(size)): {
                key: rng.uniform(*scenario.left)
                for key in rng.sample(list(CASES), rng.randint(3, 8))
            }
            for size in scenario.causes
        }
        self.has_one_symptom = rng.random() < 0.5

    def passes(self, case_id: str, kept: int | None) -> bool:
        """`kept` is None at the time of the baseline."""
        self.runs += 1
        rate = self.rates[case_id]
        for cause, broken in self.causes.items():
            if kept is not None and cause & kept == cause:
                rate *= broken.get(case_id, 1)
        return self.rng.random() < rate

    def symptom(self, case_id: str) -> str:
        causes = [cause for cause, broken in self.causes.items() if case_id in broken]
        return "" if self.has_one_symptom else str(causes[:1])

    def outcome(self, key: str, attempt: int, kept: int | None, phase: Phase) -> Outcome:
        return Outcome(key, attempt, "pass" if self.passes(key, kept) else "fail", {}, None, phase)

    def measure(self, kept: int | None, repeats: int) -> Results:
        runs = [self.outcome(key, n, kept, "planned") for n in range(repeats) for key in CASES]
        return Results(CASES, runs, repeats)

    def gate(self, kept: int, baseline: Baseline) -> tuple[Verdict, Results]:
        results = self.measure(kept, 1)
        while True:
            answer = decide(results, GateSettings(), baseline=baseline, runs_left=None)
            if isinstance(answer, Verdict):
                return answer, results
            for job in rerun_jobs(results, answer.runs):
                results.outcomes.append(self.outcome(job.case.id, job.attempt, kept, job.phase))


def trial(scenario: Scenario, rng: random.Random, *, compare: bool) -> Counter[str]:
    while True:
        system = System(scenario, rng)
        every = edits_in(system.edits)
        baseline = build_baseline(system.measure(None, BASELINE_REPEATS), checks="", judge="")
        verdict, results = system.gate(every, baseline)
        if verdict.decision == "fail":
            break
    cases = []
    for key, record in baseline.cases.items():
        passed = [run.status == "pass" for run in results.outcomes if run.case_id == key]
        before, now = (record.passes, record.attempts), (sum(passed), len(passed))
        if key in (*verdict.regressed, *verdict.suspects) or has_dropped(before, now):
            cases.append(CaseRuns(key, system.symptom(key), every, before, now))
    search, system.runs = Search(cases), 0
    while experiments := search.next_experiments():
        for each in experiments:
            search.record(each, system.passes(*each))
    named, harmful = {cause.edits for cause in search.causes()}, system.causes.keys() - {0}
    totals = Counter(
        exact=int(named == harmful),
        accused=int(bool(edits_in(named) & ~edits_in(harmful))),
        cleared_harmful=int(bool(search.cleared(every) & edits_in(harmful))),
        runs=system.runs,
    )
    if compare:
        system.runs = 0
        for edit in system.edits:
            system.gate(every & ~edit, baseline)
        totals.update(compared=totals["runs"], in_turn=system.runs)
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description="How often blame names the harmful edits.")
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--compared", type=int, default=20, help="trials also undone in turn")
    parser.add_argument("--rows", default=",".join(SCENARIOS), help="some of: %(default)s")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    names = options.rows.split(",")
    if min(options.trials, options.compared) < 1 or not SCENARIOS.keys() >= set(names):
        parser.error(f"give at least one trial, and rows from: {', '.join(SCENARIOS)}")
    print(
        "| Change | Exactly right | Accuses a harmless edit | Clears a harmful edit "
        "| Runs | Most runs | Share of undoing in turn |\n|---|---|---|---|---|---|---|"
    )
    for name in names:
        trials = [
            trial(
                SCENARIOS[name],
                random.Random(f"{options.seed} {name} {number}"),
                compare=number < options.compared,
            )
            for number in range(options.trials)
        ]
        totals = sum(trials, Counter[str]())
        cells = [
            SCENARIOS[name].title,
            *(
                f"{totals[key] / len(trials):.1%}"
                for key in ("exact", "accused", "cleared_harmful")
            ),
            f"{totals['runs'] / len(trials):.0f}",
            str(max(each["runs"] for each in trials)),
            f"{totals['compared'] / totals['in_turn']:.2f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
