"""Putting another library's prompt to a Goldgate model."""

from typing import Any

from pydantic import BaseModel, ValidationError

from goldgate.models import Message, Model, ModelError, Request
from goldgate.models.structured import unwrap_json

MAX_OUTPUT_TOKENS = 4096


async def ask(model: Model, prompt: str, shape: type[BaseModel] | None) -> Any:
    """The reply as text, or as an instance of `shape`. A partial reply is an error."""
    request = Request(
        [Message("user", prompt)],
        max_output_tokens=MAX_OUTPUT_TOKENS,
        temperature=0,
        output_schema=shape.model_json_schema() if shape else None,
    )
    reply = await model.complete(request)
    if reply.stop_reason != "end":
        raise ModelError(f"the judge {model.name} did not finish its reply: {reply.stop_reason}")
    if shape is None:
        return reply.text
    try:
        return shape.model_validate_json(unwrap_json(reply.text))
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]["msg"]
        raise ModelError(f"the judge {model.name} gave no {shape.__name__}: {problem}") from None
