"""Results written as letters: p passes, f fails and e is an error."""

from collections import Counter

from goldgate.core.case import Case
from goldgate.core.results import Outcome, Results
from goldgate.core.score import Score
from goldgate.core.verdict import MoreRuns
from goldgate.gate import GateSettings, build_baseline, decide


def outcome(case_id, attempt, letter, phase="planned", **values):
    if letter == "e":
        return Outcome(case_id, attempt, "error", {}, "HTTP 503", phase)
    passed = Score("pass", 1.0)
    score = passed if letter == "p" else Score("fail", 0.0, "'42' is missing", "wrong_answer")
    scores = {"answer_correctness": score} | {
        name: value if isinstance(value, Score) else Score("pass", value, decides=False)
        for name, value in values.items()
    }
    return Outcome(case_id, attempt, score.status, scores, None, phase)


def results_of(runs, fields=None, **values):
    cases = {key: Case(**{"id": key, "query": key} | (fields or {}).get(key, {})) for key in runs}
    outcomes = [
        outcome(key, attempt, letter, **values)
        for key, letters in runs.items()
        for attempt, letter in enumerate(letters)
    ]
    return Results(cases, outcomes, max(map(len, runs.values()), default=1))


def suite(size, letters, **others):
    return {f"c{i}": letters for i in range(size)} | others


def baseline_of(runs, fields=None, **values):
    return build_baseline(results_of(runs, fields, **values), checks="", judge="")


def drive(
    results, baseline, rerun=lambda case_id, attempt: "p", left=None, values=None, **settings
):
    """Ask the gate until it gives a verdict, making the reruns that it wants."""
    attempts = Counter(run.case_id for run in results.outcomes)
    for _ in range(60):
        answer = decide(results, GateSettings(**settings), baseline=baseline, runs_left=left)
        if not isinstance(answer, MoreRuns):
            return answer
        assert answer.why
        assert min(answer.runs.values()) > 0
        if left is not None:
            left -= sum(answer.runs.values())
            assert left >= 0
        for key, count in answer.runs.items():
            scores = values(key) if callable(values) else values or {}
            for attempt in range(attempts[key], attempts[key] + count):
                letter = rerun(key, attempt)
                results.outcomes.append(outcome(key, attempt, letter, "rerun", **scores))
            attempts[key] += count
    raise AssertionError("the gate never stopped asking")
