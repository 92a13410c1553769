"""Logging in to a remote server, through the official client, which also refreshes the tokens."""

from pathlib import Path

from mcp.client import oauth

from llmbox.capabilities.mcp.launch import Launch
from llmbox.config.folders import data_folder, make_private_folder
from llmbox.errors import UsageError
from llmbox.redaction.masking import Mask
from llmbox.system.logs import unprinted


async def log_in(launch: Launch) -> None:
    if launch.command is not None:
        raise UsageError(f"[mcp.{launch.name}] is a command. Only a server with a url has a login.")
    if launch.has_authorization:
        raise UsageError(
            f"[mcp.{launch.name}] has credentials of its own, in its url or an Authorization "
            "header. To log in instead, take them out of config.toml."
        )
    try:
        make_private_folder(_folder())
        with unprinted("mcp"):
            await oauth.authorize_in_browser(_auth(launch))
    except (oauth.OAuthError, OSError) as error:
        reason = str(error).rstrip(".")
        if isinstance(error, oauth.PreRegistrationRequiredError):
            reason = "it accepts only applications that were registered beforehand"
        message = (
            f"Could not log in to {launch.name}: {reason}. Check its url and try again, "
            f"or put a token in mcp.{launch.name}.headers in config.toml."
        )
        raise UsageError(Mask(launch.credentials)(message)) from error


async def stored_login(launch: Launch) -> oauth.UserAuth | None:
    """It has no way to open a browser: a request that would need one raises."""
    if launch.has_authorization or not _folder().is_dir():
        return None
    auth = _auth(launch)
    return None if (await auth.status()).state == "not_authorized" else auth


def advice(launch: Launch, refusal: oauth.AuthorizationRequiredError) -> str:
    if launch.has_authorization:
        return (
            f"it refused its credentials (401). Check those of [mcp.{launch.name}] in config.toml"
        )
    if refusal.reason == "insufficient_scope":
        return f"the login lacks a scope. Put a token that has it in mcp.{launch.name}.headers"
    return f"it needs a login. Run `llmbox mcp login {launch.name}`"


def _auth(launch: Launch) -> oauth.UserAuth:
    """Tokens are kept by URL, so a name that is pointed elsewhere does not take them along."""
    store = oauth.FileOAuthStore(_folder(), encryption_key=None)
    app = oauth.OAuthApp("llmbox", store=store)
    return app.auth(launch.url, user_id="local", account=launch.name)


def _folder() -> Path:
    return data_folder() / "mcp-logins"  # no mount or jail shows the data folder
