"""The environment variables by which the providers' SDKs find their hosts and keys."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

PLACEHOLDER_KEY = "goldgate-offline"


class _Provider(NamedTuple):
    url_variables: tuple[str, ...]
    key_variables: tuple[str, ...]
    official_url: str | None


PROVIDERS = {
    "openai": _Provider(
        ("OPENAI_BASE_URL", "OPENAI_API_BASE"), ("OPENAI_API_KEY",), "https://api.openai.com/v1"
    ),
    "anthropic": _Provider(
        ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"),
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        "https://api.anthropic.com",
    ),
    "google": _Provider(
        ("GOOGLE_GEMINI_BASE_URL",),
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "https://generativelanguage.googleapis.com",
    ),
    "bedrock": _Provider(("AWS_ENDPOINT_URL_BEDROCK_RUNTIME",), (), None),
}
_AWS_SOURCES = (
    "AWS_ACCESS_KEY_ID", "AWS_BEARER_TOKEN_BEDROCK", "AWS_PROFILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
)  # fmt: skip


def configured_upstreams(environment: Mapping[str, str]) -> dict[str, str]:
    """Where an agent with these variables would send its calls.

    A provider's own host counts only if its key is there: an agent that reads its key from a file
    may read another base URL there too.
    """
    upstreams = {}
    for name, provider in PROVIDERS.items():
        has_key = any(map(environment.get, provider.key_variables))
        given = next(filter(None, map(environment.get, provider.url_variables)), None)
        if url := given or (provider.official_url if has_key else None):
            upstreams[name] = url
    return upstreams


def placeholder_keys(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables to add for an offline run, since SDKs make no client without a key.

    AWS's would also hide the credentials that the agent's tools use, so they are added only where
    there is no sign of any. An EC2 instance's role leaves none; set AWS_CONFIG_FILE to keep it.
    """
    names = [
        provider.key_variables[0]
        for provider in PROVIDERS.values()
        if provider.key_variables and not any(map(environment.get, provider.key_variables))
    ]
    home = environment.get("HOME") or environment.get("USERPROFILE")
    if not any(map(environment.get, _AWS_SOURCES)) and not (home and Path(home, ".aws").is_dir()):
        names += ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]
    return dict.fromkeys(names, PLACEHOLDER_KEY)
