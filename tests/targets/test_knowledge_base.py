import pytest
from botocore.stub import Stubber

from goldgate._util.concurrency import run_sync
from goldgate.core.errors import FatalTargetError, InputError, TargetError
from goldgate.core.run import Context
from goldgate.targets import Request, build_target
from goldgate.targets.knowledge_base import KnowledgeBaseSpec
from tests.providers import AWS_ENVIRONMENT, Provider, Raw

ID = "ABCDE12345"
FIRST = {
    "content": {"type": "TEXT", "text": "25 days"},
    "location": {"type": "S3", "s3Location": {"uri": "s3://docs/hr/leave.txt"}},
    "metadata": {"x-amz-bedrock-kb-chunk-id": "k1"},
    "score": 0.8,
}


@pytest.fixture
def target(monkeypatch, tmp_path):
    for name, value in AWS_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    return build_target(KnowledgeBaseSpec(knowledge_base=ID, region="us-east-1"), folder=tmp_path)


def retrieve(target):
    return run_sync(target(Request("leave?", {}, [], {}, "r1")))


def test_pages_are_followed_and_every_kind_of_result_is_read(target):
    target.check_options({"top_k": 4, "min_score": 0.2})
    asked = {
        "knowledgeBaseId": ID,
        "retrievalQuery": {"text": "leave?"},
        "retrievalConfiguration": {"vectorSearchConfiguration": {"numberOfResults": 4}},
    }
    rest = [
        {"content": {"type": "IMAGE"}, "location": {"type": "WEB", "webLocation": {"url": "u"}}},
        {"content": {"type": "ROW", "row": [{"columnName": "days", "columnValue": "25"}]}},
        FIRST | {"score": 0.1},
    ]
    with Stubber(target.client) as stub:
        stub.add_response("retrieve", {"retrievalResults": [FIRST], "nextToken": "t"}, asked)
        stub.add_response("retrieve", {"retrievalResults": rest}, asked | {"nextToken": "t"})
        assert retrieve(target).contexts == [
            Context("25 days", "k1", "s3://docs/hr/leave.txt", 0.8),
            Context(document="u"),
            Context("days: 25"),
        ]


def test_a_guardrail_is_an_error_and_not_an_empty_list(target):
    with Stubber(target.client) as stub:
        stub.add_response("retrieve", {"retrievalResults": [], "guardrailAction": "INTERVENED"})
        with pytest.raises(TargetError, match="guardrail"):
            retrieve(target)


@pytest.mark.parametrize(
    ("code", "status", "fatal"),
    [("AccessDenied", 403, True), ("ResourceNotFound", 404, True), ("Throttling", 429, False)],
)
def test_only_lasting_failures_stop_the_suite(target, code, status, fatal):
    with Stubber(target.client) as stub:
        stub.add_client_error("retrieve", f"{code}Exception", http_status_code=status)
        with pytest.raises(TargetError, match=code) as raised:
            retrieve(target)
    assert isinstance(raised.value, FatalTargetError) == fatal


@pytest.mark.parametrize("options", [{"topk": 3}, {"top_k": 101}])
def test_bad_options_are_refused(target, options):
    with pytest.raises(InputError, match="top_k"):
        target.check_options(options)


def test_through_the_command(project):
    project.write("golden.csv", "query,sources\nleave?,leave.txt\n")
    with Provider("bedrock", [Raw({"retrievalResults": [FIRST]})]) as provider:
        target = f"{{knowledge_base: {ID}, region: us-east-1, base_url: '{provider.url}'}}"
        project.write("goldgate.yaml", f"target: {target}\ncases: golden.csv\n")
        code, report = project.json("run", "--set", "top_k=3", env=AWS_ENVIRONMENT)
    assert (code, report["metrics"]["mrr"]["value"]) == (0, 1)
    search = provider.requests[0]["retrievalConfiguration"]["vectorSearchConfiguration"]
    assert search == {"numberOfResults": 3}


def test_a_managed_knowledge_base_gets_its_own_search_configuration(target):
    refusal = "vectorSearchConfiguration is not supported for managed knowledge bases."
    asked = {
        "knowledgeBaseId": ID,
        "retrievalQuery": {"text": "leave?"},
        "retrievalConfiguration": {"managedSearchConfiguration": {"numberOfResults": 10}},
    }
    with Stubber(target.client) as stub:
        target.check_options({"search_type": "HYBRID"})
        stub.add_client_error("retrieve", "ValidationException", refusal)
        with pytest.raises(FatalTargetError, match="has no search_type"):
            retrieve(target)
        target.check_options({})
        stub.add_client_error("retrieve", "ValidationException", refusal)
        for _ in range(2):
            stub.add_response("retrieve", {"retrievalResults": [FIRST]}, asked)
            assert retrieve(target).contexts[0].text == "25 days"
