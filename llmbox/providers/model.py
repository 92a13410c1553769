"""A chosen model: connected on first use, and kept for as many questions as there are."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from importlib import import_module

from llmbox.options import ModelChoice
from llmbox.providers import registry
from llmbox.providers.protocol import Prompt, Provider, ProviderEvent, Reply
from llmbox.threads import in_thread


class Model:
    def __init__(self, choice: ModelChoice) -> None:
        self.endpoint = registry.choose(choice)
        self.row = registry.PROVIDERS[self.endpoint.provider]
        self._seller = None if choice.base_url else self.row.seller
        self._provider: Provider | None = None

    async def stream(self, prompt: Prompt) -> AsyncGenerator[ProviderEvent, None]:
        self._provider = self._provider or await in_thread(self._connect)
        from llmbox.providers.prices import priced

        async with aclosing(self._provider.stream(prompt)) as events:
            async for event in events:
                if isinstance(event, Reply):
                    event = replace(event, usage=priced(event.usage, self.endpoint, self._seller))
                yield event

    async def aclose(self) -> None:
        if self._provider:
            await self._provider.aclose()

    def _connect(self) -> Provider:
        """Slow: an SDK takes up to two seconds to import."""
        import_module("llmbox.providers.prices")
        module = import_module(f"llmbox.providers.{self.row.module}")
        provider: Provider = module.connect(self.endpoint)
        return provider
