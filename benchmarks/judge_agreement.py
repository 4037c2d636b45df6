"""How well the offline judges agree with people, beside two simple peers.

python benchmarks/judge_agreement.py
python benchmarks/judge_agreement.py --local --sets qa summary data2txt --sample 100 --cache nli.db
"""

import argparse
import asyncio
import re
import time
from collections import defaultdict

import judge_data
import numpy as np
from decline_agreement import report_declines
from judge_model_cache import RememberingModel
from scipy.stats import rankdata

from goldgate.judges.local import LocalJudge
from goldgate.judges.protocol import JudgeError, Judgment
from goldgate.judges.rules import RulesJudge

RESAMPLES = 1000
SETS = ("evouna", "nq301", *judge_data.RAGTRUTH_TASKS, "begin")


def words(text):
    return re.findall(r"\w+", re.sub(r"\b(?:an?|the)\b", " ", text.lower()))


class Containment:
    """Passes an answer that holds a reference, once case, punctuation and articles are gone."""

    name = "containment"

    async def judge(self, submission):
        answer = " ".join(words(submission.answer))
        found = any(" ".join(words(reference)) in answer for reference in submission.references)
        return Judgment(found, float(found), "")


class WordOverlap:
    """Scores the share of the answer's words that the context holds."""

    name = "word overlap"

    async def judge(self, submission):
        known, said = set(words(" ".join(submission.contexts))), words(submission.answer)
        share = sum(word in known for word in said) / max(1, len(said))
        return Judgment(share >= 0.8, share, "")


def kappa(good, passed, _scores):
    chance = good.mean() * passed.mean() + (1 - good.mean()) * (1 - passed.mean())
    return ((good == passed).mean() - chance) / (1 - chance)


def auroc(good, _passed, scores):
    positives = good.sum()
    wins = rankdata(scores)[good].sum() - positives * (positives + 1) / 2
    return wins / (positives * (len(good) - positives))


async def grade(judge, items, model):
    """An error counts as a fail with the lowest score, so that no item leaves the figures."""
    passed, scores, seconds, errors = [], [], [], 0
    for item in items:
        started = time.process_time() + model.seconds_saved
        try:
            judgment = await judge.judge(item.submission)
        except JudgeError:
            judgment, errors = Judgment(False, 0.0, ""), errors + 1
        seconds.append(time.process_time() + model.seconds_saved - started)
        passed.append(judgment.passed)
        scores.append(judgment.score)
    return np.array(passed), np.array(scores), np.array(seconds), errors


def resamples(items, seed):
    """All the items, then draws of whole sources, since answers to one source are alike."""
    by_source = defaultdict(list)
    for place, item in enumerate(items):
        by_source[item.source].append(place)
    groups = list(by_source.values())
    random = np.random.default_rng(seed)
    yield np.arange(len(items))
    for _ in range(RESAMPLES):
        yield np.array(
            [at for drawn in random.integers(len(groups), size=len(groups)) for at in groups[drawn]]
        )


def shown(values):
    low, high = np.nanquantile(values[1:], [0.025, 0.975])
    return f"{values[0]:.3f} ({low:.3f} to {high:.3f})"


def report(name, items, judges, model):
    """Prints a row for each judge, and returns its figure in each resample."""
    good = np.array([item.good for item in items])
    is_correctness = items[0].submission.check == "answer_correctness"
    statistic, peer = (kappa, Containment()) if is_correctness else (auroc, WordOverlap())
    draws = list(resamples(items, SETS.index(name)))
    print(f"\n{name}: {statistic.__name__}, n = {len(items)}, of which {good.sum()} good")
    figures = {}
    for judge in (peer, *judges):
        passed, scores, seconds, errors = asyncio.run(grade(judge, items, model))
        figures[judge.name] = np.array(
            [statistic(good[at], passed[at], scores[at]) for at in draws]
        )
        print(
            f"  {judge.name:13} {shown(figures[judge.name])}"
            f"  passes {passed[good].mean():.0%} of good, {passed[~good].mean():.0%} of bad;"
            f" {errors} errors; CPU ms mean {1000 * seconds.mean():.2f},"
            f" 95th {1000 * np.quantile(seconds, 0.95):.0f}, most {1000 * seconds.max():.0f}",
            flush=True,
        )
    print_gain(figures)
    return figures


def print_gain(figures):
    if "local" in figures:
        print(f"  local - rules {shown(figures['local'] - figures['rules'])}", flush=True)


def items_of(name, part):
    """NQ301 and BEGIN were never used for tuning, so they are not split."""
    if name in ("nq301", "begin"):
        return list(getattr(judge_data, name)())
    items = judge_data.evouna() if name == "evouna" else judge_data.ragtruth(name)
    return judge_data.in_part(items, part)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--local", action="store_true", help="also run the local judge")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--part", choices=("reporting", "tuning"), default="reporting")
    parser.add_argument("--sample", type=int, help="a seeded sample of this many from each set")
    parser.add_argument("--cache", default=":memory:", help="a file for the model's raw outputs")
    options = parser.parse_args()
    model = RememberingModel(options.cache)
    judges = [RulesJudge(), *([LocalJudge(model)] if options.local else [])]
    figures = {
        name: report(
            name, judge_data.sample(items_of(name, options.part), options.sample), judges, model
        )
        for name in options.sets
    }
    if figures.keys() >= set(judge_data.RAGTRUTH_TASKS):
        print("\nRAGTruth: mean AUROC of the three tasks")
        tasks = [figures[task] for task in judge_data.RAGTRUTH_TASKS]
        means = {judge: np.mean([task[judge] for task in tasks], axis=0) for judge in tasks[0]}
        for judge, values in means.items():
            print(f"  {judge:13} {shown(values)}")
        print_gain(means)
    report_declines(options.part)


if __name__ == "__main__":
    main()
