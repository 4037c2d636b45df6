"""A case's input when it is written as chat messages."""

from collections.abc import Mapping
from typing import Any

_TEXT_KINDS = ("text", "input_text", "output_text")
_ATTACHED = ("images", "attachments", "experimental_attachments", "files", "audio")


def as_message(turn: Any) -> Mapping[str, Any] | None:
    """A turn with its `role` and `content`, or None if it is no message."""
    if (
        isinstance(turn, list)
        and len(turn) == 2
        and turn[0] in ("user", "human", "assistant", "ai", "system")
    ):
        return {"role": turn[0], "content": turn[1]}
    if not isinstance(turn, Mapping):
        return None
    if isinstance(body := turn.get("data"), Mapping) and "content" in body:  # LangChain's
        return {"role": turn.get("type"), "content": body["content"]}
    if "role" in turn and "parts" in turn:
        return {key: value for key, value in turn.items() if key != "parts"} | {
            "content": turn["parts"]
        }
    if turn.get("type") in _TEXT_KINDS or str(turn.get("type")).startswith(("image", "input_")):
        return {"content": [turn]}
    return turn if "content" in turn or ("role" in turn and "query" not in turn) else None


def message_text(message: Any) -> Any:
    """Raises ValueError for an image or a file: without it, the case would ask something else."""
    if (read := as_message(message)) is None:
        return message
    if attached := next((key for key in _ATTACHED if read.get(key)), None):
        raise not_text(attached)
    content = read.get("content")
    return "\n".join(map(_block_text, content)) if isinstance(content, list) else content


def _block_text(block: Any) -> str:
    if not isinstance(block, Mapping):
        return str(block)
    if block.get("type", "text") in _TEXT_KINDS and isinstance(block.get("text"), str):
        return str(block["text"])
    filled = (key for key, value in block.items() if value is not None)
    raise not_text(block.get("type") or next(filled, "empty"))


def not_text(kind: object) -> ValueError:
    return ValueError(
        f"the message holds '{kind!s:.40}' content, and only text is sent to a target. "
        "Put its path or address under inputs, and have the target attach it."
    )
