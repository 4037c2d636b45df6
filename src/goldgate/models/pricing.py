"""What a call cost. A price that is not known is None, never zero."""

import re
from collections.abc import Mapping

from goldgate.core.run import ModelCall
from goldgate.models.settings import Price

Prices = Price | Mapping[str, Price] | None
"""One price for every model, or one for each name."""


def price_for(model: str | None, prices: Prices) -> Price | None:
    """A name also covers its dated versions, under which providers reply."""
    if not isinstance(prices, Mapping):
        return prices
    name = model or ""
    return prices.get(name) or prices.get(re.sub(r"[-@](\d{4}-\d\d-\d\d|\d{8})$", "", name))


def call_cost(call: ModelCall, url: str | None, price: Price | None) -> float | None:
    """The list price is found by the server's address, so a local namesake has none.

    Without an address it is found by the model's name.
    """
    if call.input_tokens is None or call.output_tokens is None:
        return None
    read, written = call.cache_read_tokens or 0, call.cache_write_tokens or 0
    if price is not None:
        return (
            max(call.input_tokens - read - written, 0) * price.input
            + read * (price.input if price.cache_read is None else price.cache_read)
            + written * (price.input if price.cache_write is None else price.cache_write)
            + call.output_tokens * price.output
        ) / 1e6

    from genai_prices import Usage, calc_price

    try:
        usage = Usage(
            input_tokens=call.input_tokens,
            output_tokens=call.output_tokens,
            cache_read_tokens=read,
            cache_write_tokens=written,
        )
        listed = calc_price(usage, call.model or "", provider_api_url=url)
    except (LookupError, ValueError):
        return None
    # The table also lists models for which it holds no price by the token.
    return float(listed.total_price) or None
