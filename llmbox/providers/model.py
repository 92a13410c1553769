"""A chosen model: connected on first use, and kept for as many questions as there are."""

import os
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec

from llmbox.config.options import ModelChoice
from llmbox.errors import ProviderError, UsageError
from llmbox.outcomes import Usage
from llmbox.providers import readiness, registry, stalls
from llmbox.providers.clouds import setup
from llmbox.providers.failures import UnauthorizedError
from llmbox.providers.protocol import Prompt, Provider, ProviderEvent, Reply
from llmbox.system.threads import in_thread

_LOCAL_EXTRA = ("mistralrs", "huggingface_hub", "tqdm")


class Model:
    def __init__(self, choice: ModelChoice) -> None:
        self._api_key = choice.api_key
        self.endpoint, self.row = registry.choose(choice)
        self.own_server = self.endpoint.base_url != self.row.base_url
        self._seller = None if self.own_server else self.row.seller
        self._provider: Provider | None = None
        self.takes_tools = self.endpoint.tools  # until its server has rejected them

    @property
    def address(self) -> str:
        """Where requests go, for the person to read."""
        variable = self.row.url_variable(self.endpoint.model) or ""
        usual = "this machine" if self.row.module == "local" else "the provider's own server"
        url = self.endpoint.base_url or os.environ.get(variable) or usual
        return re.sub(r"(?<=//)[^/]*@|\?.*", "", url)

    @property
    def may_think_aloud(self) -> bool:
        """If so, what it has said so far may yet turn out to have been thinking."""
        is_open = self.row.module == "openai" and bool(self.endpoint.base_url)
        return is_open or self.row.module in ("local", "ollama")

    def require_usable(self) -> None:
        """Says at once what would stop every request."""
        self._require_cloud(self._key())
        for name in _LOCAL_EXTRA if self.row.module == "local" else ():
            if not find_spec(name):
                raise UsageError(
                    f"--provider local needs the `local` extra ({name} is missing). In a checkout"
                    " of llmbox, run: pip install '.[local]'   or:"
                    " uv tool install --force '.[local]'"
                )
        if not self.endpoint.model:
            raise UsageError(
                f"The server at {self.address} needs --model: the name that it knows a model by."
            )

    def named(self, model: str) -> "Model":
        """Another model on the same server."""
        base_url = self.endpoint.base_url if self.own_server else None
        endpoint = self.endpoint
        return Model(
            ModelChoice(
                endpoint.provider,
                model,
                base_url,
                self._api_key,
                endpoint.tools,
                endpoint.key_variable,
            )
        )

    def has_price(self) -> bool:
        from llmbox.providers.prices import priced

        return priced(Usage(1, 1), self.endpoint, self._seller).cost_usd is not None

    def context_window(self) -> int | None:
        from llmbox.providers.prices import context_window

        served: int | None = getattr(self._provider, "context_window", None)  # Ollama says
        if known := [each for each in (self.endpoint.context_window, served) if each]:
            return min(known)
        return context_window(self.endpoint.model, self.row.seller)

    async def stream(self, prompt: Prompt) -> AsyncGenerator[ProviderEvent, None]:
        provider = await self._connected()
        from llmbox.providers.prices import priced

        events = provider.stream(prompt)
        if self.row.module != "local":  # which has a download and a load to wait for
            events = stalls.watched(events)
        try:
            async with aclosing(events):
                async for event in events:
                    if isinstance(event, Reply):
                        usage = priced(event.usage, self.endpoint, self._seller)
                        event = replace(event, usage=usage)
                    yield event
        except UnauthorizedError as error:
            if self._key() or not self._withholds_usual_key:
                raise
            example = self.row.key_variable or "MY_KEY"
            raise ProviderError(
                f"{error.reason}\nNo key was sent, because {self.address} is not the provider's"
                f" usual server. To send one there, pass --key-variable {example}, or api_key= in"
                " Python."
            ) from error

    async def list_models(self) -> list[str]:
        return await (await self._connected()).list_models()

    async def aclose(self) -> None:
        if self._provider:
            await self._provider.aclose()

    async def _connected(self) -> Provider:
        if self._provider is None:
            provider = await in_thread(self._connect)
            if self._provider:  # another task got there first
                await provider.aclose()
            self._provider = self._provider or provider
        return self._provider

    @property
    def _withholds_usual_key(self) -> bool:
        """A company's cloud is the exception: there, a base URL is how its server is named."""
        return self.own_server and self.row.module not in setup.MODULES

    def _key(self) -> str | None:
        if self._api_key is not None:
            return self._checked("api_key", self._api_key)
        variable = self.endpoint.key_variable
        if not (variable or self._withholds_usual_key):
            variable = next(filter(setup.first_set, self.row.key_variables), self.row.key_variable)
        if not variable:
            return None
        return self._checked(variable, os.environ.get(variable, ""))

    def _checked(self, variable: str, given: str) -> str | None:
        if not (key := registry.checked_key(variable, given)) and self.endpoint.needs_key:
            raise UsageError(f"{variable} is not set. {readiness.way_out(self.endpoint.provider)}")
        return key

    def _require_cloud(self, key: str | None) -> None:
        module, endpoint = self.row.module, self.endpoint
        if module not in setup.MODULES:
            return
        if lacking := setup.missing(module, endpoint.model, endpoint.base_url, bool(key)):
            raise UsageError(f"--provider {endpoint.provider} needs {lacking}.")

    def _connect(self) -> Provider:
        """Slow: an SDK takes up to two seconds to import."""
        key = self._key()
        self._require_cloud(key)
        import_module("llmbox.providers.prices")
        module = import_module(f"llmbox.providers.{self.row.module}")
        # Given no key, an SDK would send the one in its own variable, to whichever server this is.
        no_key = "" if self.row.module in setup.MODULES else "none"
        provider: Provider = module.connect(replace(self.endpoint, key=key or no_key))
        return provider
