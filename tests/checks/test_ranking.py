import asyncio
import json
import math
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate.checks import RetrievalMetrics, Scorer
from goldgate.checks.retrieval import DEFAULT_METRICS
from goldgate.core.case import Case
from goldgate.core.run import Context, Run, ToolCall
from goldgate.core.score import run_status


def scored(sources, contexts, checks=(), retrieval=None, facts=(), **run):
    case = Case(query="q", sources=sources, checks=checks, expected_facts=facts)
    contexts = contexts and [Context(id=c) if isinstance(c, str) else c for c in contexts]
    scorer = Scorer(folder=Path(), retrieval=retrieval)
    return asyncio.run(scorer.score(case, Run(contexts=contexts, **run)))


def values(*arguments, **more):
    return {name: score.value for name, score in scored(*arguments, **more).items()}


def test_every_figure_of_trec_eval_through_the_command(project, public_data):
    folder = public_data / "retrieval" / "trec-eval"
    rows = {
        name: [line.split() for line in (folder / name).read_text().splitlines()]
        for name in ("qrels.test", "results.test", "out.test.aq")
    }
    sources, ranked = defaultdict(list), defaultdict(list)
    for topic, _, document, grade in rows["qrels.test"]:
        sources[topic].append({"id": document, "grade": int(grade)})
    for row in sorted(rows["results.test"], key=lambda r: (float(r[4]), r[2]), reverse=True):
        ranked[row[0]].append(row[2])
    cuts = {"P": "precision", "recall": "recall", "ndcg_cut": "ndcg", "map_cut": "map"}
    names = {"map": "map", "recip_rank": "mrr", "ndcg": "ndcg", "set_recall": "recall"}
    names |= {f"{a}_{k}": f"{b}@{k}" for a, b in cuts.items() for k in (5, 10, 30, 100, 1000)}
    names |= {f"success_{k}": f"hit@{k}" for k in (1, 5, 10)}
    cases = [{"id": topic, "query": topic, "sources": each} for topic, each in sources.items()]
    app = f"def answer(query):\n    return {dict(ranked)}[query]"
    project.suite(app, cases, f"metrics: {json.dumps(list(names.values()))}")

    _, report = project.json("run")

    ours = {case["id"]: case["scores"] for case in report["cases"]} | {"all": report["metrics"]}
    theirs = [row for row in rows["out.test.aq"] if row[0] in names]
    assert len(theirs) == 4 * len(names)
    for name, topic, value in theirs:
        assert ours[topic][names[name]]["value"] == pytest.approx(float(value), abs=5.1e-5)


def test_metrics_appear_unlisted_and_decide_nothing():
    scores = scored(["b"], ["a", "b"])
    assert scores["mrr"].value == 0.5
    assert scores["precision@5"].value == 0.2
    assert not any(scores[name].decides for name in DEFAULT_METRICS)


def test_a_case_without_sources_has_none():
    assert not set(DEFAULT_METRICS) & scored([], ["a"]).keys()


def test_grades_are_gains_and_grade_zero_is_irrelevant():
    sources = [{"id": "a", "grade": 3}, {"id": "b", "grade": 1}, {"id": "z", "grade": 0}]
    found = values(sources, ["z", "b", "a"])
    assert found["ndcg@10"] == pytest.approx((1 / math.log2(3) + 1.5) / (3 + 1 / math.log2(3)))
    assert found["mrr"] == 0.5


@pytest.mark.parametrize(
    ("sources", "check", "expected"),
    [
        (["b.md"], "mrr", 1 / 2),
        (["b.md"], {"mrr": {"by": "chunks"}}, 1 / 3),
        (["b.md#2"], "mrr", 1 / 4),
        (["b.md#9"], "mrr", 0),
        (["b.md#9"], {"mrr": {"by": "documents"}}, 1 / 2),
        (["b.md", "b.md"], "precision@2", 1 / 2),
    ],
)
def test_documents_or_chunks(sources, check, expected):
    contexts = ["docs/a.md#1", "docs/a.md#2", "docs/a.md#1", "docs/b.md#1", "docs/b.md#2"]
    name = check if isinstance(check, str) else "mrr"
    assert values(sources, contexts, [check])[name] == expected


