"""One run's model calls as plain data.

    {"version": 1,
     "definitions": {DIGEST: a system prompt, or a list of tools},
     "messages": [shared by the requests; a system message is {"definition": DIGEST}],
     "follows": {position: that of the message before it, where it is not the one above},
     "calls": [{"api", "endpoint", "model", "parameters", "definitions": {key: DIGEST},
                "messages": {key: [[first, last], ...]}, "format", "response", "cost"}]}

A range is the chain of messages that leads from `first` to `last`, so a conversation is stored
once, however many requests repeat it. The runner adds `"first": true` for a case's first repeat.

Whoever writes this out must keep the order of keys: it is part of a schema, and of a tool call.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from goldgate.core.errors import Fault, InputError
from goldgate.core.fingerprint import fingerprint
from goldgate.files.validation import refuse_version, validation_faults
from goldgate.replay.matching import Matcher
from goldgate.replay.requests import SYSTEM_KEYS, TOOL_KEYS, Api, ModelRequest
from goldgate.replay.responses import Format, ModelResponse, assemble, encode_response
from goldgate.replay.views import is_system_message, view_reply

VERSION = 1
MAX_MESSAGES = 100_000
"""In one request of a stored recording."""

Redact = Callable[[str], str]

# The protocol's own values, in which a pattern for phone or card numbers would find false matches.
_PROTOCOL_KEYS = frozenset({
    "id", "call_id", "item_id", "tool_call_id", "tool_use_id", "toolUseId", "responseId",
    "previous_response_id", "type", "object", "event", "role", "model", "modelVersion",
    "system_fingerprint", "signature", "thoughtSignature", "encrypted_content", "embedding",
    "obfuscation", "createTime", "anthropic_version",
})  # fmt: skip
# A tool's arguments and results, where keys and numbers are the user's data too.
_DATA_KEYS = ("input", "args", "json")
_RESULT_KEYS = ("functionResponse", "function_response")
_FEW_RANGES = 8
"""A new prompt, or a trimmed or edited history, breaks a request into a few ranges."""
_HINT = "Record the baseline again."


@dataclass(frozen=True, slots=True)
class Exchange:
    """One request and its whole reply."""

    request: ModelRequest
    response: ModelResponse
    cost: float | None = None
    """In US dollars, when the call was made."""


@dataclass(frozen=True, slots=True)
class Recording:
    exchanges: tuple[Exchange, ...]
    """Ordered by content, not by time, which parallel calls would leave to chance."""
    redacted: bool = False
    """Redaction altered it, so it no longer says what was sent, and is never replayed."""

    def redact(self, redact: Redact) -> "Recording":
        """Itself, if `redact` changes nothing. Raises whatever `redact` raises."""
        # A stream may cut a secret in two, so it is searched, and then kept, as one whole reply.
        wholes = [
            replace(each, response=ModelResponse("json", assemble(each.request.api, each.response)))
            for each in self.exchanges
        ]
        redactor = _Redactor(redact)
        cleaned = tuple(map(redactor.exchange, wholes))
        for each in self.exchanges:
            if isinstance(each.response.body, list):
                redactor.value(each.response.body)
        return Recording(cleaned, redacted=True) if redactor.has_changed else self

    def behaviour(self) -> str:
        """Equal for recordings that differ only in the ids and times that each reply is given."""
        matcher, calls = Matcher(), []
        for each in self.exchanges:
            reply = view_reply(each.request, each.response)
            said = [reply.text, [(call.name, call.args, call.raw_args) for call in reply.calls]]
            vectors = each.response.body if each.request.api == "embeddings" else None
            calls.append([matcher.key(each.request), said, vectors, each.cost])
        return fingerprint([self.redacted, calls], 32)

    def to_data(self, definitions: dict[str, Any] | None = None) -> dict[str, Any]:
        """Given `definitions`, prompts and tools are added there, for many recordings to share."""
        writer = _Writer({} if definitions is None else definitions)
        calls = [writer.call(exchange) for exchange in self.exchanges]
        data: dict[str, Any] = {"version": VERSION}
        if self.redacted:
            data["redacted"] = True
        if definitions is None:
            data["definitions"] = writer.definitions
        return data | {"messages": writer.messages, "follows": writer.follows, "calls": calls}

    @classmethod
    def from_data(
        cls, data: Any, definitions: Mapping[str, Any] | None = None, *, file: Path | str = ""
    ) -> Self:
        """Raises InputError, naming `file`."""
        version = data.get("version") if isinstance(data, dict) else None
        if type(version) is int and version != VERSION:
            refuse_version("recording", version, VERSION, file)
        try:
            stored = _StoredRecording.model_validate(data)
        except ValidationError as error:
            faults = validation_faults(error, file, place=lambda keys: ".".join(map(str, keys)))
            raise InputError(*faults) from None
        known = stored.definitions if definitions is None else definitions
        exchanges = []
        for number, call in enumerate(stored.calls, 1):
            try:
                exchanges.append(_read_call(call, stored, known))
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                problem = f"the recording is damaged ({error})"
                raise InputError(Fault(problem, _HINT, file, f"call {number}")) from None
        return cls(tuple(exchanges), stored.redacted)


class _StoredCall(BaseModel):
    model_config = ConfigDict(defer_build=True)

    api: Api
    endpoint: str
    model: str | None
    parameters: dict[str, Any]
    definitions: dict[str, str]
    messages: dict[str, list[tuple[int, int]]]
    format: Format
    response: Any
    cost: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None


class _StoredRecording(BaseModel):
    model_config = ConfigDict(defer_build=True)

    version: Annotated[int, Field(strict=True)]
    redacted: bool = False
    definitions: dict[str, Any] = Field(default_factory=dict)
    messages: list[Any]
    follows: dict[int, int]
    calls: list[_StoredCall]


class _Writer:
    def __init__(self, definitions: dict[str, Any]) -> None:
        self.definitions = definitions
        self.messages: list[Any] = []
        self.follows: dict[str, int | None] = {}
        self._positions: dict[tuple[int | None, str], int] = {}
        """By the position before a message and its text; with None, its first position."""

    def call(self, exchange: Exchange) -> dict[str, Any]:
        request, parameters = exchange.request, dict(exchange.request.body)
        key = request.message_key
        messages = {key: self._ranges(parameters.pop(key))} if key else {}
        shared = [key for key in SYSTEM_KEYS + TOOL_KEYS if key in parameters]
        definitions = {key: self._define(parameters.pop(key)) for key in shared}
        return {
            "api": request.api,
            "endpoint": request.endpoint,
            "model": request.model,
            "parameters": parameters,
            "definitions": definitions,
            "messages": messages,
            "format": exchange.response.format,
            "response": exchange.response.body,
            "cost": exchange.cost,
        }

    def _define(self, value: Any) -> str:
        digest = fingerprint(json.dumps(value), 16)
        self.definitions.setdefault(digest, value)
        return digest

    def _ranges(self, messages: list[Any]) -> list[list[int]]:
        ranges: list[list[int]] = []
        previous = None
        for message in messages:
            text = json.dumps(message)
            at, is_next = self._positions.get((previous, text)), previous is not None
            # A message that keeps recurring is stored again, or ranges would grow with the length.
            if at is None and len(ranges) < _FEW_RANGES and (None, text) in self._positions:
                at, is_next = self._positions[None, text], False
            if at is None:
                at = self._add(message, text, previous)
            if is_next:
                ranges[-1][1] = at
            else:
                ranges.append([at, at])
            previous = at
        return ranges

    def _add(self, message: Any, text: str, previous: int | None) -> int:
        at = len(self.messages)
        is_prompt = is_system_message(message)
        self.messages.append({"definition": self._define(message)} if is_prompt else message)
        if previous not in (None, at - 1):
            self.follows[str(at)] = previous
        self._positions[previous, text] = at
        self._positions.setdefault((None, text), at)
        return at


def _positions(ranges: list[tuple[int, int]], stored: _StoredRecording) -> list[int]:
    positions: list[int] = []
    for first, last in reversed(ranges):
        at = last
        while len(positions) < MAX_MESSAGES:
            if not 0 <= first <= at < len(stored.messages):
                raise ValueError("a message is missing")
            positions.append(at)
            if at == first:
                break
            at = stored.follows.get(at, at - 1)
        else:
            raise ValueError(f"a request has more than {MAX_MESSAGES:,} messages")
    return positions[::-1]


def _read_call(
    call: _StoredCall, stored: _StoredRecording, definitions: Mapping[str, Any]
) -> Exchange:
    def defined(digest: str) -> Any:
        if digest not in definitions:
            raise ValueError(f"the prompt or tool list {digest} is missing")
        return definitions[digest]

    body = call.parameters | {key: defined(digest) for key, digest in call.definitions.items()}
    for key, ranges in call.messages.items():
        body[key] = [
            defined(each["definition"]) if type(each) is dict and "definition" in each else each
            for each in map(stored.messages.__getitem__, _positions(ranges, stored))
        ]
    response = ModelResponse(call.format, call.response)
    assemble(call.api, response)
    if call.format == "eventstream":
        encode_response(response)  # Each of its events needs a name.
    return Exchange(ModelRequest(call.api, call.endpoint, call.model, body), response, call.cost)


class _Redactor:
    def __init__(self, redact: Redact) -> None:
        self.has_changed = False
        self._redact = redact
        self._done: dict[str, str] = {}

    def exchange(self, exchange: Exchange) -> Exchange:
        request = replace(exchange.request, body=self.value(exchange.request.body))
        response = replace(exchange.response, body=self.value(exchange.response.body))
        return Exchange(request, response, exchange.cost)

    def value(self, value: Any, parent: str = "") -> Any:
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if not isinstance(value, dict):
            return self._text(value) if isinstance(value, str) else value
        cleaned = {}
        for key, item in value.items():
            is_data = key in _DATA_KEYS and (isinstance(item, dict) or key == "json")
            if is_data or (key == "response" and parent in _RESULT_KEYS):
                cleaned[key] = self._data(item)
            elif key != "logprobs":  # They spell the text out again, token by token.
                is_protocol = key in _PROTOCOL_KEYS and isinstance(item, str)
                cleaned[key] = item if is_protocol else self.value(item, key)
        return cleaned

    def _data(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._text(key): self._data(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._data(item) for item in value]
        if value is None or isinstance(value, bool):
            return value
        return value if (text := self._text(str(value))) == str(value) else text

    def _text(self, text: str) -> str:
        if text not in self._done:
            self._done[text] = self._redact(text)
            self.has_changed |= self._done[text] != text
        return self._done[text]
