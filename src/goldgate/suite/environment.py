"""`${NAME}` in a suite file."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from goldgate._util.json_values import leaves
from goldgate._util.secrets import Secrets, credential_in, is_secret_field
from goldgate.files.validation import Keys

_REFERENCE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}")


class Environment:
    """Fills in `${NAME}` and `${NAME:-default}`, noting what it read. `$${NAME}` stays as text."""

    def __init__(self) -> None:
        self._read: dict[str, str] = {}
        self.missing: list[tuple[str, Keys]] = []

    @property
    def secrets(self) -> Secrets:
        return Secrets(self._read)

    def expand(self, data: Any, keys: Keys = ()) -> Any:
        if isinstance(data, dict):
            return {key: self.expand(value, (*keys, key)) for key, value in data.items()}
        if isinstance(data, list):
            return [self.expand(item, (*keys, index)) for index, item in enumerate(data)]
        return _REFERENCE.sub(self._filler(keys), data) if isinstance(data, str) else data

    def _filler(self, keys: Keys) -> Callable[[re.Match[str]], str]:
        def fill(match: re.Match[str]) -> str:
            escaped, name, default = match.groups()
            if escaped:
                return match[0][1:]
            # CI systems set a secret that they do not have to the empty string.
            if value := os.environ.get(name):
                self._read[name] = value
                return value
            if default is None:
                self.missing.append((name, keys))
            return match[0] if default is None else default

        return fill


def variables_in(data: Any) -> set[str]:
    """The names that expanding would look up."""
    texts = (leaf for leaf in leaves(data) if isinstance(leaf, str))
    return {name for text in texts for escaped, name, _ in _REFERENCE.findall(text) if not escaped}


def written_credentials(written: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Those given as they are, in a target's `env` or `headers` or among the options."""
    target = written.get("target")
    places = [target.get(key) for key in ("env", "headers")] if isinstance(target, Mapping) else []
    options = written.get("options")
    if isinstance(options, Mapping):
        places.append({key: options[key] for key in options if is_secret_field(str(key))})
    for place in places:
        for name, value in place.items() if isinstance(place, Mapping) else ():
            is_literal = isinstance(value, str) and "{" not in value
            if is_literal and (secret := credential_in(str(name), value)):
                yield str(name), secret
