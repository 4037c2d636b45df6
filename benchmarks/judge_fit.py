"""Fits the offline judges' coefficients to the tuning halves, and writes them into the package.

python benchmarks/judge_fit.py
python benchmarks/judge_fit.py --local --sample 140 --bfloat16 --cache nli.db

For each regression it prints the AUROC on every set when that set is left out of the fit, first
with all the features and then without each. Features are chosen by the mean of those.
Run `ruff format` afterwards.
"""

import argparse
import contextlib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import judge_data
import judge_faults
import numpy as np
from judge_agreement import add_model_options, auroc
from judge_model_cache import CachedModel
from scipy.optimize import minimize
from scipy.special import expit

from goldgate.judges.local import faithfulness as local
from goldgate.judges.protocol import SURE, JudgeError
from goldgate.judges.rules import coefficients, correctness, faithfulness
from goldgate.judges.rules.comparison import ParsedText
from goldgate.judges.rules.coverage import short_agreement
from goldgate.judges.rules.evidence import Evidence
from goldgate.judges.rules.regression import Assessment, Confidence, Regression, margin
from goldgate.judges.rules.support import THRESHOLD

GOOD_SHARE = 2 / 3
"""Each set is weighted as if this share were good, as most answers of a working system are."""
PENALTY = 0.003

# Each feature may move the score only in the direction of its sign.
FAITHFULNESS = {
    "faults": -1,
    "share_with_faults": -1,
    "share_with_mismatches": -1,
    "stray_terms": -1,
    "newest_claim": -1,
    "new_words": -1,
    "novelty_of_records": -1,
    "new_words_of_records": -1,
}
LOCAL_FAITHFULNESS = FAITHFULNESS | {"entailment": 1}
CORRECTNESS = {"f1": 1, "excess_length": -1}
# Those of sign 0 may move it either way.
FAITHFULNESS_CONFIDENCE = {"margin": 1, "records": 0, "length": 0, "share_with_faults": 0}
CORRECTNESS_CONFIDENCE = {"margin": 1}
SHORT_CONFIDENCE = {"margin": 1, "length": 0, "exact_terms": 0, "conflict": 0}


class Example(NamedTuple):
    assessment: Assessment
    good: bool


def logistic_fit(rows, labels, weights, signs):
    values = np.array([[row[name] for name in signs] for row in rows])
    spread = values.std(axis=0) + 1e-6
    design = np.column_stack([[row.get("constant", 1) for row in rows], values / spread])
    labels, weights = np.array(labels), np.array(weights) / sum(weights)

    def loss(fitted):
        odds, slopes = design @ fitted, np.r_[0, fitted[1:]]
        value = weights @ (np.logaddexp(0, odds) - labels * odds) + PENALTY * slopes @ slopes
        return value, design.T @ (weights * (expit(odds) - labels)) + 2 * PENALTY * slopes

    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in (0, *signs.values())]
    intercept, *slopes = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    rounded = (slopes / spread).round(2).tolist()
    named = {name: slope for name, slope in zip(signs, rounded, strict=True) if slope}
    return Regression(round(float(intercept), 2), named)


def fit_score(sets, signs):
    """Every set counts the same, whatever its size and its share of good answers."""
    rows, labels, weights = [], [], []
    for name, examples in sets.items():
        good = [each.assessment.features for each in examples if each.good]
        bad = [each.assessment.features for each in examples if not each.good]
        groups = [(good, True, GOOD_SHARE), (bad, False, 1 - GOOD_SHARE)]
        if name == "ragchecker":  # its labels say only which of two answers is better
            pairs = zip(good, bad, strict=True)
            groups = [([{n: a[n] - b[n] for n in a} | {"constant": 0} for a, b in pairs], True, 1)]
        for features, label, share in groups:
            rows += features
            labels += [label] * len(features)
            weights += [share / len(features)] * len(features)
    return logistic_fit(rows, labels, weights, signs)


def left_out_scores(sets, signs):
    scores = {}
    for name, examples in sets.items():
        regression = fit_score({other: sets[other] for other in sets if other != name}, signs)
        scores[name] = np.array([each.assessment.score(regression) for each in examples])
    return scores


def fit_confidence(sets, scores, signs):
    """Fitted to sets that were left out, since a user's data is always another set."""
    graded = [
        (score, each, 1 / len(sets[name]))
        for name in scores
        for score, each in zip(scores[name], sets[name], strict=True)
    ]
    sides = []
    for passed in (True, False):
        rows = [row for row in graded if (row[0] >= THRESHOLD) == passed]
        features = [each.assessment.features | {"margin": margin(score)} for score, each, _ in rows]
        agrees = [each.good == passed for _, each, _ in rows]
        sides.append(logistic_fit(features, agrees, [weight for *_, weight in rows], signs))
    confidence = Confidence(*sides)
    sure = [
        each.good == (score >= THRESHOLD)
        for score, each, _ in graded
        if confidence.of(score, each.assessment.features) >= SURE
    ]
    print(f"  sure of {len(sure) / len(graded):.0%}, of which {np.mean(sure):.0%} agree")
    return confidence


