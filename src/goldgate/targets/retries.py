"""Sending a request again, when the service is known to have done no work for it."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from goldgate._util.backoff import backoff, jittered
from goldgate.core.errors import FatalTargetError, TargetError
from goldgate.core.run import Run
from goldgate.targets.crashes import describe_crash
from goldgate.targets.protocol import Request, Target
from goldgate.targets.timeouts import time_left

_FIRST_WAIT = 0.25
_LONGEST_WAIT = 20.0
_RATE_LIMITED = (429, "ThrottlingException", "TooManyRequestsException")


class NotServedError(TargetError):
    """The service did no work for the request, so sending it again is safe."""

    def __init__(self, problem: str, *, wait: float = 0.0, most_tries: int | None = None) -> None:
        super().__init__(problem)
        self.wait = wait
        self.most_tries = most_tries


async def with_back_off(exchange: Callable[[], Awaitable[Run]]) -> Run:
    """The run's latency is that of the try which was served."""
    tried = 0
    while True:
        tried += 1
        started = time.perf_counter()
        try:
            run = await exchange()
        except NotServedError as refusal:
            wait = jittered(backoff(tried, _FIRST_WAIT, _LONGEST_WAIT), at_least=refusal.wait)
            if tried == refusal.most_tries:
                raise
            if wait >= time_left():
                raise TargetError(
                    f"{refusal} Waiting {wait:.1f} s after try {tried} would time out."
                ) from None
            await asyncio.sleep(wait)
        else:
            run.latency = time.perf_counter() - started
            return run


async def call_noting_rate_limits(target: Target, retries: int, request: Request) -> Run:
    """For a Python target, whose SDK raises a 429. Unlike a service, it may have done some work."""

    try:
        return await target(request)
    except Exception as error:
        if isinstance(error, FatalTargetError) or (wait := _rate_limit_wait(error)) is None:
            raise
        problem = f"{describe_crash(error, 'the target')}. It was rate limited"
        if retries:
            problem += f", with `rate_limit_retries: {retries}`; lower `concurrency`."
            raise NotServedError(problem, wait=wait, most_tries=retries + 1) from error
        raise TargetError(
            f"{problem}: if calling it again repeats no write, set `rate_limit_retries: 5`."
        ) from error


def _rate_limit_wait(error: BaseException) -> float | None:
    """The seconds asked for, or 0. None if no wait can help, as with another error or no credit."""
    for each in _causes(error):
        response = getattr(each, "response", None)
        statuses = [getattr(each, name, None) for name in ("status_code", "status", "code")]
        statuses.append(getattr(response, "status_code", None))
        headers = getattr(response, "headers", None) or getattr(each, "headers", None)
        if isinstance(response, dict):  # botocore, some of whose services throttle with a 400
            statuses.append(response.get("ResponseMetadata", {}).get("HTTPStatusCode"))
            statuses.append(response.get("Error", {}).get("Code"))
        if any(status in _RATE_LIMITED for status in statuses if isinstance(status, int | str)):
            from goldgate.models.errors import AttemptError

            pairs = headers.items() if headers and hasattr(headers, "items") else ()
            refusal = AttemptError(str(each), 429, "", {str(k).lower(): str(v) for k, v in pairs})
            return None if refusal.lasting_cause("") else refusal.wait
    return None


def _causes(error: BaseException) -> list[BaseException]:
    """Frameworks wrap their SDK's error in their own, and task groups in a group."""
    found = [error]
    for each in found:
        inner = each.exceptions if isinstance(each, BaseExceptionGroup) else ()
        cause = each.__cause__ or (None if each.__suppress_context__ else each.__context__)
        found += [other for other in (*inner, cause) if other is not None and other not in found]
    return found
