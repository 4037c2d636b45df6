"""Written by `benchmarks/judge_fit.py`, from the tuning halves of human labels."""

from goldgate.judges.rules.regression import Confidence, Regression

CORRECTNESS = Regression(intercept=-1.48, weights={"f1": 5.32, "excess_length": -3.37})
CORRECTNESS_CONFIDENCE = Confidence(
    passed=Regression(intercept=-0.95, weights={"margin": 1.71}),
    failed=Regression(intercept=-0.69, weights={"margin": 0.48}),
)
FAITHFULNESS = Regression(
    intercept=2.08,
    weights={
        "faults": -1.0,
        "share_with_faults": -1.14,
        "share_with_mismatches": -0.98,
        "stray_terms": -0.38,
        "newest_claim": -4.35,
        "new_words": -5.26,
        "novelty_of_records": -6.87,
        "new_words_of_records": -1.83,
    },
)
FAITHFULNESS_CONFIDENCE = Confidence(
    passed=Regression(intercept=-2.2, weights={"margin": 0.92, "records": -1.66, "length": 0.49}),
    failed=Regression(
        intercept=2.93,
        weights={"margin": 0.45, "records": 1.35, "length": -0.6, "share_with_faults": 1.15},
    ),
)
LOCAL_FAITHFULNESS = Regression(
    intercept=1.65,
    weights={
        "faults": -1.06,
        "share_with_faults": -1.08,
        "share_with_mismatches": -1.1,
        "stray_terms": -0.06,
        "newest_claim": -4.29,
        "new_words": -2.16,
        "novelty_of_records": -2.55,
        "new_words_of_records": -1.96,
        "entailment": 0.2,
    },
)
LOCAL_FAITHFULNESS_CONFIDENCE = Confidence(
    passed=Regression(intercept=-2.42, weights={"margin": 1.12, "records": -1.28, "length": 0.43}),
    failed=Regression(
        intercept=2.01,
        weights={"margin": 0.76, "records": 1.81, "length": -0.49, "share_with_faults": 1.33},
    ),
)
SHORT_CONFIDENCE = Confidence(
    passed=Regression(
        intercept=2.49,
        weights={"margin": 0.59, "length": -0.62, "exact_terms": 0.29, "conflict": 1.36},
    ),
    failed=Regression(
        intercept=-1.01,
        weights={"margin": 0.53, "length": -0.28, "exact_terms": 1.25, "conflict": -0.3},
    ),
)
