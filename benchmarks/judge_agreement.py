"""How well the offline judges agree with people, beside plain word overlap.

python benchmarks/judge_agreement.py
python benchmarks/judge_agreement.py --local --sets begin wice --sample 100 --cache nli.db
"""

import argparse
import asyncio
import re
from collections import defaultdict
from typing import NamedTuple

import judge_data
import judge_faults
import numpy as np
from decline_agreement import report_declines
from judge_model_cache import CachedModel
from scipy.stats import rankdata

from goldgate.judges.local import LocalJudge
from goldgate.judges.protocol import JudgeError, Judgment
from goldgate.judges.rules import RulesJudge

RESAMPLES = 1000
SHORT_ANSWER_SETS = ("evouna", "nq301")


def words(text):
    return re.findall(r"\w+", re.sub(r"\b(?:an?|the)\b", " ", text.lower()))


def share_among(said, known):
    said, known = words(said), set(words(known))
    return sum(word in known for word in said) / max(1, len(said))


class Containment:
    """Passes an answer that holds a reference, once case, punctuation and articles are gone."""

    name = "containment"

    async def judge(self, submission):
        answer = " ".join(words(submission.answer))
        found = any(" ".join(words(reference)) in answer for reference in submission.references)
        return Judgment(found, float(found), "")


class WordOverlap:
    """Scores the share of the reference's words in the answer, or the answer's in the context."""

    name = "word overlap"

    async def judge(self, submission):
        if submission.references:
            share = share_among(submission.references[0], submission.answer)
            return Judgment(share >= 0.5, share, "")
        share = share_among(submission.answer, " ".join(submission.contexts))
        return Judgment(share >= 0.8, share, "")


class Grades(NamedTuple):
    good: np.ndarray
    passed: np.ndarray
    scores: np.ndarray
    sure: np.ndarray
    errors: int


def kappa(good, passed, _scores):
    chance = good.mean() * passed.mean() + (1 - good.mean()) * (1 - passed.mean())
    return ((good == passed).mean() - chance) / (1 - chance)


def auroc(good, _passed, scores):
    positives = good.sum()
    wins = rankdata(scores)[good].sum() - positives * (positives + 1) / 2
    return wins / (positives * (len(good) - positives))


def pairs_in_order(good, _passed, scores):
    """The answers of a pair are next to each other. A tie counts as half."""
    return (1 + np.sign(scores[good] - scores[~good]).mean()) / 2


def grade(judge, items):
    """An error counts as an unsure fail with the lowest score, so that no item is left out."""
    error = Judgment(False, 0.0, "", sure=False)

    async def judge_all():
        for item in items:
            try:
                found.append(await judge.judge(item.submission))
            except JudgeError:
                found.append(error)

    found = []
    asyncio.run(judge_all())
    rows = [(item.good, j.passed, j.score, j.sure) for item, j in zip(items, found, strict=True)]
    return Grades(*map(np.array, zip(*rows, strict=True)), sum(each is error for each in found))


def resamples(items, seed):
    """All the items, then draws of whole sources, since answers to one source are alike."""
    by_source = defaultdict(list)
    for place, item in enumerate(items):
        by_source[item.source].append(place)
    groups = list(by_source.values())
    random = np.random.default_rng(seed)
    yield np.arange(len(items))
    for _ in range(RESAMPLES):
        yield np.concatenate([groups[at] for at in random.integers(len(groups), size=len(groups))])


def shown(values):
    low, high = np.nanquantile(values[1:], [0.025, 0.975])
    return f"{values[0]:.3f} ({low:.3f} to {high:.3f})"


