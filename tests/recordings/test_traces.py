import io
import json
from datetime import UTC, datetime, timedelta

import pytest

from goldgate._util.concurrency import run_sync
from goldgate.core.errors import InputError
from goldgate.recordings import find_runs, read_recordings
from goldgate.recordings.recorded_run import TraceFilter
from goldgate.report.run import print_runs
from goldgate.suite import Selection, Suite
from goldgate.suite.add_cases import AddOptions, add_cases
from goldgate.suite.score import score_recordings
from tests.tracing.read.factories import (
    START,
    agent,
    chat,
    otlp,
    span,
    stock_trace,
    tool,
    write,
)

LOOPING = f"{2:032x}"


def production():
    """A good run, a loop, a tool error with a swollen context and a lie, and a health check."""
    return [
        *stock_trace(1, version="v1"),
        *stock_trace(2, query="And A1?", version="v2"),
        *(span(n, 1, tool(), trace=2) for n in (5, 6)),
        *stock_trace(3, query="A1 now?", answer="There are 900 units of A1.", version="v2"),
        span(5, 1, tool("get_price", result=None), trace=3, status={"code": 2}),
        span(6, 1, chat(100), trace=3),
        span(1, None, {"http.route": "/health"}, trace=4),
    ]


def score(folder, spans, since=None, sample=None, group_by=None, **settings):
    choice = TraceFilter.of_flags(since, sample, group_by)
    paths, suite = [write(folder, spans)], Suite(settings, folder)
    return run_sync(score_recordings(paths, suite, Selection(), choice))[0]


def ids(verdict):
    return [int(case.id, 16) for case in verdict.summary.cases]


def test_traces_are_measured_without_cases(project):
    write(project.folder, production())
    code, document = project.json("score", "spans.jsonl", "--group-by", "version")
    values = {name: metric["value"] for name, metric in document["metrics"].items()}
    assert code == 0
    assert "pass_rate" not in values
    assert values["loop_rate"] == pytest.approx(1 / 3)
    assert values["tool_error_rate"] == pytest.approx(0.5 / 3)
    assert values["context_growth"] == pytest.approx((2 + 2 + 10) / 3)
    assert values["faithfulness"] == pytest.approx(2 / 3)
    loops = {
        k: (g["cases"], g["metrics"]["loop_rate"]["value"]) for k, g in document["groups"].items()
    }
    assert loops == {"v1": (1, 0), "v2": (2, 0.5)}
    assert f"a loop in 1 of 3 runs: {LOOPING}" in document["warnings"]
    assert any("1 of 4 traces were left out" in each for each in document["warnings"])


def test_a_ceiling_gates_traces(tmp_path):
    for limit, decision in ((0.1, "fail"), (0.2, "pass")):
        gate = {"ceilings": {"tool_error_rate": limit}}
        assert score(tmp_path, production(), gate=gate).decision == decision


def test_since_keeps_whole_sessions(tmp_path):
    spans = [*stock_trace(1, session_id="s"), *stock_trace(2), *stock_trace(3, session_id="s")]
    spans += stock_trace(4)
    third = datetime.fromtimestamp(START / 1e9 + 180, UTC).isoformat()
    assert ids(score(tmp_path, spans, since=third)) == [1, 4]
    with pytest.raises(InputError, match=r"no trace began since 2100.*newest is of 2026-05-28"):
        score(tmp_path, spans, since="2100-01-01")
    day_ago = TraceFilter.of_flags("24h", None, None).since
    assert round((datetime.now(UTC) - day_ago) / timedelta(hours=1)) == 24


def test_a_sample_is_the_same_whatever_the_order(tmp_path):
    spans = [span(1, None, agent(), trace=n) for n in range(1, 41)]
    drawn = ids(score(tmp_path, spans, sample="4"))
    assert len(drawn) == 4
    assert drawn != [1, 2, 3, 4]
    assert ids(score(tmp_path, spans[::-1], sample="10%")) == drawn


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"since": "yesterday"}, "not a time"),
        *(({"sample": size}, "not a size") for size in ("0", "-1", "1.5", "200%", "some")),
        ({"group_by": "verson"}, "Did you mean 'version'"),
    ],
)
def test_bad_flags_are_refused(tmp_path, flags, message):
    with pytest.raises(InputError, match=message):
        score(tmp_path, production(), **flags)


