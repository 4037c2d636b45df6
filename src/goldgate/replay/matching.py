"""When two requests count as the same. Only the key is normalised, never what is sent."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from operator import itemgetter
from typing import Any

from goldgate._util.patterns import replace_pattern
from goldgate._util.secrets import map_text
from goldgate.core.errors import Fault, InputError
from goldgate.core.fingerprint import fingerprint
from goldgate.replay.requests import ModelRequest

MASKED = "<masked>"
PROPERTY_ORDER = "property order"

# Labels for the provider's logs and caches, which no model sees and which often name a user.
_LABELS = ("user", "metadata", "requestMetadata", "labels", "prompt_cache_key", "safety_identifier")
_MCP_CREDENTIALS = ("authorization", "authorization_token", "headers")
_SIGNED_QUERY = re.compile(
    r"\?(?:[^\s\"'<>?\\]|\\u0026)*?(?:(?<![A-Za-z])(?:Signature|signature|sig))="
    r"(?:[^\s\"'<>)\\]|\\u0026)*"
)
_BLOCK_KEYS = ("content", "parts", "tool_calls")
_CALL_KEYS = ("toolUse", "functionCall", "function_call")
_RESULT_KEYS = ("toolResult", "functionResponse", "function_response")
_WRAPPERS = frozenset(_CALL_KEYS + _RESULT_KEYS)
_ID_KEYS = ("call_id", "tool_call_id", "tool_use_id", "toolUseId", "id")


def may_hold_signature(text: str) -> bool:
    """Of plain text or of JSON, in which some libraries escape `=`."""
    return "ignature=" in text or "sig=" in text or "\\u003d" in text


def strip_signatures(text: str) -> str:
    """Signed URLs without their query strings, which are secret and differ each time."""
    return _SIGNED_QUERY.sub("", text) if may_hold_signature(text) else text


def sanitized(request: ModelRequest, *, may_be_signed: bool) -> ModelRequest:
    """Without what is neither matched nor stored: labels, signatures and credentials."""
    body = {key: value for key, value in request.body.items() if key not in _LABELS}
    for key in ("tools", "mcp_servers"):
        if isinstance(body.get(key), list):
            body[key] = [_without(each, _MCP_CREDENTIALS) for each in body[key]]
    return replace(request, body=map_text(body, strip_signatures) if may_be_signed else body)


class Matcher:
    """`masks` are regular expressions for text that may differ, such as today's date."""

    def __init__(self, masks: Iterable[str] = ()) -> None:
        self._masks = [_checked(mask) for mask in masks]
        self._settings_digest = lru_cache(64)(self._digest_of_json)

    def key(self, request: ModelRequest) -> str:
        """Of a sanitized request."""
        # Most requests of a suite have the same tools and settings.
        settings = self._settings_digest(json.dumps(_without(request.body, (request.message_key,))))
        return fingerprint([request.endpoint, request.model, settings, self._messages(request)], 32)

    def normalised(self, request: ModelRequest) -> dict[str, Any]:
        """The body as the key sees it."""
        key = request.message_key
        body: dict[str, Any] = self.settings(_without(request.body, (key,)))
        return body | {key: self._messages(request)} if key else body

    def _digest_of_json(self, text: str) -> str:
        return fingerprint(self.settings(json.loads(text)), 32)

    def _messages(self, request: ModelRequest) -> list[Any]:
        messages = self.masked_data(request.messages) if self._masks else request.messages
        return _ToolIds().replaced(messages)

    def settings(self, value: Any) -> Any:
        """Masked, and with the order of a schema's properties, which a model writes in."""
        if isinstance(value, dict):
            found = {key: self.settings(item) for key, item in value.items()}
            if isinstance(value.get("properties"), dict):
                found[PROPERTY_ORDER] = ", ".join(value["properties"])
            return found
        if isinstance(value, list):
            return [self.settings(item) for item in value]
        return self.masked(value) if isinstance(value, str) else value

    def masked(self, text: str) -> str:
        for mask in self._masks:
            text = replace_pattern(mask, MASKED, text)
        return text

    def masked_data(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {
                # A mask must not make two calls' ids equal, since results are paired by them.
                key: item if key in _ID_KEYS and _tool_part(value) else self._masked_part(key, item)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self.masked_data(item) for item in value]
        if isinstance(value, str):
            return self.masked(value)
        # A tool's result may hold a time as a number.
        return value if (text := self.masked(str(value))) == str(value) else text

    def _masked_part(self, key: str, item: Any) -> Any:
        masked = self.masked_data(item)
        if key in _WRAPPERS and isinstance(item, dict):
            masked |= {name: item[name] for name in _ID_KEYS if name in item}
        return masked


class _ToolIds:
    """Names each call by what it asks, so that a result stays tied to it under any id or order."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._seen: Counter[str] = Counter()

    def replaced(self, items: list[Any]) -> list[Any]:
        """Messages, or the blocks of one, with neighbouring calls and results each sorted."""
        ordered = []
        group: list[tuple[str, Any]] = []
        kind = None
        for item in items:
            part = _tool_part(item) if type(item) is dict else None
            if group and part != kind:
                ordered += _by_name(group)
                group = []
            if kind := part:
                group.append(self._named(item, part))
            else:
                ordered.append(self._message(item) if type(item) is dict else item)
        return ordered + _by_name(group)

    def _message(self, item: dict[str, Any]) -> dict[str, Any]:
        message = item.copy()
        if "role" in message:
            message.pop("id", None)
        for key in _BLOCK_KEYS:
            if type(item.get(key)) is list:
                message[key] = self.replaced(item[key])
        return message

    def _named(self, item: dict[str, Any], part: str) -> tuple[str, Any]:
        wrapper = min(_WRAPPERS.intersection(item), default=None)
        inner = item[wrapper] if wrapper else item
        if not isinstance(inner, dict):
            return "", item
        inner, call_id = inner.copy(), None
        for key in _ID_KEYS:
            if key in inner:
                found = inner.pop(key)
                call_id = call_id or (str(found) if found else None)
        if call_id is None:
            # Without ids, results answer the calls of one tool in order, so that order counts.
            name = str(inner.get("name"))
        elif part == "call":
            digest = fingerprint(inner)
            self._seen[digest] += 1
            name = self._names[call_id] = f"{digest}-{self._seen[digest]}"
        else:
            name = self._names.get(call_id, call_id)
        inner["id"] = name
        return name, (item | {wrapper: inner} if wrapper else inner)


def _by_name(group: list[tuple[str, Any]]) -> list[Any]:
    return [item for _, item in sorted(group, key=itemgetter(0))]


def _tool_part(item: dict[str, Any]) -> str | None:
    """Whether a message or a block is a tool's "call" or its "result"."""
    if "role" in item:
        return "result" if "tool_call_id" in item else None
    kind = str(item.get("type"))
    if kind.endswith(("tool_result", "_call_output")) or not item.keys().isdisjoint(_RESULT_KEYS):
        return "result"
    is_call = kind.endswith(("tool_use", "_call")) or "function" in item or "custom" in item
    return "call" if is_call or not item.keys().isdisjoint(_CALL_KEYS) else None


def _without(value: Any, keys: tuple[str | None, ...]) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: item for key, item in value.items() if key not in keys}


def _checked(mask: str) -> str:
    try:
        pattern = re.compile(mask)
    except (re.error, OverflowError, RecursionError) as error:
        problem = f"the mask {mask!r} is not a regular expression: {error}"
        raise InputError(Fault(problem, r"For a date, write \d{4}-\d\d-\d\d.")) from None
    if pattern.fullmatch(""):
        problem = f"the mask {mask!r} matches empty text, and so matches everywhere"
        raise InputError(Fault(problem, "Make it match only the text that varies."))
    return mask
