"""What calling a runtime and calling a Harness have in common."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from goldgate.core.errors import FatalTargetError, Fault, InputError, TargetError
from goldgate.core.run import Run
from goldgate.core.secrets import Secrets
from goldgate.core.threads import in_thread
from goldgate.models.bedrock import attempt_error, aws_secrets, new_client
from goldgate.models.spec import ModelSpec
from goldgate.targets.agentcore.spec import AgentCoreSpec
from goldgate.targets.protocol import Request
from goldgate.targets.retries import NotServedError, with_back_off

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
