"""Asking for a reply that is JSON of a given schema."""

import json
import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

Schema = dict[str, Any]

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


def json_instruction(schema: Schema) -> str:
    compact = json.dumps(schema, separators=(",", ":"), ensure_ascii=False)
    return f"Reply with one JSON object and nothing else. It must fit this JSON Schema: {compact}"


def unwrap_json(text: str) -> str:
    """Drop leading reasoning, and a code fence around the whole reply.

    JSON inside prose is left there: it may be a quotation of what the model was shown.
    """
    text = text.strip()
    if text.startswith("<think>") and "</think>" in text:
        text = text.partition("</think>")[2].strip()
    fenced = _FENCED.fullmatch(text)
    return fenced[1].strip() if fenced else text


def strict_schema(schema: Schema) -> Schema:
    """A copy whose objects take no further keys, which constrained decoding requires."""
    schema = deepcopy(schema)
    for each in _objects(schema):
        if "properties" in each:
            each.setdefault("additionalProperties", False)
    return schema


def named_schema(schema: Schema) -> dict[str, Any]:
    """As both of OpenAI's APIs take it."""
    closed = strict_schema(schema)
    return {"name": "reply", "schema": closed, "strict": is_strict(closed)}


def is_strict(schema: Schema) -> bool:
    """Whether OpenAI can enforce it: every object is closed and has no optional key."""
    return all(
        each.get("additionalProperties") is False
        and set(each.get("required", ())) == set(each.get("properties", ()))
        for each in _objects(schema)
    )


def _objects(schema: Any) -> Iterator[Schema]:
    if not isinstance(schema, dict):
        return
    if schema.get("type") == "object" or "properties" in schema:
        yield schema
    inner = [schema.get("items"), *schema.get("anyOf", ()), *schema.get("oneOf", ())]
    for key in ("properties", "$defs", "definitions"):
        inner += schema.get(key, {}).values()
    for each in inner:
        yield from _objects(each)
