import io
import json

import pytest
from botocore.stub import Stubber

from goldgate import evaluate
from goldgate._util.concurrency import run_sync
from goldgate.core.errors import InputError
from goldgate.core.rag import TARGETS
from goldgate.models import ScriptedModel
from goldgate.models.embeddings import load_embedder
from tests.judges.helpers import data_of
from tests.providers import AWS_ENVIRONMENT, Failure, Provider, Raw

QUERY = "How many days of annual leave do employees get?"
LEAVE = "Employees get 25 days of annual leave."
PARKING = "Parking costs 40 euros a month."
RUN = {"answer": f"{LEAVE} Lunch is 12 dollars.", "contexts": [PARKING, LEAVE]}


@pytest.fixture
def scored(tmp_path):
    def scores(run=RUN, case=None, **settings):
        stated = (
            {"context_reference": f"{LEAVE} Sabbaticals last 6 years."} if case is None else case
        )
        settings = {"checks": list(TARGETS), "folder": tmp_path} | settings
        return evaluate(lambda query: run, [{"query": QUERY, **stated}], **settings).cases[0].scores

    return scores


def values(scores):
    return [scores[name].value for name in TARGETS]


def numbered(key, *verdicts):
    return [{key: n, "reason": f"seen {n}", "verdict": v} for n, v in enumerate(verdicts, start=1)]


def review(**changes):
    reply = {
        "reference_claims": numbered("sentence", "supported", "unsupported"),
        "contexts": numbered("context", "useless", "useful"),
        "claims": numbered("sentence", "supported", "unsupported"),
        "relevancy": {"reason": "it strays", "verdict": "partly"},
    }
    return json.dumps(reply | changes)


def test_the_rules_give_all_four_and_say_that_they_approximate(scored):
    scores = scored()
    assert values(scores) == [0.5, 0.5, 0.5, 1]
    assert [each["useful"] for each in scores["context_precision"].details["chunks"]] == [
        False,
        True,
    ]
    assert scores["context_recall"].details["claims"][1]["text"] == "Sabbaticals last 6 years."
    assert scores["context_recall"].failure == "retrieval_miss"
    assert all(scores[name].details["approximation"] for name in TARGETS)


@pytest.mark.parametrize(("answer", "value"), [("25 days.", 1), (PARKING, 0), ("I don't know.", 0)])
def test_relevancy_by_the_rules(scored, answer, value):
    assert scored(RUN | {"answer": answer})["answer_relevancy"].value == value


def test_no_claims_is_never_full_marks(scored):
    scores = scored(RUN | {"answer": "Hello! Happy to help."}, {"context_reference": "Thanks!"})
    assert scores["faithfulness"].status == "skip"
    assert scores["context_recall"].status == "error"


def test_unknown_contexts_are_errors_and_none_are_zero(scored):
    assert values(scored({"answer": LEAVE}))[:3] == [None] * 3
    assert values(scored({"answer": LEAVE, "contexts": []}))[:3] == [0] * 3


@pytest.mark.parametrize("case", [{"sources": "b"}, {"expected_facts": "25 days"}])
def test_sources_or_facts_stand_for_a_reference(scored, case):
    run = {"answer": LEAVE, "contexts": [{"id": "a", "text": PARKING}, {"id": "b", "text": LEAVE}]}
    assert values(scored(run, case))[:2] == [1, 0.5]


def test_measured_or_floored_metrics_decide_no_case(scored):
    settings = {"metrics": ["faithfulness"], "gate": {"floors": {"context_precision": 0.1}}}
    scores = scored(case={"expected_facts": "25 days"}, checks=[], **settings)
    for name in ("faithfulness", "context_precision"):
        assert (scores[name].value, scores[name].decides) == (0.5, False)


@pytest.mark.parametrize(("supported", "status"), [(8, "fail"), (9, "pass")])
def test_faithfulness_has_a_default_target(scored, supported, status):
    run = RUN | {"answer": f"{LEAVE} " * supported + "Lunch is 12 dollars."}
    assert scored(run)["faithfulness"].status == status


def test_they_apply_to_a_retrieval_tool(scored):
    run = {"answer": RUN["answer"], "tool_calls": [{"name": "find", "result": [PARKING, LEAVE]}]}
    assert values(scored(run, retrieval_tool="find")) == [0.5, 0.5, 0.5, 1]


