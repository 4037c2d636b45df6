"""Amazon Bedrock's Converse API."""

import json
import os
import weakref
from typing import Any
from urllib.parse import urlsplit

from goldgate._util.concurrency import in_thread
from goldgate._util.imports import import_extra
from goldgate.core.errors import Fault, InputError, describe_exception
from goldgate.models.errors import AttemptError
from goldgate.models.hosted import Body, HostedModel, model_call_from_split_usage
from goldgate.models.hosted_embeddings import HostedEmbedder, vectors_reply
from goldgate.models.messages import Block, alternating_turns, not_blank, text_of
from goldgate.models.protocol import Message, Reply, Request, ToolRequest
from goldgate.models.providers import HOSTED_SETTINGS, Provider
from goldgate.models.settings import ModelSpec
from goldgate.models.structured import strict_schema
from goldgate.models.tool_calls import read_call, replayed_args, safe_name

_USAGE = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheWriteInputTokens")
_SECRETS = (
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
)
_BAD_CREDENTIALS = ("Signature", "ExpiredToken", "UnrecognizedClient")
_CONNECTIONS = 256
_TOKENS_HEADER = "x-amzn-bedrock-input-token-count"


class _Blocks:
    provider = "bedrock"

    def __init__(self, model_id: str) -> None:
        # Only these families are documented to take a result's status, or text beside results.
        self.text_beside_results = "claude" in model_id or "nova" in model_id

    def text(self, text: str) -> Block:
        return {"text": text}

    def call(self, call: ToolRequest) -> Block:
        use = {"toolUseId": safe_name(call.id), "name": safe_name(call.name)}
        return {"toolUse": {**use, "input": replayed_args(call)}}

    def result(self, message: Message) -> Block:
        text, result = not_blank(message.text), {"toolUseId": safe_name(message.call_id)}
        if self.text_beside_results:
            result["status"] = "error" if message.is_error else "success"
        elif message.is_error:
            text = f"Error: {text}"
        return {"toolResult": {**result, "content": [{"text": text}]}}

    def is_call(self, block: Block) -> bool:
        return "toolUse" in block and block["toolUse"].get("type") != "server_tool_use"


class BedrockModel(HostedModel):
    """boto3 blocks, so each call has a thread. One client serves them all, on any loop."""

    extra = "aws"
    credentials = "the AWS credentials, and the account's access to this model in this region"

    def __init__(self, spec: ModelSpec) -> None:
        self.client = new_client(spec)
        weakref.finalize(self, self.client.close)
        super().__init__(spec, self.client.meta.endpoint_url, aws_secrets())
        self._blocks = _Blocks(spec.model_id)

    @property
    def is_official(self) -> bool:
        return (urlsplit(self.url).hostname or "").endswith((".amazonaws.com", ".api.aws"))

    @property
    def priced_at(self) -> str:
        """Private and FIPS endpoints cost what the region's public one does."""
        public = f"https://bedrock-runtime.{self.client.meta.region_name}.amazonaws.com"
        return public if self.is_official else self.url

    def body(self, request: Request) -> Body:
        body: Body = {
            "modelId": self.spec.model_id,
            "messages": alternating_turns(request, self._blocks),
            **self.spec.extra,
        }
        limits = {**body.get("inferenceConfig", {}), "maxTokens": request.max_output_tokens}
        if request.temperature is not None:
            limits["temperature"] = request.temperature
        body["inferenceConfig"] = limits
        if request.system.strip():
            body["system"] = [{"text": request.system}]
        if request.tools:
            specs = [
                {
                    "name": safe_name(tool.name),
                    "description": tool.description.strip() or tool.name,
                    "inputSchema": {"json": {"type": "object", **tool.parameters}},
                }
                for tool in request.tools
            ]
            body["toolConfig"] = {"tools": [{"toolSpec": spec} for spec in specs]}
        if request.output_schema is not None:
            schema = {"name": "reply", "schema": json.dumps(strict_schema(request.output_schema))}
            shape = {"type": "json_schema", "structure": {"jsonSchema": schema}}
            body["outputConfig"] = {**body.get("outputConfig", {}), "textFormat": shape}
        return body

    async def send(self, body: Body) -> Body:
        try:
            data: Body = await in_thread(lambda: self.client.converse(**body))
        except Exception as error:  # botocore lets urllib3's and its parser's errors through
            raise attempt_error(error) from None
        return data

    def read(self, data: Body) -> Reply:
        content = data["output"]["message"]["content"]
        routed_to = data.get("trace", {}).get("promptRouter", {}).get("invokedModelId", "")
        model = routed_to.rpartition("/")[2] or None
        uses = [block["toolUse"] for block in content if self._blocks.is_call(block)]
        return Reply(
            text_of(content),
            [read_call(use.get("name"), use.get("input"), use.get("toolUseId")) for use in uses],
            provider_blocks=[{self._blocks.provider: block} for block in content],
            call=model_call_from_split_usage(
                data.get("usage", {}), _USAGE, model, data["stopReason"]
            ),
        )


