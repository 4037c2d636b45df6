"""What every provider's adapter shares: retries, time limits, fallbacks, cost and discretion."""

import asyncio
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import unquote, urlsplit

from goldgate._util.backoff import backoff, jittered
from goldgate._util.imports import import_extra
from goldgate._util.secrets import Secrets, map_text
from goldgate.core.errors import describe_exception
from goldgate.core.fingerprint import fingerprint
from goldgate.core.run import ModelCall
from goldgate.models import structured
from goldgate.models.errors import AttemptError
from goldgate.models.pricing import call_cost
from goldgate.models.protocol import FatalModelError, ModelError, Reply, Request, StopReason
from goldgate.models.settings import ModelSpec
from goldgate.models.tool_calls import restore_tool_names

Body = dict[str, Any]

FIRST_WAIT = 1.0
LONGEST_WAIT = 60.0
QUICK_RETRIES = 2
MOST_PAUSES = 5
PAUSED = "pause_turn"

_LONGEST_ERROR = 600
_SCHEMA_FIELDS = r"response_format|json_schema|output_?(config|format)|text\.?format|structured"
_FILTERED = "The provider's content filter refused the prompt."
_REASONS_BY_DEFAULT = re.compile(
    r"(^|[/.])(o\d\b|gpt-([5-9]|oss)(?!.*chat)|claude-[a-z]+-[5-9]|gemini-(2\.5|[3-9]))"
)
_REASONING_FIELD = re.compile(r'"(reasoning(_effort|_?config)?|thinking)":', re.IGNORECASE)
_STOPS: dict[str, StopReason] = {
    **dict.fromkeys(["", "stop", "end_turn", "stop_sequence", "eos", "eos_token", PAUSED], "end"),
    **dict.fromkeys(["tool_calls", "tool_use", "function_call"], "tool_calls"),
    **dict.fromkeys(["length", "max_tokens"], "max_tokens"),
    **dict.fromkeys(["model_context_window_exceeded", "model_length"], "context_window"),
    **dict.fromkeys(
        ["refusal", "content_filter", "content_filtered", "guardrail_intervened"], "refusal"
    ),
    **dict.fromkeys(
        ["malformed_model_output", "malformed_tool_use", "schema_enforcement_failed"], "malformed"
    ),
}


