"""The cost of the model calls that a target reports with only their tokens."""

import re

from goldgate._util.imports import install_command
from goldgate.core.run import COST_UNKNOWN, STAND_IN, ModelCall, Run
from goldgate.models.pricing import Prices, call_cost, price_for

_BEDROCK_NAME = re.compile(r"(?:[a-z-]+\.)?[a-z]+\.[a-z]")
_BEDROCK = "https://bedrock-runtime.us-east-1.amazonaws.com"


def add_costs(run: Run, prices: Prices) -> None:
    """A cost that the target gave stands. Where one stays unknown, the metadata says why."""
    for call in run.model_calls or ():
        if call.cost is not None or call.input_tokens is None or call.output_tokens is None:
            continue
        if price := price_for(call.model, prices):
            call.cost = call_cost(call, None, price)
        # A harness, which has events, knows its server and so that a local namesake is free.
        elif run.events or (call.model or "").startswith(STAND_IN):
            continue
        elif problem := _add_list_price(call):
            run.metadata.setdefault(COST_UNKNOWN, problem)


def missing_price_list() -> str:
    return f"list prices need the 'prices' extra. Run: {install_command('prices')}"


def _add_list_price(call: ModelCall) -> str | None:
    """Says why not, if it cannot."""
    if not call.model:
        return "a model call names no model. Give the suite a `price`"
    # Gateways put the provider first, as in openai/gpt-4o.
    name = call.model.rpartition("/")[2]
    named = ModelCall(
        name, call.input_tokens, call.output_tokens, call.cache_read_tokens, call.cache_write_tokens
    )
    try:
        call.cost = call_cost(named, _BEDROCK if _BEDROCK_NAME.match(name) else None, None)
    except ImportError:
        return missing_price_list()
    return None if call.cost else f"'{call.model}' has no list price. Give the suite a `price`"