def test_the_flags_are_refused_for_other_recordings(tmp_path):
    with pytest.raises(InputError, match="are for traces"):
        score(tmp_path, [{"query": "Hi", "answer": "Hello"}], since="1d")


def test_one_case_is_grouped_by_the_version_that_ran_it(tmp_path):
    (tmp_path / "cases.csv").write_text("query,expected_facts\nIs A1 in stock?,42\n")
    spans = [
        otlp(stock_trace(1), {"service.version": "old"}),
        otlp(stock_trace(2, answer="None left."), {"service.version": "new"}),
    ]
    summary = score(tmp_path, spans, group_by="service.version", cases="cases.csv").summary
    rates = {name: each["pass_rate"].value for name, each in summary.group_metrics.items()}
    assert rates == {"new": 0, "old": 1}


ASKED = [{"query": "One?", "expected_facts": ["42"]}, {"query": "Two?", "expected_facts": ["7"]}]


@pytest.mark.parametrize(
    ("cases", "statuses"), [([{"turns": ASKED}], ["pass"]), (ASKED, ["pass", "pass"])]
)
def test_a_session_is_one_conversation_or_several_cases(tmp_path, cases, statuses):
    (tmp_path / "cases.json").write_text(json.dumps(cases))
    spans = stock_trace(2, query="Two?", answer="It is 7.", session_id="s")
    spans += stock_trace(1, query="One?", session_id="s")
    verdict = score(tmp_path, spans, cases="cases.json")
    assert [case.status for case in verdict.summary.cases] == statuses


def test_missing_content_never_passes(tmp_path):
    (tmp_path / "cases.csv").write_text("query,must_not_call\nIs A1 in stock?,delete_stock\n")
    spans = [span(1, None, agent()), span(2, 1, chat(10)), span(3, 1, chat(20))]
    assert score(tmp_path, spans, cases="cases.csv").decision == "broken"


def test_what_is_redacted_is_not_stored(project):
    project.write(
        "app.py", "def scrub(text: str) -> str:\n    return text.replace('ada@x.org', '*')"
    )
    project.write("goldgate.yaml", "redact: app:scrub")
    spans = stock_trace(query="I am ada@x.org", session_id="ada@x.org", user_id="ada@x.org")
    write(project.folder, spans)
    done = project.run("score", "spans.jsonl", "--suite", "goldgate.yaml", "--group-by", "user.id")
    assert done.returncode == 0
    assert "I am *" in project.stored()
    assert "ada@" not in project.stored() + done.stdout


def test_show_prints_the_span_tree(tmp_path):
    spans = [*production(), span(9, 3, trace=2, name="SELECT \x1b[2J")]
    path = write(tmp_path, spans)
    shown = {}
    for full in (False, True):
        out = io.StringIO()
        print_runs(find_runs(read_recordings([path]), LOOPING, path), out, full=full, diffs={})
        shown[full] = [line[14:] for line in out.getvalue().splitlines()]
    tree = shown[False][shown[False].index(LOOPING) + 1 :]
    assert tree[:2] == ["span 1  (agent, 1.00 s)", "  span 2  (model, 0.5 ms, 10 in and 5 out)"]
    assert "and 1 other span, which --full shows" in tree
    (hidden,) = (line for line in shown[True] if line.startswith("    SELECT"))
    assert "\x1b" not in hidden


def test_cases_add_takes_the_bad_traces_or_a_named_one(tmp_path):
    path, suite = write(tmp_path, production()), Suite({"cases": "cases.json"}, tmp_path)
    _, bad = add_cases(AddOptions(path), suite)
    assert [case.query for case in bad.cases] == ["And A1?", "A1 now?"]
    assert bad.cases[0].origin == f"failed run: spans.jsonl, trace {LOOPING}"
    assert "a loop" in bad.cases[0].notes
    add_cases(AddOptions(path, f"{1:032x}"), suite)
    added = json.loads((tmp_path / "cases.json").read_text())
    assert added[-1]["query"] == "Is A1 in stock?"
