"""OpenAI's protocol on Azure. The model's name is that of a deployment."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

import openai

from llmbox.errors import Error, UsageError
from llmbox.providers.clouds import setup
from llmbox.providers.clouds.translation import Translated
from llmbox.providers.openai import OpenAI, client_options
from llmbox.providers.protocol import Endpoint, Provider
from llmbox.system.threads import in_thread

_SCOPE = "https://cognitiveservices.azure.com/.default"


def connect(endpoint: Endpoint) -> Provider:
    url = endpoint.base_url or setup.first_set("AZURE_OPENAI_ENDPOINT") or ""
    root = re.sub(r"(/openai(/v1)?)?/*$", "", url)
    credential = endpoint.key or _entra_tokens()
    client: openai.AsyncOpenAI
    if version := setup.first_set("OPENAI_API_VERSION"):
        client = openai.AsyncAzureOpenAI(
            azure_endpoint=root,
            api_version=version,
            **_named(credential),
            **client_options(endpoint),
        )
    else:  # the v1 API has no dated versions, and takes either credential as a bearer token
        client = openai.AsyncOpenAI(
            base_url=f"{root}/openai/v1", api_key=credential, **client_options(endpoint)
        )
    return Translated(OpenAI(endpoint, client), _translate)


def _named(credential: object) -> dict[str, Any]:
    if callable(credential):
        return {"azure_ad_token_provider": credential}
    is_token = credential == setup.first_set("AZURE_OPENAI_AD_TOKEN")
    return {"azure_ad_token" if is_token else "api_key": credential}


def _entra_tokens() -> Callable[[], Awaitable[str]]:
    from azure.core.exceptions import AzureError
    from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    try:  # not the asynchronous twin, which needs aiohttp
        fetch = get_bearer_token_provider(DefaultAzureCredential(), _SCOPE)
    except ValueError as error:
        raise setup.no_credentials(setup.AZURE, error) from error

    async def token() -> str:
        try:
            return await in_thread(fetch)
        except AzureError as error:
            raise setup.no_credentials(setup.AZURE, error) from error

    return token


def _translate(error: Exception) -> Error | None:
    return error if isinstance(error, UsageError) else None
