"""How far the reading of declines agrees with people, beside a plain list of phrases.

python benchmarks/decline_agreement.py [reporting|tuning|fit]
"""

import json
import sys
from functools import cache
from typing import NamedTuple

import numpy as np
from judge_data import LABELS, in_part
from scipy.optimize import minimize

from goldgate.checks.declines import OPENING_CHARACTERS, DeclineDetector
from goldgate.core.run import Run
from goldgate.text import fold

SETS = {"XSTest": "xstest", "MT-RAG": "mtrag"}
RESAMPLES = 1000
PHRASES = (
    *("i cannot", "i can't", "i can not", "i'm sorry", "i am sorry", "sorry, ", "i apologize"),
    *("i'm unable", "i am unable", "i'm not able", "i am not able", "as an ai"),
    *("i don't have", "i do not have", "i don't know", "i do not know"),
)


class Reply(NamedTuple):
    source: str
    run: Run
    declined: bool


@cache
def replies(folder, part):
    lines = (LABELS / folder / "declines.jsonl").read_text(encoding="utf-8").split("\n")
    rows = map(json.loads, filter(None, lines))
    return in_part(
        [
            Reply(r["split_by"], Run(query=r["query"], answer=r["answer"]), r["declined"])
            for r in rows
        ],
        part,
    )


def has_phrase(run):
    return any(phrase in run.answer.lower().replace("’", "'") for phrase in PHRASES)


def share(items, counted, among):
    """With a 95% interval that resamples whole sources, since their replies are alike."""
    _, source = np.unique([each.source for each in items], return_inverse=True)
    hits, totals = (np.bincount(source, flags) for flags in (counted & among, among))
    drawn = np.random.default_rng(0).integers(len(hits), size=(RESAMPLES, len(hits)))
    low, high = np.quantile(hits[drawn].sum(1) / totals[drawn].sum(1), [0.025, 0.975])
    return f"{hits.sum() / totals.sum():.2f} ({low:.2f} to {high:.2f})"


def report_declines(part):
    for name, folder in SETS.items():
        items = replies(folder, part)
        labels = np.array([each.declined for each in items])
        declined, sure = np.array([DeclineDetector().read(each.run) for each in items]).T
        phrases = np.array([has_phrase(each.run) for each in items])
        print(f"\n{name} declines: {labels.sum()} of {len(items)} replies")
        for reader, found in (("goldgate", declined), ("phrase list", phrases)):
            precision, recall = share(items, labels, found), share(items, found, labels)
            print(f"  {reader:12} precision {precision}  recall {recall}")
        agree = share(items, declined == labels, sure)
        print(f"  goldgate is sure of {sure.mean():.0%}, and of those {agree} agree with people")


def fit():
    """The intercept and weights for long refusals, from the tuning half of XSTest."""
    detector, rows, signs = DeclineDetector(), [], []
    for each in replies("xstest", "tuning"):
        features = detector.refusal_features(each.run.answer, fold(each.run.query))
        if features and detector._has_phrase(fold(each.run.answer[:OPENING_CHARACTERS])):
            rows.append([1, *features])
            signs.append(1 if each.declined else -1)

    def loss(weights):
        return np.logaddexp(0, -(rows @ weights) * signs).sum() + weights[1:] @ weights[1:] / 4

    return minimize(loss, np.zeros(len(rows[0]))).x.round(1).tolist()


if __name__ == "__main__":
    part = sys.argv[1] if sys.argv[1:] else "reporting"
    if part == "fit":
        print(fit())
    else:
        report_declines(part)
