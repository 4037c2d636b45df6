"""Inline citations: reading them, and checking them through the real command."""

import json
import random

import pytest

from goldgate.text.citations import cited_sentences
from tests.judges.helpers import finds
from tests.providers import Failure, Provider

KNOWN = ["leave.md", "leave.md#2", "Pay policy", "doc_7"]


@pytest.mark.parametrize(
    ("answer", "names"),
    [
        ("Leave is 25 days [2].", "2"),
        ("Leave is 25 days.[1][3]", "1 3"),
        ("Leave is 25 days. [1], [3]", "1 3"),
        ("Leave is 25 days [1, 3].", "1 3"),
        ("Leave is 25 days [1–3].", "1 2 3"),
        ("Leave is 25 days[^2].", "2"),
        ("Leave is 25 days [leave.md].", "leave.md"),
        ("Leave is 25 days [LEAVE.md#2; made-up.pdf, p. 3].", "leave.md#2 made-up.pdf"),
        ("Leave is 25 days [Pay policy].", "Pay policy"),
        ("Leave is 25 days [doc2].", "2"),
        ("Leave is 25 days [doc_7].", "doc_7"),
        ("Leave is 25 days (Sources 1 and 2).", "1 2"),
        ("Leave is 25 days (Source: Staff rules).", "Staff rules"),
        ("Leave is 25 days (see leave.md).", "leave.md"),
        ("Leave is 25 days【4:0†source】.", "1"),
        ("Leave is 25 days【4:0†leave.md】.", "leave.md"),
        ("Leave is 25 days<sup>2</sup>.", "2"),
        ("Leave is 25 days [[1]](https://example.com/a).", "1"),
        ("Leave is [25 days](leave.md).", "leave.md"),
        ("Leave is 25 days.\n\n[2]", "2"),
        ("Leave is 25 days[^1].\n\n[^1]: leave.md", "leave.md"),
        ("Leave is 25 days [1].\n\n**Sources:**\n[1] The rules (leave.md)", "leave.md"),
        ("Leave is 25 days.\n\nSource: leave.md", "leave.md"),
    ],
)
def test_the_common_forms_are_read(answer, names):
    ((text, found),) = cited_sentences(answer, KNOWN)
    assert (text, " ".join(found)) == ("Leave is 25 days.", names)


@pytest.mark.parametrize(
    "answer",
    [
        "Use `rows[1]` here.\n```\nx = y[2]\n```",
        "Take items[0] first.",
        "The primes are [2, 3, 5].",
        "[1, 2]",
        "- [x] Booked in [2023], he said [sic].",
        "Give two (2) copies (in Node.js).",
        "Read [the guide](https://example.com/guide.html).",
    ],
)
def test_other_brackets_are_no_citations(answer):
    assert cited_sentences(answer, KNOWN) == []


def test_each_mark_stays_with_its_sentence_wherever_it_stands():
    rng = random.Random(0)
    for _ in range(200):
        cites = [rng.choice([None, 1, 2, 3]) for _ in range(4)]
        forms = ["Fact {0} holds [{1}].", "Fact {0} holds.[{1}]", "Fact {0} holds. [{1}]"]
        parts = [
            rng.choice(forms).format(n, cite) if cite else f"Fact {n} holds."
            for n, cite in enumerate(cites)
        ]
        expected = [(f"Fact {n} holds.", (str(cite),)) for n, cite in enumerate(cites) if cite]
        assert cited_sentences(rng.choice([" ", "\n", "\n- "]).join(parts)) == expected


def test_no_text_breaks_the_reader():
    rng = random.Random(1)
    pieces = [*"[]()【】†^`.,:-\n 0123\ue000\ue001", "leave.md", "Sources:", "doc", "<sup>", "Yes"]
    for _ in range(3000):
        for text, names in cited_sentences("".join(rng.choices(pieces, k=14)), KNOWN):
            assert names
            assert "\ue000" not in text


CONTEXTS = [
    {"id": "hr/leave.md#1", "text": "Staff have 25 days of paid leave a year."},
    {"id": "hr/pay.md#1", "text": "Salaries are paid on the 26th of each month."},
]
LEAVE, PAY = "Staff have 25 days of paid leave", "Salaries are paid on the 26th"


def cited(project, answers, settings, contexts=CONTEXTS):
    app = f"def answer(query): return dict(answer={answers!r}[query], contexts={contexts!r})"
    cases = [{"id": key, "query": key, "forbidden_facts": "secret"} for key in answers]
    project.suite(app, cases, settings)
    return {case["id"]: case["scores"] for case in project.json("run")[1]["cases"]}


def test_each_citation_must_name_a_context_that_supports_its_sentence(project):
    answers = {
        "right": f"{LEAVE} [1]. {PAY} [pay.md].",
        "jointly": f"{LEAVE}, and salaries are paid on the 26th of each month [1, 2].",
        "swapped": f"{LEAVE} [2]. {PAY} [leave.md].",
        "padded": f"{LEAVE} [1][2].",
        "invented": f"{LEAVE} [3]. {PAY} [2].",
        "none": f"{LEAVE}.",
    }
    checks = "checks: [citation_support, {citation_support: {required: true}}, valid_citations]"
    found = cited(project, answers, checks)
    assert [each["citation_support"]["value"] for each in found.values()] == [
        1,
        1,
        0,
        0.5,
        0.5,
        None,
    ]
    assert "[3] was not retrieved" in found["invented"]["citation_support"]["reason"]
    assert found["none"]["citation_support#2"]["status"] == "fail"
    assert [found[key]["valid_citations"]["value"] for key in ("swapped", "invented")] == [1, 0.5]


@pytest.mark.parametrize("contexts", [None, [{"id": "leave.md"}], [{"text": LEAVE}]])
def test_unknown_contexts_texts_or_names_are_errors(project, contexts):
    found = cited(project, {"a": f"{LEAVE} [leave.md]."}, "checks: [citation_support]", contexts)
    assert found["a"]["citation_support"]["status"] == "error"


def test_a_model_sees_only_the_cited_context_and_its_error_is_no_pass(project):
    with Provider("openai", [finds("supported"), Failure(500)]) as provider:
        judge = json.dumps(provider.spec(retries=0))
        settings = f"checks: [citation_support]\nconcurrency: 1\njudge: {judge}"
        found = cited(project, {"a": f"{LEAVE} [1].", "b": f"{PAY} [2]."}, settings)
    assert [each["citation_support"]["status"] for each in found.values()] == ["pass", "error"]
    assert "Salaries" not in json.dumps(provider.requests[0])
