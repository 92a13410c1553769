"""The providers by name, and the choice among them."""

import os
import re
from dataclasses import dataclass
from typing import Any

from llmbox.config import settings
from llmbox.config.options import ModelChoice
from llmbox.errors import UsageError
from llmbox.providers.clouds import setup
from llmbox.providers.protocol import Endpoint


@dataclass(frozen=True)
class Row:
    module: str  # in this package; it has `connect(endpoint)`
    default_model: str | None
    key_variable: str | None
    seller: str | None = None  # its name in genai-prices
    base_url: str | None = None
    needs_key: bool = True
    context_window: int | None = None  # in tokens, where genai-prices would not know it
    small: bool = False  # its models need worked examples, and every token of prompt is slow
    tools: bool | None = None
    max_output_tokens: int | None = None
    token_variable: str | None = None  # read if there is no key

    @property
    def key_variables(self) -> list[str]:
        return [each for each in (self.key_variable, self.token_variable) if each]

    def url_variable(self, model: str) -> str | None:
        """The one that its SDK reads for itself."""
        if self.base_url:
            return None
        return BASE_URL_VARIABLES.get(self.module) or setup.url_variable(self.module, model)


def _preset(name: str, base_url: str, model: str) -> Row:
    return Row("openai", model, f"{name.upper()}_API_KEY", name, base_url)


DEFAULT_PROVIDER = "anthropic"
_NOT_THE_KEY = "must be the name of a variable, not the key itself"
_OTHER_KEY_VARIABLES = (
    "GOOGLE_API_KEY",
    "AZURE_OPENAI_AD_TOKEN",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
)
_BUILT_IN = {
    "anthropic": Row(
        "anthropic",
        "claude-sonnet-4-6",
        "ANTHROPIC_API_KEY",
        "anthropic",
        token_variable="ANTHROPIC_AUTH_TOKEN",
    ),
    "gemini": Row("gemini", "gemini-4-hydrogen", "GEMINI_API_KEY", "google"),
    "openai": Row("openai", "gpt-6.2-sol", "OPENAI_API_KEY", "openai"),
    "local": Row(
        "local", "HuggingFaceTB/SmolLM2-1.7B-Instruct", None, context_window=8192, small=True
    ),
    "openrouter": _preset(
        "openrouter", "https://openrouter.ai/api/v1", "anthropic/claude-sonnet-4.6"
    ),
    "deepseek": _preset("deepseek", "https://api.deepseek.com", "deepseek-flash"),
    "groq": _preset("groq", "https://api.groq.com/openai/v1", "openai/gpt-oss-120b"),
    "ollama": Row(
        "ollama", None, "OLLAMA_API_KEY", base_url="http://localhost:11434/v1", needs_key=False
    ),
    "bedrock": Row(
        setup.BEDROCK,
        "global.anthropic.claude-sonnet-4-6",
        "AWS_BEARER_TOKEN_BEDROCK",
        "aws",
        needs_key=False,
    ),
    "vertex": Row(setup.VERTEX, "gemini-4-hydrogen", None, "google", needs_key=False),
    "azure": Row(
        setup.AZURE,
        None,
        "AZURE_OPENAI_API_KEY",
        "azure",
        needs_key=False,
        token_variable="AZURE_OPENAI_AD_TOKEN",
    ),
}
BASE_URL_VARIABLES = {  # which each protocol's SDK reads for itself
    "openai": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "gemini": "GOOGLE_GEMINI_BASE_URL",
}


def providers() -> dict[str, Row]:
    named = settings.load().get("endpoints", {})
    return _BUILT_IN | {name: _named_endpoint(name, table) for name, table in named.items()}


