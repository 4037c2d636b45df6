"""Messages as the strictly alternating turns of blocks that Anthropic and Bedrock want."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

from goldgate.models.protocol import Message, Request, ToolRequest
from goldgate.models.tool_calls import replayed_args

Block = dict[str, Any]

BLANK = "(empty)"
"""Stands for blank text, which providers reject."""


class BlockFormat(Protocol):
    """How one provider spells the parts of a message."""

    provider: str
    text_beside_results: bool

    def text(self, text: str) -> Block: ...

    def call(self, call: ToolRequest) -> Block: ...

    def result(self, message: Message) -> Block: ...

    def is_call(self, block: Block) -> bool: ...


def not_blank(text: str) -> str:
    return text if text.strip() else BLANK


def text_of(blocks: Sequence[Block]) -> str:
    return "".join(block.get("text") or "" for block in blocks)


def provider_blocks(provider: str, message: Message) -> list[Any]:
    """The message's opaque blocks from this provider. Another's would be rejected."""
    blocks = message.provider_blocks
    return [block[provider] for block in blocks if isinstance(block, dict) and provider in block]


def without_thinking(message: Message) -> Message:
    """Claude signs its thinking for all that came before it, and rejects it after an edit.

    Other providers' blocks stay: Gemini rejects a call that has lost its signature.
    """
    kept = [block for block in message.provider_blocks if not _is_thinking(block)]
    return replace(message, provider_blocks=tuple(kept))


def _is_thinking(block: Any) -> bool:
    if not isinstance(block, dict):
        return False
    kind = block.get("anthropic", {}).get("type")
    return kind in ("thinking", "redacted_thinking") or "reasoningContent" in block.get(
        "bedrock", {}
    )


def alternating_turns(request: Request, blocks: BlockFormat) -> list[dict[str, Any]]:
    """Begins with the user; neighbours are merged, with tool results before any text."""
    messages = request.messages if request.tools else list(map(_without_tools, request.messages))
    groups: list[list[Message]] = []
    for message in messages:
        if groups and (groups[-1][0].role == "assistant") == (message.role == "assistant"):
            groups[-1].append(message)
        else:
            groups.append([message])
    if not groups or groups[0][0].role == "assistant":
        groups.insert(0, [Message("user")])
    turns: list[tuple[str, list[Block]]] = []
    for group in groups:
        if group[0].role == "assistant":
            turns.append(("assistant", [part for each in group for part in _said(each, blocks)]))
            continue
        results = [blocks.result(each) for each in group if each.role == "tool"]
        texts = [
            blocks.text(each.text) for each in group if each.role == "user" and each.text.strip()
        ]
        if results and texts and not blocks.text_beside_results:
            turns += [("user", results), ("assistant", []), ("user", texts)]
        else:
            turns.append(("user", results + texts))
    return [{"role": role, "content": content or [blocks.text(BLANK)]} for role, content in turns]


def _said(message: Message, blocks: BlockFormat) -> list[Block]:
    """An assistant's message, with signed blocks unchanged and in their places."""
    calls = [blocks.call(call) for call in message.tool_calls]
    kept = provider_blocks(blocks.provider, message)
    if text_of(kept) == message.text and sum(map(blocks.is_call, kept)) == len(calls):
        ours = iter(calls)
        content = [next(ours) if blocks.is_call(block) else block for block in kept]
    else:
        opaque = [block for block in kept if "text" not in block and not blocks.is_call(block)]
        content = [*opaque, blocks.text(message.text), *calls]
    return [block for block in content if "text" not in block or (block["text"] or "").strip()]


def _without_tools(message: Message) -> Message:
    """A request that offers no tools may hold no tool blocks, so earlier calls become text."""
    if message.role == "tool":
        return Message("user", f"[Tool {'error' if message.is_error else 'result'}] {message.text}")
    if not message.tool_calls:
        return message
    calls = [
        f"[Tool call] {call.name} {json.dumps(replayed_args(call))}" for call in message.tool_calls
    ]
    return Message("assistant", "\n".join([message.text, *calls]).strip())
