"""Scores from exported spans equal the scores of the run."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate import Context, ModelCall, Run, ToolCall
from goldgate._util.concurrency import run_sync
from goldgate.core.results import Outcome
from goldgate.examples.stockroom.assistant.warehouse import FOLDER
from goldgate.examples.stockroom.assistant.weaknesses import Weakness
from goldgate.suite import Selection, load_suite
from goldgate.suite.run import run_suite
from goldgate.suite.score import score_recordings
from goldgate.targets.replies import RUN_KEYS
from goldgate.tracing.otlp_encoding import as_json
from goldgate.tracing.read import run_from_spans, spans_from_otlp
from goldgate.tracing.run_spans import run_spans
from goldgate.tracing.timeline import Timeline


@pytest.fixture(scope="module")
def stockroom(tmp_path_factory):
    """With no baseline, so that nothing is rerun."""
    folder = tmp_path_factory.mktemp("traced") / "stockroom"
    shutil.copytree(FOLDER, folder, ignore=shutil.ignore_patterns("*.baseline.json", ".goldgate"))
    return load_suite(folder)


def scores_of(results):
    return {outcome.case_id: (outcome.status, dict(outcome.scores)) for outcome in results.outcomes}


@pytest.mark.parametrize("weakness", [None, *(each.value for each in Weakness)])
def test_stockroom_scores_the_same_from_its_spans(stockroom, weakness, monkeypatch):
    monkeypatch.setenv("GOLDGATE_TRACE_FILE", "spans.jsonl")
    suite = stockroom.overridden(options=weakness and {"weaknesses": weakness})
    verdict, results = run_sync(run_suite(suite, Selection()))
    again, rescored = run_sync(score_recordings([Path("spans.jsonl")], suite, Selection()))
    assert verdict.decision == again.decision == ("fail" if weakness else "pass")
    ran, read = scores_of(results), scores_of(rescored)
    assert len(ran) == len(read) == 50
    for case_id, (status, scores) in ran.items():
        latency = read[case_id][1].pop("latency").value
        assert latency == pytest.approx(scores.pop("latency").value, abs=0.001)
        assert read[case_id] == (status, scores), case_id


WORDS = st.text(min_size=1, max_size=8)
DATA = st.recursive(
    st.booleans() | st.integers(-9, 9) | WORDS | st.sampled_from(["", "12", "[1]", '{"a": 1}']),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)
CALLS = st.builds(
    ToolCall,
    name=st.sampled_from(["stock", "order"]),
    args=st.none() | st.dictionaries(WORDS, DATA, max_size=2),
    result=st.none() | DATA | st.just({"error": "none, in fact"}),
    error=st.none() | st.just("refused"),
    status=st.sampled_from(["executed", "invalid", "blocked"]),
    agent=st.none() | st.just("buyer"),
)
TOKENS = st.none() | st.integers(0, 999)
RUNS = st.builds(
    Run,
    query=st.just("Stock?"),
    answer=st.none() | st.text(max_size=8),
    interim_texts=st.none() | st.lists(WORDS, min_size=1, max_size=2),
    declined=st.none() | st.booleans(),
    termination=st.sampled_from([None, "COMPLETED", "MAX_STEPS"]),
    state=st.none() | DATA,
    tool_calls=st.none() | st.lists(CALLS, max_size=3),
    contexts=st.none() | st.lists(st.builds(Context, text=WORDS), max_size=2),
    citations=st.none() | st.lists(WORDS, max_size=2),
    model_calls=st.none()
    | st.lists(st.builds(ModelCall, st.just("m"), TOKENS, TOKENS), max_size=2),
)


@given(RUNS)
def test_any_run_comes_back_with_what_was_unknown_still_unknown(run):
    for step, call in enumerate(run.tool_calls or (), 1):
        call.step = step
    line = as_json(run_spans(run, Outcome("c1", 0, "pass", {}), [Timeline()]))
    back = run_from_spans(spans_from_otlp(json.loads(line)))
    assert replace(run, **{key: getattr(back, key) for key in RUN_KEYS}) == run
