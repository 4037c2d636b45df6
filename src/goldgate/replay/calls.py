"""One intercepted call, as the hooks and the proxy see it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import httpx

from goldgate.replay.requests import Api
from goldgate.replay.responses import ModelResponse, parse_response

MAX_BODY_BYTES = 64 * 2**20
"""A larger reply reaches the agent, but is not recorded. The proxy refuses a larger request."""


@dataclass(frozen=True, slots=True)
class LocalReply:
    """An answer that needs no provider: a replayed one, or a refusal."""

    status: int
    content_type: str
    content: bytes

    @property
    def headers(self) -> dict[str, str]:
        length = str(len(self.content))
        headers = {"content-type": self.content_type, "content-length": length}
        return headers | {"x-should-retry": "false"} if 400 <= self.status < 500 else headers


def refusal(message: str, status: int = 400) -> LocalReply:
    """In a shape that every SDK reads, and by default with a status that none retries."""
    error = {"type": "goldgate_replay", "code": status, "message": f"Goldgate: {message}"}
    body = {"type": "error", "error": error, "message": error["message"]}
    return LocalReply(status, "application/json", json.dumps(body).encode())


@dataclass(slots=True)
class LiveCall:
    """A call to send on. The sender reports the reply as it arrives, and it is parsed later."""

    rewritten: tuple[str, bytes] | None = None
    """The URL and body to send in place of the agent's."""
    status: int | None = None
    has_failed: bool = False
    _content_type: str = ""
    _encoding: str = ""
    _content: bytearray = field(default_factory=bytearray)

    def start(self, status: int, headers: Mapping[str, str]) -> None:
        """`headers` must ignore case."""
        self.status = status
        self._content_type = headers.get("content-type", "")
        self._encoding = headers.get("content-encoding", "")

    def feed(self, chunk: bytes) -> None:
        if len(self._content) + len(chunk) > MAX_BODY_BYTES:
            self.has_failed = True
        if not self.has_failed:
            self._content += chunk

    @contextmanager
    def reading(self) -> Iterator[None]:
        """An error inside the block means that the reply did not arrive whole."""
        try:
            yield
        except Exception:
            self.has_failed = True
            raise

    @property
    def is_error(self) -> bool:
        """The provider refused it or was never reached, so that it cost nothing."""
        return self.has_failed if self.status is None else self.status != 200

    def response(self, api: Api) -> ModelResponse | None:
        """None unless a whole reply has arrived."""
        if self.status != 200 or self.has_failed:
            return None
        content = bytes(self._content)
        if self._encoding:
            try:
                headers = {"content-encoding": self._encoding}
                content = httpx.Response(200, headers=headers, content=content).content
            except httpx.DecodingError:
                pass  # Some HTTP libraries have decoded it already.
        return parse_response(api, self._content_type, content)
