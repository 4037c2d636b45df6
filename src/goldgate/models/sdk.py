"""What the OpenAI and Anthropic SDKs have in common: keys, async clients and errors."""

import asyncio
import json
import os
from abc import abstractmethod
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from goldgate._util.imports import import_extra
from goldgate.core.errors import Fault, InputError, describe_exception
from goldgate.models.errors import AttemptError
from goldgate.models.hosted import Body, HostedModel
from goldgate.models.settings import ModelSpec, checked_url

NO_KEY = "no-key"
"""Sent to a server that needs none, since the SDKs insist on one."""


class SdkModel(HostedModel):
    official_url: str
    key_variables: tuple[str, ...]
    resource_module: str
    """Imported at once: the SDK would do it in the first run, and add a second to its latency."""

    def __init__(self, spec: ModelSpec) -> None:
        self.sdk = import_extra(self.extra, self.extra, spec.model)
        import_extra(self.resource_module, self.extra, spec.model)
        usual_url = self._usual_url()
        self._base_url = spec.base_url or usual_url
        # The environment's key is for the environment's server, not for any that a file names.
        is_usual = _origin(self._base_url) in map(_origin, (usual_url, self.official_url))
        self.key_source, self.key = self._find_key(spec, from_environment=is_usual)
        self.credentials = self.key_source
        # The SDKs append their paths to the whole base URL, so its query is given apart.
        self._base_url, _, query = self._base_url.partition("?")
        self._query = dict(parse_qsl(query, keep_blank_values=True))
        secrets = {name: value for name, value in self._query.items() if name != "api-version"}
        super().__init__(spec, self._base_url, {**secrets, self.key_source: self.key})
        if not self.key and self.is_official:
            hint = f"Export {self.key_source}, or give a base_url for a server that needs none."
            raise InputError(Fault(f"{spec.model} needs a key", hint))
        self._clients: dict[asyncio.AbstractEventLoop, tuple[Any, AsyncIterator[Any]]] = {}

    def _usual_url(self) -> str:
        variable = f"{self.extra.upper()}_BASE_URL"
        try:
            return checked_url(os.environ.get(variable) or self.official_url)
        except ValueError as error:
            raise InputError(Fault(f"{variable} is not a URL; {error}")) from None

    def _find_key(self, spec: ModelSpec, *, from_environment: bool) -> tuple[str, str]:
        """Where the key came from, or should have, and the key."""
        source, key = "api_key", spec.api_key
        if not key and from_environment:
            source = next(filter(os.environ.get, self.key_variables), self.key_variables[0])
            key = os.environ.get(source)
        key = (key or "").strip()
        if not (key.isascii() and key.isprintable()):
            problem = f"{source} holds a line break or another character that no key has"
            raise InputError(Fault(problem, "Copy the key again."))
        return source, key

    @property
    def is_official(self) -> bool:
        return _origin(self.url) == _origin(self.official_url)

    @abstractmethod
    def new_client(self, **settings: Any) -> Any: ...

    @abstractmethod
    async def create(self, client: Any, body: Body) -> Any:
        """Call the SDK for the raw response: its own types trust a server to follow the rules."""

    async def send(self, body: Body) -> Body:
        try:
            response = (await self.create(await self._client(), body)).http_response
        except self.sdk.APIStatusError as error:
            raise AttemptError.from_body(
                error.body, error.status_code, error.response.headers
            ) from None
        except self.sdk.APITimeoutError:
            raise TimeoutError from None
        except self.sdk.APIError as error:
            cause = describe_exception(error.__cause__ or error)
            raise AttemptError(f"the connection failed or the reply was cut ({cause})") from None
        try:
            data: Body = json.loads(response.content)
        except (ValueError, RecursionError):
            raise AttemptError("the reply was cut, or is not JSON; check the base_url") from None
        if isinstance(data, dict) and (reported := data.get("error")):
            # A gateway that has already sent 200 reports its upstream's status in the body.
            code = reported.get("code") if isinstance(reported, dict) else None
            raise AttemptError.from_body(data, code if isinstance(code, int) else 502, {})
        return data

    async def _client(self) -> Any:
        """One for each event loop, since connections belong to the loop that opened them."""
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            for other in [other for other in list(self._clients) if other.is_closed()]:
                self._clients.pop(other, None)
            client = self.new_client(
                base_url=self._base_url,
                default_query=self._query,
                timeout=self.spec.timeout,
                max_retries=0,
                # A redirect would carry the key and the prompt to a host that nobody chose.
                http_client=self.sdk.DefaultAsyncHttpxClient(follow_redirects=False),
            )
            closer = _closing_with_the_loop(client)
            self._clients[loop] = client, closer
            await anext(closer)
        return self._clients[loop][0]


async def _closing_with_the_loop(client: Any) -> AsyncIterator[None]:
    """A loop finishes its suspended generators as it ends, so no caller has to close a model."""
    try:
        yield
    finally:
        await client.close()


def _origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port