class HostedModel(ABC):
    """A model on a server. The SDKs' own retries are switched off, so this is the one layer.

    Theirs would retry a spend cap, and one of them waits as long as the server asks.
    """

    extra: str
    """The install extra."""
    credentials: str
    """What to check when they are refused."""

    def __init__(self, spec: ModelSpec, url: str, secrets: Mapping[str, str]) -> None:
        import_extra("genai_prices", self.extra, spec.model)
        self.spec = spec
        self.name = spec.model
        parts = urlsplit(url)
        self._host = parts.netloc.rpartition("@")[2]
        self.url = f"{parts.scheme}://{self._host}{parts.path.rstrip('/')}"
        self._secrets = Secrets({**secrets, "password": unquote(parts.password or "")})
        self._takes_temperature = True
        self._refused_schemas: set[str] = set()
        # The price table loads on first use, which would add to the first run's latency.
        call_cost(ModelCall(spec.model_id, 1, 1), self.url, spec.price)

    def __repr__(self) -> str:
        return f"<{self.name} at {self._host}>"

    @property
    def identity(self) -> Any:
        settings = {"temperature", "max_output_tokens", "extra"}
        return [self.url, self.spec.model_dump(include=settings, exclude_defaults=True)]

    @property
    @abstractmethod
    def is_official(self) -> bool:
        """False for a compatible server, which may ignore what it does not know."""

    @property
    def priced_at(self) -> str:
        return self.url

    @property
    def reasons(self) -> bool:
        """Whether it spends output tokens on reasoning, as far as its name and `extra` show."""
        extra = json.dumps(self.spec.extra, default=str)
        if _REASONING_FIELD.search(extra):
            return not re.search(r'"(\w*effort|type)": "(none|disabled)"', extra)
        return bool(_REASONS_BY_DEFAULT.search(self.spec.model_id))

    @abstractmethod
    def body(self, request: Request) -> Body: ...

    @abstractmethod
    async def send(self, body: Body) -> Body:
        """Make one attempt, or raise AttemptError."""

    @abstractmethod
    def read(self, data: Body) -> Reply:
        """The reply as given, with the provider's own stop reason in its `call`."""

    async def complete(self, request: Request) -> Reply:
        reasoning = request.max_reasoning_tokens if self.reasons else 0
        allowance = self.spec.max_output_tokens or request.max_output_tokens + reasoning
        reply = await self._with_retries(replace(request, max_output_tokens=allowance))
        pauses = 0
        while reply.call.stop_reason == PAUSED:
            pauses += 1
            left = allowance - (reply.call.output_tokens or 0)
            if pauses > MOST_PAUSES:
                raise ModelError(f"{self.name} paused {pauses} times without finishing its reply")
            if left <= 0:
                reply.call.stop_reason = "max_tokens"
                break
            messages = [*request.messages, reply.message]
            rest = replace(request, messages=messages, max_output_tokens=left)
            reply = _joined(reply, await self._with_retries(rest))
        return _normalised(reply, request)

    async def _with_retries(self, request: Request) -> Reply:
        tries = 0
        while True:
            sent = self._fitted(request)
            # Half of a surrogate pair cannot be sent as UTF-8.
            body = map_text(self.body(sent), lambda text: text.encode(errors="replace").decode())
            try:
                return await self._attempt(body)
            except AttemptError as error:
                failure = error
            if failure.is_filtered:
                call = ModelCall(self.spec.model_id, stop_reason="content_filter")
                return Reply(refusal=_FILTERED, call=call)
            if not self.adapt(failure, sent, body):
                tries += 1
                await asyncio.sleep(self._wait_after(failure, tries))

    def _fitted(self, request: Request) -> Request:
        """The request without what this model has been found to reject."""
        temperature, system, schema = self.spec.temperature, request.system, request.output_schema
        if temperature is None and self._takes_temperature:
            temperature = request.temperature
        if schema is not None:
            refused = fingerprint(schema) in self._refused_schemas
            if refused or not self.is_official:
                system = f"{system}\n\n{structured.json_instruction(schema)}".strip()
            schema = None if refused else schema
        return replace(request, temperature=temperature, system=system, output_schema=schema)

    def adapt(self, failure: AttemptError, sent: Request, body: Body) -> bool:
        """Learn from a rejected field. True when the next attempt will go without it."""
        if sent.temperature is not None and failure.objects_to("temperature"):
            if self.spec.temperature is not None:
                raise FatalModelError(self._worded(failure, "Remove the model's temperature."))
            self._takes_temperature = False
            return True
        if sent.output_schema is not None and failure.objects_to(_SCHEMA_FIELDS):
            self._refused_schemas.add(fingerprint(sent.output_schema))
            return True
        return False

    async def _attempt(self, body: Body) -> Reply:
        try:
            # The SDKs' own limits are for each read, which a trickle of bytes never reaches.
            async with asyncio.timeout(self.spec.timeout):
                data = await self.send(body)
        except TimeoutError:
            raise AttemptError(f"no reply within {self.spec.timeout:g} s") from None
        try:
            reply = self.read(data)
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
            problem = f"the reply is not in the provider's format ({describe_exception(error)})"
            raise AttemptError(problem) from None
        call = reply.call
        if (call.stop_reason or "") not in _STOPS:
            raise AttemptError(f"the reply broke off, with the stop reason '{call.stop_reason}'")
        if not (call.stop_reason or reply.text or reply.tool_calls or reply.refusal):
            raise AttemptError("the reply is empty and has no stop reason")
        call.model = call.model or self.spec.model_id
        # No request is empty: a server that counts nothing sends zeros.
        if not call.input_tokens:
            call.input_tokens, call.output_tokens = None, call.output_tokens or None
        call.cost = call_cost(call, self.priced_at, self.spec.price)
        return reply

    def _wait_after(self, failure: AttemptError, tries: int) -> float:
        """Seconds until the next try, or the error that ends the call."""
        if hint := failure.lasting_cause(self.credentials):
            raise FatalModelError(self._worded(failure, hint))
        if not failure.is_transient or tries > self.spec.retries:
            raise ModelError(self._worded(failure, f"Tried {tries} times." if tries > 1 else ""))
        if failure.wait > LONGEST_WAIT:
            raise ModelError(self._worded(failure, f"It asks for a wait of {failure.wait:.0f} s."))
        least = failure.wait
        if failure.status == 429 and not least and tries > QUICK_RETRIES:
            least = 60 * FIRST_WAIT  # Bedrock names no wait, and its quotas refill each minute.
        return jittered(backoff(tries, FIRST_WAIT, LONGEST_WAIT / 2), at_least=least)

    def _worded(self, failure: AttemptError, hint: str) -> str:
        problem = " ".join(self._secrets.mask(str(failure)).split())
        if len(problem) > _LONGEST_ERROR:
            problem = f"{problem[:_LONGEST_ERROR]} (cut)"
        return f"{self.name} at {self._host} failed: {problem.rstrip('.')}. {hint}".strip()


def _normalised(reply: Reply, request: Request) -> Reply:
    reason = reply.call.stop_reason or ""
    stop = "refusal" if reply.refusal else _STOPS[reason]
    if stop == "end" and reply.tool_calls:
        stop = "tool_calls"
    elif stop == "tool_calls" and not reply.tool_calls:
        stop = "end" if reply.text.strip() else "malformed"
    reply.call.stop_reason = stop
    cut = stop not in ("end", "tool_calls")
    return replace(
        reply,
        text=reply.text if request.output_schema is None else structured.unwrap_json(reply.text),
        tool_calls=tuple(restore_tool_names(reply.tool_calls, request, cut=cut)),
        stop_reason=stop,
        refusal=(reply.refusal or reply.text or reason) if stop == "refusal" else None,
    )


def _joined(first: Reply, rest: Reply) -> Reply:
    """A paused reply and its continuation, as one."""

    def total(name: str) -> Any:
        parts = getattr(first.call, name), getattr(rest.call, name)
        if name.startswith("cache") and any(parts):
            return sum(part or 0 for part in parts)
        return None if None in parts else sum(parts)

    counts = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cost")
    return replace(
        rest,
        text=first.text + rest.text,
        tool_calls=(*first.tool_calls, *rest.tool_calls),
        provider_blocks=(*first.provider_blocks, *rest.provider_blocks),
        call=replace(rest.call, **{name: total(name) for name in counts}),
    )


def model_call_from_split_usage(
    usage: Body, keys: tuple[str, str, str, str], model: Any, stop_reason: Any
) -> ModelCall:
    """From usage whose input leaves out cached tokens. `keys`: input, output, read, written."""
    fresh, output, read, written = (usage.get(key) for key in keys)
    whole = None if fresh is None else fresh + (read or 0) + (written or 0)
    return ModelCall(model, whole, output, read, written, stop_reason=stop_reason)