def choose(choice: ModelChoice) -> tuple[Endpoint, Row]:
    """Settles everything but the key, without the wait for an SDK's import."""
    saved, rows = settings.load(), providers()
    usual = saved.get("provider", DEFAULT_PROVIDER)
    name = choice.provider or os.environ.get("LLMBOX_PROVIDER") or usual
    if name not in rows:
        reason = f"Unknown provider {name!r}. Choose from: {', '.join(rows)}."
        raise settings.problem(reason) if name == usual else UsageError(reason)
    row = rows[name]
    saved = saved if name == usual else {}  # one provider's key must not go to another's server
    model = choice.model or os.environ.get("LLMBOX_MODEL") or saved.get("model")
    sdk_variable = row.url_variable(model or row.default_model or "")
    saved_url = None if os.environ.get(sdk_variable or "") else saved.get("base_url")
    base_url = choice.base_url or saved_url
    if base_url and row.module == "local":
        raise UsageError(f"--provider {name} uses no server. For one, pass --provider openai.")
    if base_url and not _is_url(base_url):
        reason = f"must start with https:// or http://: {base_url}"
        raise UsageError(f"--base-url {reason}") if choice.base_url else _bad("base_url", reason)
    key_variable = choice.key_variable
    if key_variable and not _is_variable(key_variable):
        raise UsageError(f"--key-variable {_NOT_THE_KEY}")
    if not key_variable and base_url == saved.get("base_url"):  # it was saved for that server
        key_variable = saved.get("key_variable")
        if key_variable and not _is_variable(key_variable):
            raise _bad("key_variable", _NOT_THE_KEY)
    compatible_server = name == "openai" and bool(base_url)
    wishes = choice.tools, row.tools, settings.load().get("tools"), True
    endpoint = Endpoint(
        name,
        model or ("" if compatible_server else row.default_model or ""),
        base_url or row.base_url,
        needs_key=bool(key_variable) or (row.needs_key and base_url in (None, "", row.base_url)),
        context_window=saved.get("context_window", row.context_window),
        key_only=row.base_url is not None or row.module in setup.MODULES,
        tools=row.module != "local" and next(x for x in wishes if x is not None),
        key_variable=key_variable or None,
        max_output_tokens=saved.get("max_output_tokens", row.max_output_tokens),
    )
    if endpoint.max_output_tokens is not None and endpoint.max_output_tokens < 1:
        raise _bad("max_output_tokens", "must be at least 1")
    return endpoint, row


def own_keys(choice: ModelChoice) -> list[str]:
    """Every key that llmbox itself may use, whichever provider is chosen."""
    saved = settings.load()
    variables = [name for row in _BUILT_IN.values() for name in row.key_variables]
    variables += (x.get("key_variable", "") for x in (saved, *saved.get("endpoints", {}).values()))
    variables += (choice.key_variable or "", *_OTHER_KEY_VARIABLES)
    keys = [choice.api_key or "", *(os.environ.get(name, "") for name in variables)]
    return [*{key.strip() for key in keys} - {""}]


def checked_key(variable: str, given: str) -> str | None:
    key = given.strip()
    if not (key.isascii() and key.isprintable()):  # the SDK's complaint would quote the key
        raise UsageError(f"{variable} has a character that no key has. Copy the key again.")
    return key or None


def _named_endpoint(name: str, table: dict[str, Any]) -> Row:
    key, protocol = f"endpoints.{name}", table.get("protocol", "openai")
    if not _is_url(table.get("base_url", "")):
        raise _bad(f"{key}.base_url", "is needed, and must start with https:// or http://")
    if protocol not in BASE_URL_VARIABLES:
        raise _bad(f"{key}.protocol", f"must be one of: {', '.join(BASE_URL_VARIABLES)}")
    if not _is_variable(table.get("key_variable", "_")):
        raise _bad(f"{key}.key_variable", _NOT_THE_KEY)
    return Row(
        protocol,
        table.get("model"),
        table.get("key_variable"),
        base_url=table["base_url"],
        context_window=table.get("context_window"),
        tools=table.get("tools"),
        max_output_tokens=table.get("max_output_tokens"),
    )


def _is_variable(text: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_]\w*", text, re.ASCII))


def _is_url(text: str) -> bool:
    return text.startswith(("http://", "https://"))


def _bad(key: str, reason: str) -> UsageError:
    return settings.problem(f"{key} {reason}")
