"""What a request cost, and how much a model can hold, from genai-prices' offline table."""

from dataclasses import asdict, replace

import genai_prices

from llmbox.outcomes import Usage
from llmbox.providers.protocol import Endpoint


def priced(usage: Usage, endpoint: Endpoint, seller: str | None) -> Usage:
    """The cost stays unknown for a model that is not listed, and for someone else's server."""
    if seller is None:
        return usage
    counts = {name: count for name, count in asdict(usage).items() if name != "cost_usd"}
    try:
        price = genai_prices.calc_price(
            genai_prices.Usage(**counts), endpoint.model, provider_id=seller
        )
    except (LookupError, ValueError):
        return usage
    return replace(usage, cost_usd=float(price.total_price))


def context_window(model: str, seller: str | None) -> int | None:
    try:
        found = genai_prices.calc_price(genai_prices.Usage(), model, provider_id=seller)
    except (LookupError, ValueError):
        return None
    return found.model.context_window
