"""What each SDK's errors mean, in one vocabulary."""

import re
from collections.abc import Mapping

from llmbox.errors import ProviderError
from llmbox.system.retry_after import retry_after

_OVERFLOW_PHRASES = (
    "prompt is too long",  # Anthropic
    "input is too long",  # Bedrock
    "exceeds the maximum number of tokens allowed",  # Gemini
    "context_length_exceeded",  # OpenAI
    "maximum context length",  # OpenAI and vLLM
    "exceeds the available context size",  # llama.cpp
    "exceeds the context window",  # OpenAI's Responses API
    "reduce the length of the messages",  # Groq
    "reduce your message size",  # Groq, with status 413
    "exceeded max context length",  # Ollama
    "prompt sequence length is greater than",  # mistral.rs
)
_SLIP = re.compile("tool_use_failed|output_parse_failed|error parsing tool call")  # Groq, Ollama
_FINAL = re.compile(
    r"insufficient_quota|\w+_(spend|usage)_limit_exceeded|billing_hard_limit|invalid_prompt|bio_policy|policy_violation"
)
_ADVICE = {
    401: "Check the API key or credentials.",
    403: "Check the API key or credentials, and that they may use this model.",
    404: "Check --model and the base URL.",
}
_ABOUT_TOOLS = re.compile(
    r"(?i)\btools\b|\btool[-_ ](choice|use|call)|function.?(call|declaration)"
)
_MAX_DETAIL = 600
_SHORTEN = "Lower --max-output, ask a narrower question, or choose a --model with a larger context."


class TransientError(ProviderError):
    """Worth another attempt, after `wait` seconds if the server named a time."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class RejectedError(ProviderError):
    """For something in the request itself."""


class SlipError(ProviderError):
    """The model's reply was empty, or was a call that its server could not parse."""


class UnauthorizedError(ProviderError):
    def __init__(self, reason: str, advice: str) -> None:
        super().__init__(f"{reason}\n{advice}")
        self.reason = reason


class ToolsRejectedError(ProviderError):
    pass


class ContextOverflowError(ProviderError):
    def __init__(self, detail: str, advice: str = _SHORTEN) -> None:
        super().__init__(
            f"The conversation no longer fits in the model's context ({detail}). {advice}"
        )


def is_overflow(detail: str) -> bool:
    return any(phrase in detail.lower() for phrase in _OVERFLOW_PHRASES)


def status_error(status: int, body: object, headers: Mapping[str, str]) -> ProviderError:
    """For an HTTP error, or an error event inside a stream that began with status 200."""
    detail = _message_in(body)[:_MAX_DETAIL]
    if is_overflow(str(body)) or (status == 413 and re.search("token|Entity Too Large", str(body))):
        return ContextOverflowError(detail)
    if _SLIP.search(str(body)):
        return SlipError(f"The model's call of the tool could not be parsed ({detail})")
    message = f"The provider answered HTTP {status}: {detail}"
    if _FINAL.search(str(body)):
        return ProviderError(f"The provider refused: {detail}" if status == 200 else message)
    if status == 200:
        return TransientError(f"The stream broke off: {detail}")
    if status in (400, 404, 422, 500, 501) and _ABOUT_TOOLS.search(str(body)):
        return ToolsRejectedError(message)
    if status in (400, 413, 415, 422):
        return RejectedError(message)
    if status in (408, 409, 429) or status >= 500:
        return TransientError(message, _retry_delay(body) or retry_after(headers))
    if status in (401, 403):
        return UnauthorizedError(message, _ADVICE[status])
    return ProviderError(f"{message}\n{_ADVICE[status]}" if status in _ADVICE else message)


def connection_error(error: Exception, host: str) -> TransientError:
    cause = error.__cause__ or error
    return TransientError(f"The connection to {host} failed: {str(cause) or type(cause).__name__}")


def _retry_delay(body: object) -> float | None:
    """Google names the wait in the error's RetryInfo, and not in a header."""
    match body:
        case {"retryDelay": str(delay)} if re.fullmatch(r"\d+(\.\d+)?s", delay):
            return float(delay[:-1])
        case {"error": inner} | {"details": inner}:
            return _retry_delay(inner)
        case list():
            return next(filter(None, map(_retry_delay, body)), None)
    return None


def _message_in(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body)
