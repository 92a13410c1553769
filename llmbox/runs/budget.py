"""--max-cost and --max-tokens."""

from llmbox.config.options import LoopOptions
from llmbox.errors import NoAnswerError, UsageError
from llmbox.outcomes import Usage
from llmbox.providers.model import Model
from llmbox.system.wording import dollars


def require_left(options: LoopOptions, used: Usage, model: Model) -> None:
    """Before each request. `used` is of the whole run."""
    cost, tokens = options.max_cost, options.max_tokens
    if cost is not None and not model.has_price():
        raise UsageError(
            f"--max-cost needs a price, and none is known for {model.endpoint.model} on that"
            " server. Use --max-tokens."
        )
    if cost is not None and (paid := used.cost_usd or 0) >= cost:
        raise NoAnswerError(f"No answer after {dollars(paid)}; --max-cost allows more.")
    if tokens is not None and (spent := used.input_tokens + used.output_tokens) >= tokens:
        raise NoAnswerError(f"No answer after {spent:,} tokens; --max-tokens allows more.")