def test_a_model_gives_all_four_in_one_cached_call(scored):
    run = RUN | {"contexts": [f"{n}{'x ' * 250}"[:500] for n in range(5)]}
    reply = review(
        contexts=numbered("context", "useful", "useless", "useful", "useless", "useless")
    )
    with Provider("openai", [reply]) as provider:
        first, second = (scored(run, judge=provider.spec()) for _ in range(2))
    assert values(first) == pytest.approx([0.5, 5 / 6, 0.5, 0.5])
    assert all(first[name] == second[name] for name in TARGETS)
    (request,) = provider.requests
    assert len(json.dumps(request)) < 9000


@pytest.mark.parametrize(
    "changes",
    [
        {"contexts": numbered("context", "useful")},
        {"reference_claims": numbered("sentence", "no_claim", "no_claim")},
        {"claims": []},
        {"relevancy": None},
    ],
)
def test_missing_verdicts_are_errors(scored, changes):
    scores = scored(judge=ScriptedModel(lambda request: review(**changes)))
    assert {scores[name].status for name in TARGETS} == {"error"}


def vectors(*rows):
    data = [{"index": n, "embedding": row} for n, row in enumerate(rows)]
    return Raw({"data": data[::-1], "usage": {"prompt_tokens": 1000}})


@pytest.mark.parametrize(("last", "value"), [("committed", 1.6 / 3), ("noncommittal", 0)])
def test_relevancy_is_the_mean_cosine_of_questions_drawn_blind(tmp_path, last, value):
    def play(request):
        if "query" in data_of(request):
            return review()
        kinds = ("noncommittal", "noncommittal", last)
        return json.dumps({"questions": [{"text": "Q?", "verdict": kind} for kind in kinds]})

    with Provider("openai", [Failure(429), vectors([1, 0], [2, 0], [3, 4], [0, 1])]) as provider:
        embeddings = provider.spec(price={"input": 2, "output": 0})
        judge = {"model": ScriptedModel(play), "embeddings": embeddings}
        case = {"query": QUERY, "context_reference": f"{LEAVE} {PARKING}"}
        settings = {"judge": judge, "checks": list(TARGETS), "folder": tmp_path}
        done, again = (evaluate(lambda query: RUN, [case], **settings).to_dict() for _ in range(2))
    assert done["metrics"]["answer_relevancy"]["value"] == pytest.approx(value)
    assert provider.requests[-1]["input"] == [QUERY, "Q?", "Q?", "Q?"]
    assert (done["judge"]["calls"], done["judge"]["cost"]) == (3, 0.002)
    assert again["judge"]["calls"] == 0


@pytest.mark.parametrize("reply", [vectors([1, 0]), vectors([0, 0], [1, 0]), Failure(401)])
def test_bad_embeddings_are_errors(scored, reply):
    with Provider("openai", [reply]) as provider:
        scores = scored(judge={"model": "rules", "embeddings": provider.spec()})
    assert scores["answer_relevancy"].status == "error"


@pytest.mark.parametrize(
    ("model", "sent", "reply"),
    [
        ("amazon.titan-embed-text-v2:0", {"inputText": "a"}, {"embedding": [1, 2]}),
        (
            "cohere.embed-english-v3",
            {"texts": ["a"], "input_type": "search_query"},
            {"embeddings": [[1, 2]]},
        ),
    ],
)
def test_bedrock_embeddings(monkeypatch, model, sent, reply):
    for name, value in AWS_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    embedder = load_embedder({"model": f"bedrock:{model}", "region": "us-east-1"})
    kind = {"contentType": "application/json"}
    with Stubber(embedder.model.client) as stub:
        response = {"body": io.BytesIO(json.dumps(reply).encode()), **kind}
        stub.add_response(
            "invoke_model", response, {"modelId": model, "body": json.dumps(sent), **kind}
        )
        assert run_sync(embedder.embed(["a"]))[0] == [[1, 2]]


@pytest.mark.parametrize("spec", ["anthropic:x", "minilm", 3, {"model": "local"}])
def test_what_is_no_embedding_model_is_refused(spec):
    with pytest.raises(InputError, match="local:MODEL"):
        load_embedder(spec)
