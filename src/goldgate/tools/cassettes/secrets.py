"""Keeping secrets out of a cassette, which is meant to be committed."""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from goldgate._util.secrets import Secrets, is_secret_field, is_secret_setting, mask_credentials
from goldgate.core.context import current_context
from goldgate.core.errors import TargetError
from goldgate.tools.mcp.toolset import McpTools
from goldgate.tools.protocol import parse_structured

Redact = Callable[[str], str]

REDACTED = "[redacted]"

_NO_SECRETS = (REDACTED, "true", "false", "none", "null", "bearer", "basic")


def server_secrets(tools: object) -> list[str]:
    """The credentials with which a server is reached, as it might quote them."""
    if not isinstance(tools, McpTools):
        return []
    url, words = urlsplit(tools.url or ""), tools.command or []
    flags = [word.partition("=")[::2] for word in words] + list(pairwise(words))
    named = [
        *tools.env.items(),
        *tools.headers.items(),
        *parse_qsl(url.query),
        *((name, value) for name, value in flags if name.startswith("-")),
    ]
    values = [value for name, value in named if is_secret_setting(name)]
    without_scheme = [value.rpartition(" ")[2] for value in values]
    return [*values, *without_scheme, unquote(url.password or "")]


class Scrubber:
    """Scrubs one conversation. A value seen in a secret field is hidden elsewhere in it too."""

    def __init__(self, known: Iterable[str] = (), redact: Redact | None = None) -> None:
        scope = current_context().scope
        of_the_suite = scope.suite.redact if scope and scope.suite else None
        self._functions = [each for each in (of_the_suite, redact) if each]
        self._known: set[str] = set()
        self._secrets = Secrets()
        self._add(known)

    def data(self, value: Any) -> Any:
        self._add(_secret_values(value))
        return self._walk(value, fields=True)

    def wording(self, value: Any) -> Any:
        """For a schema, in which `password` names an argument and holds no secret."""
        return self._walk(value, fields=False)

    def text(self, text: str) -> str:
        text = mask_credentials(self._secrets.mask(text), REDACTED)
        for function in self._functions:
            scrubbed: object = function(text)
            if not isinstance(scrubbed, str):
                raise TargetError(f"`redact` returned {type(scrubbed).__name__}, not text")
            text = scrubbed
        return text

    def _add(self, values: Iterable[str]) -> None:
        if new := {value for value in values if value.lower() not in _NO_SECRETS} - self._known:
            self._known |= new
            self._secrets = Secrets({value: value for value in self._known}, shown_as=REDACTED)

    def _walk(self, value: Any, *, fields: bool) -> Any:
        if isinstance(value, dict):
            scrubbed = {
                self.text(key): REDACTED
                if fields and _is_secret(key, item)
                else self._walk(item, fields=fields)
                for key, item in value.items()
            }
            if len(scrubbed) < len(value):
                raise TargetError(
                    "redaction made two keys of an object the same, and one would be lost"
                )
            return scrubbed
        if isinstance(value, list):
            return [self._walk(item, fields=fields) for item in value]
        return self.text(value) if isinstance(value, str) else value


def _is_secret(key: str, value: Any) -> bool:
    return type(value) in (str, int) and value != "" and is_secret_field(key)


def _secret_values(value: Any) -> Iterable[str]:
    value = parse_structured(value)
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from [str(item)] if _is_secret(key, item) else _secret_values(item)
    elif isinstance(value, list):
        for item in value:
            yield from _secret_values(item)
