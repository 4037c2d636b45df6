"""What the hook of each HTTP library is given."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from goldgate.replay.calls import LiveCall, LocalReply
from goldgate.replay.sigv4 import Signers

Intercept = Callable[[str, bytes, Mapping[str, str]], LocalReply | LiveCall | None]
"""Of a POST's URL, body and headers. None lets it pass untouched."""


@dataclass(frozen=True, slots=True)
class Interceptor:
    intercept: Intercept
    passthrough: Callable[[], AbstractContextManager[None]]
    signers: Signers = field(default_factory=Signers)

    @contextmanager
    def sending(self, call: LiveCall | None) -> Iterator[None]:
        """One library may send through another, as LiteLLM's httpx does through aiohttp."""
        with self.passthrough(), call.reading() if call else nullcontext():
            yield

    def headers_for(self, url: str, content: bytes, headers: Mapping[str, str]) -> dict[str, str]:
        """Those of a request that was rewritten."""
        changed = {k: v for k, v in headers.items() if k != "transfer-encoding"}
        return self.signers.sign(url, content, changed | {"content-length": str(len(content))})


def plain_headers(headers: Mapping[Any, Any] | None) -> dict[str, str]:
    return {_text(name).lower(): _text(value) for name, value in (headers or {}).items()}


def _text(value: Any) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)
