"""Settings that several kinds of target share."""

from typing import Annotated

from pydantic import (
    AfterValidator,
    BeforeValidator,
)

from goldgate.core.errors import did_you_mean
from goldgate.models.settings import checked_url
from goldgate.targets.json_paths import split_path
from goldgate.targets.protocol import TargetSettings
from goldgate.targets.replies import KEYS

_REPLY_KEYS = (*KEYS, "messages", "error")


def _check_paths(reply: dict[str, str]) -> dict[str, str]:
    for key, path in reply.items():
        if key not in _REPLY_KEYS:
            raise ValueError(f"'{key}' is not part of a reply. {did_you_mean(key, _REPLY_KEYS)}")
        split_path(path)
    if set(reply) == {"error"} or ("messages" in reply and set(reply) - {"messages", "error"}):
        raise ValueError("give a path either for messages, or for answer and the other keys")
    return reply


ReplyPaths = Annotated[
    dict[str, str],
    BeforeValidator(
        lambda value: {"answer": value} if isinstance(value, str) else value,
        json_schema_input_type=str | dict[str, str],
    ),
    AfterValidator(_check_paths),
]
Text = Annotated[
    str,
    BeforeValidator(
        lambda value: str(value).lower() if isinstance(value, bool) else value,
        json_schema_input_type=str | float | bool,
    ),
]


class AwsSpec(TargetSettings):
    """How a service of AWS is reached."""

    region: str | None = None
    profile: str | None = None
    base_url: Annotated[str, AfterValidator(checked_url)] | None = None
