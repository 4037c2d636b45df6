"""What a provider's refusal means: try again, give up on the call, or stop everything."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from typing import Any

_SPEND_CAP = re.compile(
    r"insufficient_quota|spend(ing)?[ _](limit|cap)|credit balance|billing_(hard_limit|error)"
    r"|specified (\w+ )*usage limits",
    re.IGNORECASE,
)
_NO_SUCH_MODEL = re.compile(
    r"model_not_found|model identifier is invalid|invalid model|not a valid model"
    r"|on-demand throughput|end of its life",
    re.IGNORECASE,
)
_FILTER_CODE = re.compile(r"\b(content_filter|content_policy_violation|bio_policy)\b")
_FILTER_MESSAGE = re.compile(r"requires moderation|your (input|prompt) was flagged", re.IGNORECASE)


@dataclass(eq=False)
class AttemptError(Exception):
    """One attempt gave no reply. With no status, it was lost or cut on the way."""

    message: str
    status: int | None = None
    code: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def from_body(cls, body: Any, status: int, headers: Mapping[str, str]) -> "AttemptError":
        """Read `{error: {message, code, type}}`, or whatever else a server or a proxy sent."""
        error = body.get("error", body) if isinstance(body, dict) else body
        if not isinstance(error, dict):
            return cls(str(error or ""), status, "", headers)
        kinds = [str(error[key]) for key in ("code", "type", "details") if error.get(key)]
        return cls(str(error.get("message") or json.dumps(error)), status, " ".join(kinds), headers)

    def __str__(self) -> str:
        if self.status is None:
            return self.message
        # Providers quote part of a refused key, which masking the whole key would miss.
        detail = "" if self.status == 401 else self.message
        return f"HTTP {self.status}: {detail}" if detail else f"HTTP {self.status}"

    def objects_to(self, pattern: str) -> bool:
        """Whether the request was rejected for a field that matches."""
        return self.status in (400, 422) and bool(re.search(pattern, self.message, re.IGNORECASE))

    def lasting_cause(self, credentials: str) -> str | None:
        """The hint, when no later call could succeed."""
        said = f"{self.code} {self.message}"
        if self.status is None or self.status >= 500:
            return None
        if self.status == 402 or _SPEND_CAP.search(said):
            return "The account's credit or spend limit is used up; raise it."
        if self.status in (401, 403):
            return f"The credentials were refused; check {credentials}."
        if self.status == 404 or 300 <= self.status < 400 or _NO_SUCH_MODEL.search(said):
            return "Check the model's name, and the base_url or region."
        return None

    @property
    def is_filtered(self) -> bool:
        """Whether a content filter refused the prompt, as Azure's and OpenRouter's do."""
        return bool(_FILTER_CODE.search(self.code) or _FILTER_MESSAGE.search(self.message))

    @property
    def is_transient(self) -> bool:
        if (told := self.headers.get("x-should-retry")) in ("true", "false"):
            return told == "true"
        return self.status is None or self.status in (408, 409, 429) or self.status >= 500

    @property
    def wait(self) -> float:
        """The seconds that the server asked for, or 0."""
        with suppress(KeyError, ValueError):
            if math.isfinite(milliseconds := float(self.headers["retry-after-ms"])):
                return milliseconds / 1000
        return retry_after(self.headers)


def retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that a Retry-After header asks for, as a number or a date, or 0."""
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        if math.isfinite(seconds := float(value)):
            return seconds
    date = parsedate_tz(value)
    return mktime_tz(date) - time.time() if date else 0.0
