"""The most that a reply may be, in OpenAI's chat protocol.

With no limit, Groq stops at 2,048 tokens and OpenRouter reserves the model's most. But a server may
count the limit against its context, a rate or a balance, and then says so. It is lowered to fit.
"""

import re

from llmbox.providers.protocol import Endpoint

USUAL, _LEAST = 16_384, 1024
_SLACK = 256
_FIELDS = ("max_tokens", "max_completion_tokens")  # DeepSeek and Ollama ignore the second
_OVER_A_RATE = re.compile(r"Limit (\d+), Requested (\d+)")
_AT_MOST = re.compile(r"(?:can only afford|at most|less than or equal to|is \[1,) `?(\d+)")


class OutputLimit:
    def __init__(self, endpoint: Endpoint, has_newer_name: bool) -> None:
        fitting = min(USUAL, max(_LEAST, (endpoint.context_window or 8 * USUAL) // 8))
        self._tokens: int | None = endpoint.max_output_tokens or fitting
        self._field, self._was_renamed = _FIELDS[has_newer_name], False

    @property
    def argument(self) -> dict[str, int]:
        return {self._field: self._tokens} if self._tokens else {}

    def mend(self, status: int, complaint: str) -> bool:
        """Says whether the limit was the trouble, and has been changed."""
        if status not in (400, 402, 413, 422) or not (tokens := self._tokens):
            return False
        is_named = any(each in complaint for each in _FIELDS) or f" {tokens} " in complaint
        if found := _OVER_A_RATE.search(complaint):
            prompt = int(found[2]) - tokens
            return prompt > 0 and self._lower(int(found[1]) - prompt - _SLACK)
        if not is_named:
            return False
        if found := _AT_MOST.search(complaint):
            return self._lower(int(found[1]))
        if re.search(r"(?i)unsupported|not supported|unknown", complaint) and not self._was_renamed:
            self._field, self._was_renamed = _FIELDS[self._field == _FIELDS[0]], True
        else:
            self._tokens = None  # as for vLLM, which then allows what its context has left
        return status != 402

    def _lower(self, tokens: int) -> bool:
        if is_lower := _LEAST <= tokens < (self._tokens or 0):
            self._tokens = tokens
        return is_lower
