"""The settings and the client that a runtime and a Harness have in common."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import Field, field_validator

from goldgate._util.concurrency import in_thread
from goldgate._util.secrets import Secrets
from goldgate.core.errors import FatalTargetError, Fault, InputError, TargetError
from goldgate.core.run import Run
from goldgate.models.bedrock import attempt_error, aws_secrets, new_client
from goldgate.models.settings import ModelSpec, Price
from goldgate.targets.protocol import Request
from goldgate.targets.retries import NotServedError, with_back_off
from goldgate.targets.settings import AwsSpec, ReplyPaths
from goldgate.targets.templates import holds_case, placeholders


class AgentCoreSpec(AwsSpec):
    qualifier: str | None = Field(default=None, min_length=1, description="The endpoint's name.")


class RuntimeSpec(AgentCoreSpec):
    """An agent deployed to Amazon Bedrock AgentCore Runtime."""

    agentcore_runtime: str = Field(description="Its ARN.")
    body: dict[str, Any] | None = Field(default=None, repr=False, description="A JSON template.")
    reply: ReplyPaths = Field(default_factory=dict)
    done: str | None = Field(default=None, description="The event that must end a stream.")
    stop_sessions: bool = Field(default=True, description="Stop each session as its run ends.")

    @field_validator("body")
    @classmethod
    def _check_query_is_sent(cls, body: dict[str, Any] | None) -> dict[str, Any] | None:
        if body is not None and not holds_case(placeholders(body)):
            raise ValueError(
                'the body would not hold the case; put "{query}" in it, in quotes and single braces'
            )
        return body


class ManagedHarnessSpec(AgentCoreSpec):
    """A managed Harness of Amazon Bedrock AgentCore."""

    agentcore_harness: str = Field(description="Its ARN.")
    overrides: dict[str, Any] = Field(
        default_factory=dict, repr=False, description="Further fields of InvokeHarness."
    )
    price: Price | None = None


_SHORTEST_SESSION_ID = 33
_LONGEST_STREAM = 3600
"""Seconds. The suite's timeout bounds a run, and botocore's must not cut it short."""
_NOT_SERVED = ("ThrottlingException", "RetryableConflictException", "ServiceQuotaExceededException")


class Service:
    """One runtime or Harness, and a client for it."""

    def __init__(self, spec: AgentCoreSpec, arn: str, kind: str, action: str) -> None:
        named = re.fullmatch(rf"arn:[\w-]+:bedrock-agentcore:([a-z0-9-]+):\d{{12}}:{kind}/\S+", arn)
        if not named:
            example = f"arn:aws:bedrock-agentcore:us-east-1:123456789012:{kind}/shop-AbCdE12345"
            raise InputError(Fault(f"'{arn}' is not a {kind}'s ARN", f"Write one like {example}."))
        access = ModelSpec(
            model=f"bedrock:{arn}",
            region=spec.region or named[1],
            profile=spec.profile,
            base_url=spec.base_url,
            timeout=_LONGEST_STREAM,
        )
        # One attempt: botocore would also resend after a cut reply, and repeat the agent's acts.
        self.client = new_client(access, "bedrock-agentcore", attempts=1)
        self._who = f"the AgentCore {kind}"
        self._credentials = f"the AWS credentials, and their right to bedrock-agentcore:{action}"
        self._qualifier = {"qualifier": spec.qualifier} if spec.qualifier else {}
        self._secrets = Secrets(aws_secrets())

    def session(self, request: Request) -> dict[str, Any]:
        """The turns of a run share a session, and no two runs do."""
        name = f"goldgate-{request.run_id}".ljust(_SHORTEST_SESSION_ID, "-")
        return {"runtimeSessionId": name, **self._qualifier}

    async def call(self, exchange: Callable[[], Run]) -> Run:
        """`exchange` blocks, sending one request and reading all of its reply."""
        run = await with_back_off(partial(in_thread, self._explained, exchange))
        run.error = run.error and self._secrets.mask(run.error)
        return run

    def _explained(self, exchange: Callable[[], Run]) -> Run:
        try:
            return exchange()
        except TargetError as error:
            raise TargetError(self._secrets.mask(str(error))) from None
        except Exception as error:  # botocore lets urllib3's and its parser's errors through
            failure = attempt_error(error)
        said = f"{self._who} failed: {self._secrets.mask(str(failure)).rstrip('.')}."
        # With no status, the error came in a stream: the agent had begun its work.
        if failure.status is not None and (failure.code in _NOT_SERVED or failure.status == 429):
            raise NotServedError(said, wait=failure.wait)
        if failure.status == 404:
            raise FatalTargetError(f"{said} Check its ARN and its qualifier.")
        if failure.status in (401, 403):
            raise FatalTargetError(f"{said} Check {self._credentials}.")
        raise TargetError(said)
