"""Claude on Amazon Bedrock."""

import anthropic
import boto3
from botocore import eventstream, exceptions

from llmbox.errors import Error
from llmbox.providers import failures
from llmbox.providers.anthropic import Anthropic, client_options
from llmbox.providers.clouds import setup
from llmbox.providers.clouds.translation import Translated
from llmbox.providers.protocol import Endpoint, Provider

_SIGN_IN_ERRORS = (exceptions.BotoCoreError, exceptions.ClientError)


def connect(endpoint: Endpoint) -> Provider:
    if not endpoint.key:
        _require_credentials()
    client = anthropic.AsyncAnthropicBedrock(
        aws_region=setup.aws_region(), base_url=endpoint.base_url, **client_options(endpoint)
    )
    client.api_key = endpoint.key or None  # the SDK would take an empty variable for a key
    return Translated(Anthropic(endpoint, client), _translate)


def _require_credentials() -> None:
    try:
        found = boto3.Session().get_credentials()
    except _SIGN_IN_ERRORS as error:
        raise setup.no_credentials(setup.BEDROCK, error) from error
    if found is None:
        raise setup.no_credentials(setup.BEDROCK, "none were found.")


def _translate(error: Exception) -> Error | None:
    if isinstance(error, eventstream.ParserError):
        return failures.TransientError(f"The stream broke off: {error}")
    if isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError):
        return failures.connection_error(error, "AWS's sign-in")
    # botocore's word for temporary credentials that have run out is a bare RuntimeError.
    expired = type(error) is RuntimeError and "credentials" in str(error).lower()
    if expired or isinstance(error, _SIGN_IN_ERRORS):
        return setup.no_credentials(setup.BEDROCK, error)
    return None