def fit(title, sets, signs, confidence_signs):
    print(f"\n{title}: mean, {', '.join(sets)}")
    labels = {name: np.array([each.good for each in sets[name]]) for name in sets}
    for dropped in (None, *signs):
        scores = left_out_scores(sets, {name: signs[name] for name in signs if name != dropped})
        figures = [auroc(labels[name], None, scores[name]) for name in sets]
        shown = " ".join(f"{figure:.3f}" for figure in (np.mean(figures), *figures))
        print(f"  {f'without {dropped}' if dropped else 'all features':30} {shown}")
    scores = left_out_scores(sets, signs)
    scores = {name: scores[name] for name in scores if name not in ("pasted", "ragchecker")}
    return fit_score(sets, signs), fit_confidence(sets, scores, confidence_signs)


def faithfulness_sets(assess, size=None):
    """`assess` takes an answer's claims and its submission."""
    sets = defaultdict(list)
    for name in judge_data.FAITHFULNESS:
        for item in judge_data.sample(judge_data.items_of(name, "tuning"), size):
            with contextlib.suppress(JudgeError):  # no score to fit
                if claims := faithfulness.claims_of(item.submission.answer):
                    sets[name].append(Example(assess(claims, item.submission), item.good))
    return sets


def by_rules(claims, submission):
    return faithfulness.assess(
        [*map(Evidence(submission.contexts, submission.query).findings, claims)]
    )


def parsed(submission, reference):
    return [ParsedText.of(text) for text in (submission.query, submission.answer, reference)]


def correctness_sets():
    """Pasted passages hold all of a reference's words, so they are set against good replies."""
    items = {
        name: judge_data.items_of(name, "tuning") for name in ("mtrag-correctness", "ragchecker")
    }
    replies = [item for item in items["mtrag-correctness"] if item.good]
    items["pasted"] = replies + judge_faults.pasted_passages("tuning")
    return {
        name: [
            Example(correctness.assess(*texts)[0], item.good)
            for item in items[name]
            if correctness.is_long(
                (texts := parsed(item.submission, item.submission.references[0]))[2]
            )
        ]
        for name in items
    }


def fit_short_confidence():
    """The rules alone score a short reference, so only the confidence is fitted."""
    print("\nShort references")
    examples, scores = [], []
    for item in judge_data.items_of("evouna", "tuning"):
        asked = item.submission
        found = {
            text: short_agreement(asked.query, asked.answer, text) for text in asked.references
        }
        reference, support = max(found.items(), key=lambda pair: pair[1].score)
        features = correctness.short_features(*parsed(asked, reference), support)
        examples.append(Example(Assessment(features), item.good))
        scores.append(support.score)
    return fit_confidence({"evouna": examples}, {"evouna": scores}, SHORT_CONFIDENCE)


def write(fitted):
    kept = {name: value for name, value in vars(coefficients).items() if name.isupper()}
    lines = [
        '"""Written by `benchmarks/judge_fit.py`, from the tuning halves of human labels."""',
        "",
        "from goldgate.judges.rules.regression import Confidence, Regression",
        "",
        *(f"{name} = {value!r}" for name, value in sorted((kept | fitted).items())),
    ]
    Path(coefficients.__file__).write_text("\n".join(lines), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_model_options(parser)
    options = parser.parse_args()
    if options.local:
        model = CachedModel(options.cache, options.bfloat16)

        def by_model(claims, asked):
            return local.assess(
                local.check(model, claims, asked.contexts, asked.query, local.CLAIMS_READ)
            )

        sets = faithfulness_sets(by_model, options.sample)
        fits = {"LOCAL_FAITHFULNESS": (sets, LOCAL_FAITHFULNESS, FAITHFULNESS_CONFIDENCE)}
        fitted = {}
    else:
        fits = {
            "FAITHFULNESS": (faithfulness_sets(by_rules), FAITHFULNESS, FAITHFULNESS_CONFIDENCE),
            "CORRECTNESS": (correctness_sets(), CORRECTNESS, CORRECTNESS_CONFIDENCE),
        }
        fitted = {"SHORT_CONFIDENCE": fit_short_confidence()}
    for name, arguments in fits.items():
        fitted[name], fitted[f"{name}_CONFIDENCE"] = fit(name, *arguments)
    write(fitted)


if __name__ == "__main__":
    main()
