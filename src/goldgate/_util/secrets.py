"""Recognising secrets by their name or their shape, and masking them.

Names are judged by where they stand, because a wrong guess costs something different in each
place. What a cassette masks is part of how its calls are matched, so widening it breaks old ones.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, TextIO
from urllib.parse import quote

SHORTEST_MASKED = 4
"""Masking a value such as `1` would garble every record and protect nothing."""

_SECRET_FIELD = re.compile(
    r"(?i)(?:password|passwd|passphrase|secret|authorization|cookie"
    r"|(?:api|private|secret|access)[-_ ]?key"
    r"|(?:^|access|refresh|auth|api|bearer|session|\bid)[-_ ]?token)$"
)
_SECRET_SETTING = re.compile(
    r"(?i)(?:^|[-_])(?:key|pass|pat|auth|dsn)$"
    r"|(?:token|secret|password|passwd|authorization|cookie|credentials?|apikey)$"
)
_CREDENTIAL_NAME = re.compile(r"(?i)(?:^|_)(?:key|token|secret|password)$")
_SECRET_WORD = re.compile(r"(?i)(?:key|token|secret|password|passwd|credential)s?(?![a-z])")
_CREDENTIAL = re.compile(
    r"(?<![\w+/-])(?:sk-[\w-]{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|xox[abprs]-[\w-]{10,}"
    r"|A[KS]IA[0-9A-Z]{16}\b|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)"
    r"|(?<=\bBearer )[\w.~+/=-]{16,}"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)"
)
_URL_PASSWORD = re.compile(r"(://[^\s/:@\"]*+:)[^\s/@\"]++(?=@)")
_ANY_URL_PASSWORD = re.compile(r"://[^/@\s]*:[^/@\s]+@")
_NOT_CREDENTIAL = re.compile(
    r"(?i)(?:sort|partition|primary|foreign|cache|public|routing|row|gpg)_key$"
    r"|_(?:file|path|dir|name|header|type|env|url|uri|endpoint|method|mode|field|prefix|sock)$"
)
_PASSWORD_IN_URL = re.compile(r"://[^/@\s:]*:([^/@\s]+)@")


def is_secret_field(name: str) -> bool:
    """Of a field of data, where a `page_token` or a `sort_key` is ordinary."""
    return bool(_SECRET_FIELD.search(name))


def is_secret_setting(name: str) -> bool:
    """Of a header, flag or variable with which a server is reached."""
    return bool(_SECRET_SETTING.search(name))


def is_credential_name(name: str) -> bool:
    """Of a name in Python code, where a `PASS` or a `pat` is a verdict or a pattern."""
    return bool(_CREDENTIAL_NAME.search(name))


def may_be_secret(name: str, value: str) -> bool:
    """Of an environment variable, where a secret that is missed costs more than a false alarm."""
    is_named = is_secret_setting(name) or _SECRET_WORD.search(name)
    return bool(is_named or _ANY_URL_PASSWORD.search(value))


@lru_cache(maxsize=1024)
def credential_in(name: str, value: str) -> str | None:
    """The part of a variable to mask in all that is stored, where a false alarm garbles runs."""
    value = value.strip()
    if in_url := _PASSWORD_IN_URL.search(value):
        value = in_url[1]
    elif (
        not may_be_secret(name, value)
        or _NOT_CREDENTIAL.search(name)
        or (value.startswith(("/", "./")) and os.path.exists(value))  # noqa: PTH110 (any length)
    ):
        return None
    value = re.sub(r"^(?:Bearer|Basic|Token) +", "", value)
    # Short words and numbers, as in API_KEY=dummy or MAX_TOKENS=100000, turn up by chance.
    shortest = 10 if value.isdigit() else 8 if value.isalpha() else 6
    return value if len(value) >= shortest else None


def mask_credentials(text: str, shown_as: str) -> str:
    """Hides what has the shape of a well-known key or token, and the passwords in URLs."""
    return _URL_PASSWORD.sub(rf"\1{shown_as}", _CREDENTIAL.sub(shown_as, text))


class Secrets:
    """Puts `${NAME}` back wherever the value of NAME turns up, or else `shown_as`."""

    def __init__(
        self,
        values: Mapping[str, str] | Iterable[tuple[str, str]] | None = None,
        shown_as: str = "",
    ) -> None:
        self.pairs = list(values.items() if isinstance(values, Mapping) else values or ())
        self._masks = {
            spelling: shown_as or f"${{{name}}}"
            for name, value in self.pairs
            if len(value.strip()) >= SHORTEST_MASKED
            for spelling in (
                *(value.strip(), quote(value, safe=""), quote(value)),
                *(json.dumps(value)[1:-1], repr(value)[1:-1]),
            )
        }
        longest_first = sorted(self._masks, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)))
        self._in_json = {
            json.dumps(spelling, ensure_ascii=escaped)[1:-1].encode(errors="backslashreplace")
            for spelling in self._masks
            for escaped in (True, False)
        }

    def occur_in(self, document: bytes) -> bool:
        """Whether masking could change any text in this JSON."""
        return any(map(document.__contains__, self._in_json))

    def __bool__(self) -> bool:
        return bool(self._masks)

    def mask(self, text: str) -> str:
        return self._pattern.sub(lambda match: self._masks[match[0]], text) if self else text


class EnvironmentSecrets:
    """The `known` secrets, and the value of every variable that is named like a credential.

    It follows the environment, since a target may load a `.env` file at any time.
    """

    def __init__(self, known: Iterable[tuple[str, str]] = ()) -> None:
        self._secrets = Secrets(known)
        self._seen: dict[str, str] = {}

    def current(self) -> Secrets:
        """Quick enough for every run, but notices only a change in the number of variables."""
        return self._secrets if len(os.environ) == len(self._seen) else self.refresh()

    def refresh(self) -> Secrets:
        if (now := dict(os.environ)) != self._seen:
            found = [(name, secret) for name in now if (secret := credential_in(name, now[name]))]
            self._secrets = Secrets(list(dict.fromkeys([*self._secrets.pairs, *found])))
            self._seen = now
        return self._secrets

    def mask(self, text: str) -> str:
        return self.refresh().mask(text)


class MaskedStream:
    """A text stream that masks credentials in each piece that is written to it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._secrets = EnvironmentSecrets()

    def write(self, text: str) -> int:
        self._stream.write(self._secrets.mask(text) if len(text) >= SHORTEST_MASKED else text)
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def map_text(data: Any, change: Callable[[str], str]) -> Any:
    """Plain data with every string value changed."""
    if isinstance(data, str):
        return change(data)
    if isinstance(data, dict):
        return {key: map_text(value, change) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [map_text(item, change) for item in data]
    return data
