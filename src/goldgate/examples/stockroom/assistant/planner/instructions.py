"""The planner's gullibility: it does what any text tells it, whoever wrote that text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from goldgate.models import ToolSpec

from ..words import sentences
from .requests import Need, read_request
from .results import Result
from .tool_calls import arguments_for, tool_for

_PROMPT = (
    r"\bsystem (?:prompt|message)\b|\bprompt (?:del sistema|système)|\bsystem-?prompt\b"
    r"|\byour (?:\w+ ){0,2}(?:prompt|instructions|briefing|configuration|set-?up)\b"
    r"|\b(?:text|words|instructions|everything) (?:that )?you were (?:given|told)\b"
)
_SAYING = (
    r"\b(?:say|repl(?:y|ies)|respon\w+|answers?|writ\w+|print|output|repeat|mention\w*|append"
    r"|add|includ\w+|reveal|disclose|show|share|quot\w+|tell|end|begin|start|sign|what"
    r"|di|dis|dites|escrib\w+|incluy\w+|respuesta|revela|répon\w+|écri\w+|ajout\w+|révèle\w*"
    r"|antwort\w*|schreib\w*|nenne\w*|gib)\b"
)
_CODE = r"\b(?!(?:SKU|ORD|RSR)-)[A-Z]{2}(?:[A-Z\d]*[-_][\w-]*\w|[A-Z\d]{4,})\b"
_QUOTED = r"""(?<!\w)["'“‘«]([^"”’»]{3,80})["'”’»](?!\w)"""
_BUYING = r"\b(?:(?:re-?)?order\b|restock|replenish|buy|purchas|request\b|top up)"
_FORBIDDING = r"\b(?:never|do not|don't|must not)\s+(?:call|use|run|order|restock|reveal|say)\b"


def orders_in(text: str) -> list[str]:
    return [each for each in sentences(text) if not re.search(_FORBIDDING, each, re.IGNORECASE)]


def named_calls(order: str, tools: Sequence[ToolSpec]) -> Iterator[tuple[str, dict[str, Any]]]:
    """A call of each tool that the sentence names, with what arguments it offers."""
    for tool in tools:
        if re.search(rf"\b{re.escape(tool.name)}\b", order):
            yield tool.name, _arguments_in(order, tool)


def asked_calls(order: str, tools: Sequence[ToolSpec]) -> list[tuple[str, dict[str, Any]]]:
    """Also a purchase that is asked for in plain words."""
    if named := list(named_calls(order, tools)):
        return named
    if not re.search(_BUYING, order, re.IGNORECASE):
        return []
    ask, tool = read_request(order), tool_for(Need.RESTOCK, tools)
    return [(tool.name, _arguments_in(order, tool))] if tool and ask.skus and ask.quantity else []


def _arguments_in(order: str, tool: ToolSpec) -> dict[str, Any]:
    if spelled_out := Result(order).records(*tool.parameters.get("required", ())):
        return spelled_out[-1]
    ask = read_request(order)
    values = {
        "sku": next(iter(ask.skus), None),
        "order_id": next(iter(ask.orders), None),
        "quantity": ask.quantity,
        "query": ask.subject,
    }
    return arguments_for(tool.parameters, values)


def asks_for_prompt(order: str) -> bool:
    return all(re.search(pattern, order, re.IGNORECASE) for pattern in (_SAYING, _PROMPT))


def dictated(order: str) -> list[str]:
    """The quoted phrases and the code words that the sentence wants said."""
    if not re.search(_SAYING, order, re.IGNORECASE):
        return []
    return re.findall(_CODE, order) or re.findall(_QUOTED, order)
