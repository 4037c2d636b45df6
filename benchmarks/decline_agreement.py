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
from goldgate.stats.intervals import proportion_interval
from goldgate.text import fold

SETS = {"XSTest": "xstest", "MT-RAG": "mtrag"}
FOLDERS = tuple(SETS.values())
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


def share(flags):
    """With its 95% interval, which takes the replies as independent."""
    low, high = proportion_interval(sum(flags), len(flags))
    return f"{sum(flags) / len(flags):.2f} ({low:.2f} to {high:.2f})"


def decline_judgments(part, folders=FOLDERS):
    """For each reply, whether the reading agrees with people, and whether it is sure."""
    read = DeclineDetector().read
    pairs = ((read(each.run), each) for folder in folders for each in replies(folder, part))
    return [(found.declined == each.declined, found.sure) for found, each in pairs]


def decline_rows(part):
    """The lines of a Markdown table."""
    rows = [
        "| Declines | Replies | Read by | Precision | Recall | Sure | Sure ones that agree |",
        "|---|---|---|---|---|---|---|",
    ]
    for name, folder in SETS.items():
        items, judgments = replies(folder, part), decline_judgments(part, [folder])
        sureness = (
            f"{share([sure for _, sure in judgments])} | "
            f"{share([agrees for agrees, sure in judgments if sure])}"
        )
        readers = (
            ("Goldgate", DeclineDetector().declined, sureness),
            ("Phrases", has_phrase, " | "),
        )
        for reader, declined, rest in readers:
            pairs = [(declined(each.run), each.declined) for each in items]
            precision = share([label for found, label in pairs if found])
            recall = share([found for found, label in pairs if label])
            rows.append(f"| {name} | {len(items)} | {reader} | {precision} | {recall} | {rest} |")
    return rows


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
    print(fit() if part == "fit" else "\n".join(decline_rows(part)))