def report(name, items, judges):
    """Prints a row for each judge. Returns its figure and its sure counts in each resample."""
    is_short = name in SHORT_ANSWER_SETS
    statistic = kappa if is_short else pairs_in_order if name == "ragchecker" else auroc
    draws = list(resamples(items, list(judge_data.SETS).index(name)))
    good = sum(item.good for item in items)
    print(f"\n{name}: {statistic.__name__}, n = {len(items)}, of which {good} good")
    figures, counts = {}, {}
    for judge in (Containment() if is_short else WordOverlap(), *judges):
        good, passed, scores, sure, errors = grade(judge, items)
        figures[judge.name] = np.array(
            [statistic(good[at], passed[at], scores[at]) for at in draws]
        )
        row = (
            f"  {judge.name:13} {shown(figures[judge.name])}; passes"
            f" {shown([passed[at][good[at]].mean() for at in draws])} of good,"
            f" {passed[~good].mean():.2f} of bad"
        )
        if judge in judges:
            right = sure & (passed == good)
            counts[judge.name] = np.array(
                [(len(at), sure[at].sum(), right[at].sum()) for at in draws]
            )
            row += f"; {sure.sum()} sure, of which {right.sum()} agree; {errors} errors"
        print(row, flush=True)
    return figures, counts


def report_mean(title, names, figures):
    if figures.keys() >= set(names):
        print(f"\n{title}: mean AUROC")
        means = {j: np.mean([figures[n][j] for n in names], axis=0) for j in figures[names[0]]}
        if "local" in means:
            means["local - rules"] = means["local"] - means["rules"]
        for judge, values in means.items():
            print(f"  {judge:13} {shown(values)}")


def report_sure(title, counts):
    print(f"\nSure judgments, pooled over {title}")
    for judge in counts[0] if counts else ():
        total, sure, right = sum(each[judge] for each in counts).T
        print(f"  {judge:13} {shown(sure / total)} are sure, and {shown(right / sure)} agree")


def report_planted(part, judges):
    """Faults that are planted in MT-RAG's good answers, and passages in place of a reply."""
    print("\nPlanted faults: the share that passes, and that passes as sure")
    faithful = [item for item in judge_data.items_of("mtrag", part) if item.good]
    correct = [item for item in judge_data.items_of("mtrag-correctness", part) if item.good]
    pasted = judge_faults.pasted_passages(part)
    planted = {
        f"{check}, {edit.__name__}": judge_faults.planted(edit, items)
        for check, items in (("faithfulness", faithful), ("correctness", correct))
        for edit in judge_faults.EDITS
    }
    for title, items in (planted | {"correctness, pasted_passages": pasted}).items():
        grades = {judge.name: grade(judge, items) for judge in judges}
        shares = (
            f"{name} {each.passed.mean():.2f} and {(each.passed & each.sure).mean():.2f}"
            for name, each in grades.items()
        )
        print(f"  {title:33} n = {len(items):3}  {', '.join(shares)}")
    sources = {item.source: place for place, item in enumerate(pasted)}
    replies = [item for item in correct if item.source in sources]
    places = [sources[item.source] for item in replies]
    for judge in judges:
        preferred = grade(judge, pasted).scores[places] > grade(judge, replies).scores
        print(f"  {judge.name} prefers pasted passages to {preferred.mean():.2f} of good replies")


def add_model_options(parser):
    parser.add_argument("--local", action="store_true", help="use the local judge")
    parser.add_argument("--sample", type=int, help="a seeded sample of this many from each set")
    parser.add_argument("--cache", default=":memory:", help="a file for the model's raw outputs")
    parser.add_argument("--bfloat16", action="store_true", help="run the model in half precision")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sets", nargs="+", choices=judge_data.SETS)
    parser.add_argument("--part", choices=("reporting", "tuning"), default="reporting")
    add_model_options(parser)
    options = parser.parse_args()
    judges = [RulesJudge()]
    if options.local:
        judges.append(LocalJudge(CachedModel(options.cache, options.bfloat16)))
    figures, counts = {}, {}
    for name in options.sets or judge_data.SETS:
        items = judge_data.items_of(name, options.part)
        if items := items if name == "ragchecker" else judge_data.sample(items, options.sample):
            figures[name], counts[name] = report(name, items, judges)
    report_mean("RAGTruth's three tasks", judge_data.RAGTRUTH_TASKS, figures)
    report_mean("All faithfulness sets", list(judge_data.FAITHFULNESS), figures)
    counts.pop("ragchecker", None)  # its labels say which answer is better, not which is good
    report_sure("these sets", list(counts.values()))
    if not options.sets:
        report_sure("long answers", [counts[n] for n in counts if n not in SHORT_ANSWER_SETS])
        report_declines(options.part)
        report_planted(options.part, [WordOverlap(), judges[0]])


if __name__ == "__main__":
    main()