def aws_secrets() -> dict[str, str]:
    return {name: os.environ.get(name, "") for name in _SECRETS}


def new_client(spec: ModelSpec, service: str = "bedrock-runtime", attempts: int = 1) -> Any:
    """This is where boto3 looks for credentials: only once a Bedrock model has been chosen."""
    boto3 = import_extra("boto3", "aws", spec.model)
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, NoRegionError

    config = Config(
        retries={"total_max_attempts": attempts, "mode": "standard"},
        connect_timeout=spec.timeout,
        read_timeout=spec.timeout,
        max_pool_connections=_CONNECTIONS,
    )
    region = spec.region or os.environ.get("AWS_REGION") or None
    try:
        session = boto3.Session(profile_name=spec.profile, region_name=region)
        return session.client(service, endpoint_url=spec.base_url, config=config)
    except NoRegionError:
        hint = "Give the model a region, such as us-east-1, or export AWS_REGION."
        raise InputError(Fault(f"{spec.model} needs a region", hint)) from None
    except (BotoCoreError, ValueError) as error:
        hint = "Check the region, the profile and the AWS settings in the environment."
        raise InputError(Fault(f"{spec.model} cannot be set up: {error}", hint)) from None


def attempt_error(error: Exception) -> AttemptError:
    from botocore import exceptions

    if isinstance(error, exceptions.ClientError):
        said, about = error.response.get("Error", {}), error.response.get("ResponseMetadata", {})
        code = str(said.get("Code", ""))
        # A refused signature comes back with the signed request, session token and all.
        refused = any(word in code for word in _BAD_CREDENTIALS)
        status = 401 if refused else about.get("HTTPStatusCode")
        message = f"{code}: {said.get('Message', '')}"
        return AttemptError(message, status, code, about.get("HTTPHeaders", {}))
    missing = (
        exceptions.NoCredentialsError,
        exceptions.PartialCredentialsError,
        exceptions.CredentialRetrievalError,
        exceptions.NoAuthTokenError,
        exceptions.TokenRetrievalError,
        exceptions.SSOError,
    )
    if isinstance(error, missing):
        return AttemptError(f"no usable credentials were found ({type(error).__name__})", 403)
    if isinstance(error, exceptions.ParamValidationError):
        return AttemptError(str(error), 400)
    return AttemptError(f"the connection failed or the reply was cut ({describe_exception(error)})")


class _BedrockEmbeddings(BedrockModel):
    """Cohere's models take a batch; Titan's take one text."""

    def body(self, request: Request) -> Body:
        texts = [message.text for message in request.messages]
        if _is_cohere(self.spec):
            return {"texts": texts, "input_type": "search_query", **self.spec.extra}
        return {"inputText": texts[0], **self.spec.extra}

    async def send(self, body: Body) -> Body:
        try:
            return await in_thread(self._invoke, body)
        except Exception as error:
            raise attempt_error(error) from None

    def _invoke(self, body: Body) -> Body:
        response = self.client.invoke_model(
            modelId=self.spec.model_id, body=json.dumps(body), contentType="application/json"
        )
        headers = response.get("ResponseMetadata", {}).get("HTTPHeaders", {})
        return {"inputTextTokenCount": headers.get(_TOKENS_HEADER), **json.load(response["body"])}

    def read(self, data: Body) -> Reply:
        vectors = data["embeddings"] if _is_cohere(self.spec) else [data["embedding"]]
        vectors = vectors["float"] if isinstance(vectors, dict) else vectors
        return vectors_reply(vectors, None, int(data["inputTextTokenCount"] or 0))


def _is_cohere(spec: ModelSpec) -> bool:
    return "cohere." in spec.model_id


PROVIDER = Provider(
    BedrockModel,
    HOSTED_SETTINGS | {"region", "profile"},
    lambda spec: HostedEmbedder(_BedrockEmbeddings(spec), batch=96 if _is_cohere(spec) else 1),
)