def test_chunks_with_opaque_ids():
    contexts = [Context(id=f"c{n}", document=name) for n, name in enumerate("aab")]
    assert values(["c2"], contexts)["mrr"] == 1 / 3
    assert values(["b"], contexts)["mrr"] == 1 / 2


@pytest.mark.parametrize("contexts", [None, [Context(text="no id")]])
def test_unknown_contexts_are_never_zero(contexts):
    assert "mrr" not in scored(["a"], contexts)
    assert scored(["a"], contexts, ["mrr"])["mrr"].status == "error"
    assert scored(["a"], contexts, retrieval=RetrievalMetrics(["hit@7"]))["hit@7"].status == "error"


def test_retrieving_nothing_is_zero():
    assert values(["a"], [])["ndcg@10"] == 0


def test_a_listed_metric_decides():
    assert run_status(scored(["b"], ["a", "b"], ["hit@2"])) == "pass"
    assert scored(["b"], ["a", "b"], ["hit@1"])["hit@1"].failure == "retrieval_miss"
    for listing in (1, {"min": 1}, {"threshold": 1}):
        score = scored(["b", "c"], ["a", "b"], [{"recall@2": listing}])["recall@2"]
        assert score.reason.endswith("b is at rank 2; c not among the 2 retrieved")


@pytest.mark.parametrize(
    ("citations", "value"),
    [(["a.md"], 1), (["a.md#1", "b.md#intro"], 1), (["a.md#2"], 0), (["a.md", "x.md"], 0.5)],
)
def test_citations_are_held_against_what_was_retrieved(citations, value):
    score = scored([], ["docs/a.md#1", "b.md"], citations=citations)["valid_citations"]
    assert (score.value, score.decides) == (value, False)


def test_listed_citations_decide_and_need_contexts():
    def listed(contexts):
        return scored([], contexts, ["valid_citations"], citations=["x"])["valid_citations"]

    assert (listed(["a"]).failure, listed(["a"]).decides) == ("hallucination", True)
    assert listed(None).status == "error"


def test_a_tools_results_are_the_contexts():
    hits = {"results": [{"id": "a", "text": "x"}, {"id": "b", "text": "y"}]}
    calls = [ToolCall("stock", result={"id": "b"}), ToolCall("search_docs", result=hits)]
    retrieval = RetrievalMetrics(tools=["search_*"])
    assert values(["b"], None, retrieval=retrieval, tool_calls=calls)["mrr"] == 0.5
    assert values(["b"], None, retrieval=retrieval, tool_calls=calls[:1])["mrr"] == 0
    unknown = scored(["b"], None, retrieval=retrieval, tool_calls=[ToolCall("search_docs")])
    assert run_status(unknown) == "error"


NAMES = st.sampled_from(["a", "b", "c", "a#1", "a#2", "x/a", "x/b#1"])


@given(st.dictionaries(NAMES, st.integers(1, 4), min_size=1), st.lists(NAMES, max_size=12))
def test_metrics_are_shares_and_repeats_change_nothing(grades, contexts):
    sources = [{"id": name, "grade": grade} for name, grade in grades.items()]
    once = values(sources, contexts)
    assert all(0 <= once[name] <= 1 for name in DEFAULT_METRICS)
    assert values(sources, contexts * 2) == once


@pytest.mark.parametrize(
    "reply",
    [
        "['a', 'My notes.pdf']",
        "[('a', 0.9), ('My notes.pdf', 0.4)]",
        "[{'id': 'a'}, {'page_content': 'x', 'metadata': {'source': 'My notes.pdf'}}]",
        "{'contexts': [{'id': 'a'}, {'document': 'My notes.pdf'}]}",
    ],
)
def test_a_retriever_alone_with_a_floor_on_any_k(project, reply):
    cases = [{"query": "q", "sources": ["My notes.pdf"]}]
    project.suite(f"def answer(q): return {reply}", cases, "gate: {floors: {precision@4: 0.3}}")
    code, report = project.json("run")
    assert (code, report["counts"]["passed"]) == (1, 1)
    assert report["metrics"]["precision@4"]["value"] == 0.25


def test_an_unknown_metric_is_refused(project):
    project.suite(
        "def answer(q): return []", [{"query": "q", "sources": "a"}], "metrics: [ndgc@10]"
    )
    done = project.run("run")
    assert done.returncode == 2
    assert "ndcg@10" in done.stderr
