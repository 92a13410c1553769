"""Claude and Gemini on Google's Vertex AI. The model's name decides the protocol."""

from dataclasses import replace
from typing import Any

import google.auth
from google.auth import exceptions
from google.oauth2.credentials import Credentials

from llmbox.errors import Error, UsageError
from llmbox.providers import failures
from llmbox.providers.clouds import setup
from llmbox.providers.clouds.translation import Translated
from llmbox.providers.protocol import Endpoint, Provider

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


def connect(endpoint: Endpoint) -> Provider:
    credentials, their_project = _credentials(endpoint.key)
    if not (project := setup.google_project(endpoint.model) or their_project):
        raise UsageError("--provider vertex needs a project: set GOOGLE_CLOUD_PROJECT.")
    region = setup.google_region(endpoint.model) or ""
    # One SDK wants the version in the URL, and the other adds it.
    root = endpoint.base_url and endpoint.base_url.rstrip("/").removesuffix("/v1")
    speak = _claude if setup.is_claude(endpoint.model) else _gemini
    provider = speak(replace(endpoint, base_url=root), credentials, project, region)
    return Translated(provider, _translate)


def _credentials(token: str) -> tuple[Any, str | None]:
    if token:
        return Credentials(token), None  # type: ignore[no-untyped-call]
    try:
        return google.auth.default(scopes=_SCOPES)
    except (exceptions.GoogleAuthError, OSError, ValueError, AttributeError) as error:
        # The last three come from a file that cannot be read, or holds something else.
        raise setup.no_credentials(setup.VERTEX, error) from error


def _claude(endpoint: Endpoint, credentials: Any, project: str, region: str) -> Provider:
    import anthropic

    from llmbox.providers.anthropic import Anthropic, client_options

    client = anthropic.AsyncAnthropicVertex(
        credentials=credentials,
        project_id=project,
        region=region,
        base_url=endpoint.base_url and f"{endpoint.base_url}/v1",
        **client_options(endpoint),
    )
    return Anthropic(endpoint, client)


def _gemini(endpoint: Endpoint, credentials: Any, project: str, region: str) -> Provider:
    from llmbox.providers.gemini import Gemini

    return Gemini(endpoint, {"credentials": credentials, "project": project, "location": region})


def _translate(error: Exception) -> Error | None:
    if not isinstance(error, exceptions.GoogleAuthError):
        return None
    if isinstance(error, exceptions.TransportError) or error.retryable:
        return failures.connection_error(error, "Google's sign-in")
    return setup.no_credentials(setup.VERTEX, error.args[0] if error.args else error)
