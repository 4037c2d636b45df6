"""An Amazon Bedrock Knowledge Base as a retriever."""

import time
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, ValidationError

from goldgate._util.concurrency import in_thread
from goldgate._util.secrets import Secrets
from goldgate.core.errors import FatalTargetError, Fault, InputError, TargetError, did_you_mean
from goldgate.core.run import Context, Run
from goldgate.files import validation_faults
from goldgate.models.bedrock import attempt_error, aws_secrets, new_client
from goldgate.models.settings import ModelSpec
from goldgate.targets.protocol import Request, TargetKind
from goldgate.targets.settings import AwsSpec

OPTIONS = ("top_k", "min_score", "search_type", "filter")
ATTEMPTS = 4
MOST_PAGES = 100

_CHUNK_ID = "x-amz-bedrock-kb-chunk-id"
_VECTOR, _MANAGED = "vectorSearchConfiguration", "managedSearchConfiguration"
_CREDENTIALS = "the AWS credentials, and their right to bedrock:Retrieve"


class KnowledgeBaseSpec(AwsSpec):
    """An Amazon Bedrock Knowledge Base, evaluated as a retriever."""

    knowledge_base: str = Field(min_length=1, description="Its id or ARN.")
    top_k: int = Field(default=10, ge=1, le=100, description="How many chunks to retrieve.")
    min_score: float | None = Field(
        default=None, allow_inf_nan=False, description="Chunks that score less are dropped."
    )
    search_type: Literal["HYBRID", "SEMANTIC"] | None = None
    filter: dict[str, Any] | None = Field(default=None, description="A metadata filter, as AWS's.")


class KnowledgeBaseTarget:
    """Calls Retrieve, and gives the chunks as contexts, with no answer."""

    def __init__(self, spec: KnowledgeBaseSpec) -> None:
        self._written = self._spec = spec
        access = spec.model_dump(include={"region", "profile", "base_url"})
        as_model = ModelSpec(model=f"bedrock:{spec.knowledge_base}", **access)
        self.client = new_client(as_model, "bedrock-agent-runtime", ATTEMPTS)
        self._secrets = Secrets(aws_secrets())
        self._search_key = _VECTOR

    def check_options(self, options: Mapping[str, Any]) -> None:
        """The options are the same for every run, so they are applied here, once."""
        for name in sorted(options.keys() - OPTIONS):
            problem = f"a knowledge base has no option '{name}'"
            raise InputError(Fault(problem, did_you_mean(name, OPTIONS)))
        try:
            self._spec = KnowledgeBaseSpec(**self._written.model_dump() | dict(options))
        except ValidationError as error:
            raise InputError(*validation_faults(error)) from None

    async def __call__(self, request: Request) -> Run:
        started = time.perf_counter()
        results = await self._results(request.query)
        least = self._spec.min_score
        kept = [each for each in results if least is None or each.get("score", least) >= least]
        return Run(contexts=list(map(_context, kept)), latency=time.perf_counter() - started)

    async def _results(self, query: str) -> list[dict[str, Any]]:
        spec = self._spec
        asked: dict[str, Any] = {
            "knowledgeBaseId": spec.knowledge_base,
            "retrievalQuery": {"text": query},
        }
        results: list[dict[str, Any]] = []
        for _ in range(MOST_PAGES):
            page = await in_thread(self._page, asked)
            if page.get("guardrailAction") == "INTERVENED":
                raise TargetError("a guardrail intervened, so what was retrieved is unknown")
            if "retrievalResults" not in page:
                raise TargetError("the reply is not a knowledge base's; check the base_url")
            results += page["retrievalResults"]
            if len(results) >= spec.top_k or not page.get("nextToken"):
                return results[: spec.top_k]
            asked = {**asked, "nextToken": page["nextToken"]}
        raise TargetError(f"the knowledge base gave {MOST_PAGES} pages without an end")

    def _page(self, asked: dict[str, Any]) -> dict[str, Any]:
        spec, key = self._spec, self._search_key
        search = {
            "numberOfResults": spec.top_k,
            "overrideSearchType": spec.search_type,
            "filter": spec.filter,
        }
        given = {name: value for name, value in search.items() if value}
        try:
            return dict(self.client.retrieve(**asked, retrievalConfiguration={key: given}))
        except Exception as error:
            failure = attempt_error(error)
        # Only this refusal tells a caller with the right to Retrieve which kind it is.
        if key == _VECTOR and failure.objects_to(f"{_MANAGED}|for managed knowledge base"):
            if spec.search_type:
                raise FatalTargetError("a managed knowledge base has no search_type. Remove it.")
            self._search_key = _MANAGED
            return self._page(asked)
        hint = failure.lasting_cause(_CREDENTIALS)
        if failure.status == 404:
            hint = "Check its id and its region."
        said = f"the knowledge base failed: {self._secrets.mask(str(failure)).rstrip('.')}."
        raise FatalTargetError(f"{said} {hint}") if hint else TargetError(said)

    async def aclose(self) -> None:
        self.client.close()


def _context(result: dict[str, Any]) -> Context:
    """Images and recordings have no text, which leaves it unknown rather than empty."""
    content = result.get("content", {})
    cells = (f"{c.get('columnName')}: {c.get('columnValue')}" for c in content.get("row", ()))
    # Whichever type a location has, it holds one mapping with one address.
    places = [place for place in result.get("location", {}).values() if isinstance(place, dict)]
    addresses = (place.get(key) for place in places for key in ("uri", "url", "id", "query"))
    return Context(
        text=content.get("text", "; ".join(cells) or None),
        id=result.get("metadata", {}).get(_CHUNK_ID),
        document=next(filter(None, addresses), None),
        score=result.get("score"),
    )


KIND = TargetKind(KnowledgeBaseSpec, lambda spec, _folder: KnowledgeBaseTarget(spec))
