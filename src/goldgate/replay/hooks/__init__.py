"""Patches to the HTTP libraries that the providers' SDKs use.

| Library         | Used by                                           |
|-----------------|---------------------------------------------------|
| `httpx2`        | openai, anthropic, google-genai                   |
| `httpx`         | LiteLLM, and older releases of the others         |
| `aiohttp`       | google-genai's async calls, whenever it is there  |
| `urllib3`       | botocore and requests                             |

Classes are patched, not objects, which reaches the clients that were made at import time. No
library is imported for this: each is patched once someone else imports it.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from types import ModuleType
from typing import Any

from goldgate._util.patches import patched, when_imported
from goldgate.replay.hooks import aiohttp_hook, httpx_hook, urllib3_hook
from goldgate.replay.hooks.interceptor import Intercept, Interceptor


@contextmanager
def http_hooks(
    intercept: Intercept, passthrough: Callable[[], AbstractContextManager[None]]
) -> Iterator[None]:
    interceptor = Interceptor(intercept, passthrough)
    with ExitStack() as stack:

        def patch(owner: type, name: str, wrap: Callable[..., Any], module: ModuleType) -> None:
            stack.enter_context(patched(owner, name, partial(wrap, module, interceptor)))

        def httpx(module: ModuleType) -> None:
            patch(module.Client, "_transport_for_url", httpx_hook.wrap, module)
            patch(module.AsyncClient, "_transport_for_url", httpx_hook.wrap, module)

        def aiohttp(module: ModuleType) -> None:
            patch(module.ClientSession, "_request", aiohttp_hook.wrap, module)

        def urllib3(module: ModuleType) -> None:
            patch(module.HTTPConnectionPool, "urlopen", urllib3_hook.wrap, module)

        def botocore(module: ModuleType) -> None:
            stack.enter_context(patched(module.SigV4Auth, "add_auth", interceptor.signers.wrap))

        actions = {"httpx": httpx, "httpx2": httpx, "aiohttp": aiohttp, "urllib3": urllib3}
        with when_imported(actions | {"botocore.auth": botocore}):
            yield
