"""Signing a Bedrock request again, since AWS's signature covers its host, path and body."""

import functools
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

_SIGNATURE = re.compile(
    r"AWS4-HMAC-SHA256 Credential=([^/]+)/\d+/([^/]+)/([^/]+)/aws4_request,\s*SignedHeaders=([^,]+)"
)
_SET_BY_SIGNER = ("authorization", "x-amz-date", "x-amz-security-token", "x-amz-content-sha256")


class Signature(NamedTuple):
    access_key: str
    region: str
    service: str
    header_names: str


def signature_of(headers: Mapping[str, str]) -> Signature | None:
    found = _SIGNATURE.match(headers.get("authorization", ""))
    return Signature(*found.groups()) if found else None


def signed(
    signer: Any, method: str, url: str, content: bytes, headers: Mapping[str, str]
) -> dict[str, str]:
    """The headers, whose names are in lower case, with botocore's signer's signature."""
    from botocore.awsrequest import AWSRequest

    signature = signature_of(headers)
    covered = signature.header_names.split(";") if signature else ()
    kept = {name: value for name, value in headers.items() if name not in _SET_BY_SIGNER}
    request = AWSRequest(method, url, {k: v for k, v in kept.items() if k in covered}, content)
    signer.add_auth(request)
    return kept | {name.lower(): value for name, value in request.headers.items()}


class Signers:
    """The agent's own signers. botocore, anthropic and LiteLLM all sign with botocore's."""

    def __init__(self) -> None:
        self._latest: dict[tuple[str, ...], Any] = {}

    def wrap(self, add_auth: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(add_auth)
        def wrapper(signer: Any, request: Any) -> None:
            add_auth(signer, request)
            signature = signature_of({"authorization": request.headers.get("Authorization", "")})
            if signature and signature.service.startswith("bedrock"):
                self._latest[signature[:3]] = signer

        return wrapper

    def sign(self, url: str, content: bytes, headers: dict[str, str]) -> dict[str, str]:
        signature = signature_of(headers)
        signer = signature and self._latest.get(signature[:3])
        return signed(signer, "POST", url, content, headers) if signer else headers
