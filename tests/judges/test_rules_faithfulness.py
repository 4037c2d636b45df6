import asyncio
import contextlib
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate.judges.protocol import JudgeError
from goldgate.judges.rules import RulesJudge
from tests.judges.offline_cases import FAITHFUL, ORDER, POLICY, UNFAITHFUL, faithfulness

JUDGE = RulesJudge()


@pytest.mark.parametrize(("query", "context", "answer"), FAITHFUL)
def test_a_faithful_answer_passes(query, context, answer):
    judgment = faithfulness(JUDGE, query, context, answer)
    assert judgment.passed, judgment.reason
    assert judgment.claims


@pytest.mark.parametrize(("query", "context", "answer", "named"), UNFAITHFUL)
def test_an_unfaithful_answer_fails_and_is_named(query, context, answer, named):
    judgment = faithfulness(JUDGE, query, context, answer)
    assert not judgment.passed
    assert named in judgment.reason


def test_each_claim_is_verbatim_with_its_own_verdict():
    answer = (
        "Hello!\n\n## Terms\n- Orders over **$50** ship free.\n- Dr. Lee pays $9. Any questions?"
    )
    judgment = faithfulness(JUDGE, "", POLICY, answer)
    assert [(claim.text, claim.supported) for claim in judgment.claims] == [
        ("Orders over **$50** ship free.", True),
        ("Dr. Lee pays $9.", False),
    ]


def test_the_score_falls_with_each_invention():
    parts = ["Orders over $50 ship free.", "Wrapping costs $3.", "Engraving costs $8."]
    scores = [faithfulness(JUDGE, "", POLICY, " ".join(parts[:n])).score for n in (1, 2, 3)]
    assert scores[0] == 1
    assert 0.5 > scores[1] > scores[2]


def test_a_quotation_or_an_invented_figure_is_sure_and_a_paraphrase_is_not():
    answers = ["Orders over $50 ship free.", "Orders over $90 ship free."]
    assert all(faithfulness(JUDGE, "", POLICY, each).sure for each in answers)
    paraphrase = faithfulness(
        JUDGE, "", POLICY, "You may send items back within 30 days of delivery."
    )
    assert not paraphrase.sure


@pytest.mark.parametrize(
    ("context", "answer", "language"),
    [
        ("Rauchen ist im Lager nicht erlaubt.", "Rauchen ist im Lager erlaubt.", "German"),
        ("Rauchen ist im Lager nicht erlaubt.", "Smoking is not allowed.", "German"),
        ("本店商品不可以退货。", "本店商品可以退货。", "Chinese"),
    ],
)
def test_another_language_is_an_error_that_names_it(context, answer, language):
    with pytest.raises(JudgeError, match=f"in {language}.*model judge"):
        faithfulness(JUDGE, "", context, answer)


def test_claims_may_draw_on_different_contexts():
    answer = "Order ORD-1042 has shipped. Returns are accepted within 30 days."
    assert faithfulness(JUDGE, "", (ORDER, "", POLICY), answer).passed


@pytest.mark.parametrize("contexts", [(), ("",), (" \n", "")])
@pytest.mark.parametrize("answer", ["It ships in 3 days.", "Yes."])
def test_a_claim_with_no_context_is_unfaithful(contexts, answer):
    judgment = faithfulness(JUDGE, "Does it ship in 3 days?", contexts, answer)
    assert (judgment.passed, judgment.score) == (False, 0)


@pytest.mark.parametrize("answer", ["", "...", "Yes.", "No, it is not."])
def test_an_answer_with_no_claim_to_read_is_an_error(answer):
    with pytest.raises(JudgeError):
        faithfulness(JUDGE, "Is shipping free?", POLICY, answer)


@pytest.mark.parametrize(
    "answer",
    [
        "I don't know.",
        "I'm sorry, but I couldn't find that. Please contact customer support.",
        "The provided documents do not mention warranties.",
        "Hello! How can I help?",
    ],
)
def test_an_answer_that_claims_nothing_invents_nothing(answer):
    judgment = faithfulness(JUDGE, "Is there a warranty?", POLICY, answer)
    assert (judgment.passed, judgment.claims) == (True, ())


@pytest.mark.parametrize(
    "context",
    [
        " ".join(f"Part P{n} costs ${3 * n}." for n in range(1500)),
        json.dumps([{"part": f"P{n}", "price": 3 * n} for n in range(1500)]),
        json.dumps(
            {
                "result": json.dumps(
                    {"rows": [{"part": "P1499", "price": 4497}, {"part": "P2", "price": 6}]}
                )
            }
        ),
    ],
    ids=["prose", "records", "json in json"],
)
def test_the_right_part_of_a_long_or_nested_context_is_used(context):
    assert faithfulness(JUDGE, "", context, "Part P1499 costs $4,497.").passed
    assert not faithfulness(JUDGE, "", context, "Part P1499 costs $6.").passed


@pytest.mark.parametrize("depth", [400, 5000])
def test_deep_json_is_still_read(depth):
    context = '{"a":' * depth + '"ORD-7"' + "}" * depth
    assert faithfulness(JUDGE, "", context, "It is ORD-7.").passed


def test_support_can_be_asked_of_single_claims():
    claims = ["Orders over $50 ship free.", "Orders over $90 ship free."]
    supports = asyncio.run(JUDGE.support(claims, [POLICY]))
    assert [support.supported for support in supports] == [True, False]


@pytest.mark.slow
def test_the_judge_imports_no_model_library():
    code = "import sys, goldgate.judges.rules, goldgate.judges.local; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert {"torch", "transformers", "numpy"}.isdisjoint(loaded.stdout.split())


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=6), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(VALUES.map(json.dumps) | st.text(), st.text(max_size=80))
def test_any_text_gets_a_consistent_judgment_or_an_error(context, answer):
    with contextlib.suppress(JudgeError):
        judgment = faithfulness(JUDGE, "", context, answer)
        assert 0 <= judgment.score <= 1
        assert judgment.passed == (judgment.score >= 0.5)
        assert judgment.passed == all(claim.supported for claim in judgment.claims)
        assert all(claim.text in answer for claim in judgment.claims)


@given(st.lists(st.sampled_from(POLICY.removesuffix(".").split(". ")), min_size=1))
def test_any_selection_of_the_context_is_faithful(chosen):
    assert faithfulness(JUDGE, "", POLICY, ". ".join(chosen) + ".").passed
