"""The standard OTEL_* variables, as far as they concern exporting spans."""

import os
from urllib.parse import unquote

FILE = "GOLDGATE_TRACE_FILE"
CONTENT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"

_WITH_CONTENT = ("", "true", "span_only", "span_and_event")
_LOCAL_COLLECTOR = "http://localhost:4318"


def env_setting(name: str) -> str:
    return os.environ.get(name, "").strip()


def otlp_setting(name: str) -> str:
    return env_setting(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or env_setting(
        f"OTEL_EXPORTER_OTLP_{name}"
    )


def env_number(text: str, default: float) -> float:
    """The specification has a value that cannot be read ignored."""
    try:
        return float(text) if 0 <= float(text) < 1e9 else default
    except ValueError:
        return default


def env_pairs(text: str) -> dict[str, str]:
    """Read `key=value,key=value`."""
    split = (item.partition("=") for item in text.split(","))
    return {key.strip(): unquote(value.strip()) for key, sign, value in split if sign}


def is_disabled() -> bool:
    return env_setting("OTEL_SDK_DISABLED").lower() == "true"


def captures_content() -> bool:
    """A value that is not understood hides the content."""
    return env_setting(CONTENT).lower() in _WITH_CONTENT


def exporters() -> list[str]:
    return [name.strip() for name in env_setting("OTEL_TRACES_EXPORTER").lower().split(",") if name]


def endpoint() -> str | None:
    """Unlike the SDK's, there is none until an endpoint or the exporter is named."""
    named = exporters()
    if named and "otlp" not in named:
        return None
    if whole := env_setting("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"):
        return whole
    base = env_setting("OTEL_EXPORTER_OTLP_ENDPOINT") or (named and _LOCAL_COLLECTOR)
    return f"{base.rstrip('/')}/v1/traces" if base else None


def has_destination() -> bool:
    return bool(env_setting(FILE) or "console" in exporters() or endpoint()) and not is_disabled()


def resource() -> dict[str, str]:
    attributes = {"service.name": "goldgate"} | env_pairs(env_setting("OTEL_RESOURCE_ATTRIBUTES"))
    attributes["service.name"] = env_setting("OTEL_SERVICE_NAME") or attributes["service.name"]
    return attributes


def sample_rate() -> float:
    sampler = env_setting("OTEL_TRACES_SAMPLER").lower().removeprefix("parentbased_")
    if sampler == "traceidratio":
        return env_number(env_setting("OTEL_TRACES_SAMPLER_ARG"), 1)
    return 0 if sampler == "always_off" else 1
