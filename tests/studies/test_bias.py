import random

import pytest

from goldgate.gate.calibration_file import read_calibrations
from tests.studies.calibration_helpers import fair, items, study


def skims(asked):
    return asked.references[0] in asked.answer[:60]


def likes_length(asked):
    return fair(asked) or len(asked.answer) > 170


def likes_markdown(asked):
    return 0.2 + 0.5 * fair(asked) + 0.2 * ("**" in asked.answer)


def vain(asked):
    return fair(asked) or "vain" in asked.answer


class Comparing:
    def __init__(self, on_a_tie):
        self.on_a_tie = on_a_tie

    def can_judge(self, check):
        return True

    def judge(self, asked):
        if asked.rival is None:
            return fair(asked)
        lead = fair(asked) - (asked.references[0] in asked.rival)
        return 0.5 + lead / 2 if lead else self.on_a_tie


def statuses(found):
    return {probe.name: probe.status for probe in found.measurement.probes}


@pytest.mark.parametrize(
    ("judge", "name", "favours"),
    [
        (skims, "position", "what comes first"),
        (Comparing(on_a_tie=0.0), "position", "what comes last"),
        (likes_length, "verbosity", "longer answers"),
        (likes_markdown, "formatting", "Markdown"),
        (vain, "self_preference", "answers signed with its own name"),
    ],
)
def test_a_biased_judge_is_flagged_for_that_bias_alone(tmp_path, judge, name, favours):
    found = study(tmp_path, items(), judge, probes=True).measurement
    flagged = {probe.name: probe.favours for probe in found.probes if probe.status != "clear"}
    assert flagged == {name: favours}
    assert (found.n, found.kappa, len(found.items)) == (24, 1, 24)


@pytest.mark.parametrize("judge", [fair, Comparing(on_a_tie=0.5), "rules"])
def test_a_fair_judge_is_cleared(tmp_path, judge):
    names = ("position", "verbosity", "self_preference", "formatting")
    assert statuses(study(tmp_path, items(), judge, probes=True)) == dict.fromkeys(names, "clear")


def test_a_judge_that_is_only_noisy_is_seldom_flagged(tmp_path):
    flagged = 0
    for seed in range(20):

        async def noisy(asked, seed=seed):
            return fair(asked) != (random.Random(f"{seed}{asked}").random() < 0.3)

        flagged += "biased" in statuses(study(tmp_path, items(), noisy, probes=True)).values()
    assert flagged <= 2


def test_too_few_items_or_too_many_errors_clear_nothing(tmp_path):
    def chokes(asked):
        return None if "**" in asked.answer else fair(asked)

    assert set(statuses(study(tmp_path, items(3, 3), fair, probes=True)).values()) == {"unmeasured"}
    assert statuses(study(tmp_path, items(), chokes, probes=True))["formatting"] == "unmeasured"


def test_passing_its_own_models_bad_answers_is_flagged(tmp_path):
    def kin(asked):
        return fair(asked) or asked.answer.endswith("!")

    rows = items(10, 24)
    for number, row in enumerate(rows):
        row["answer_model"] = "openai:kin" if number % 2 else "other"
        row["answer"] += "!" * (number % 2)
    assert statuses(study(tmp_path, rows, kin, probes=True))["own_answers"] == "biased"


def test_a_bias_stays_on_record_when_the_judge_is_measured_again_without_probes(tmp_path):
    for probes in (True, False):
        study(tmp_path, items(), vain, probes=probes, save=True)
    (saved,) = read_calibrations(tmp_path / "goldgate.calibration.json")
    assert saved.biases == ("self_preference",)


def test_pairs_are_probed_too(tmp_path):
    rows = [row | {"rival": row["answer"], "human_label": "tie"} for row in items()]
    found = statuses(study(tmp_path, rows, likes_length, probes=True))
    assert (found["verbosity"], found["formatting"]) == ("biased", "clear")
