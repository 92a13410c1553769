"""The providers by name, and the choice among them."""

import os
from dataclasses import dataclass

from llmbox.errors import UsageError
from llmbox.options import ModelChoice
from llmbox.providers.protocol import Endpoint


@dataclass(frozen=True)
class Row:
    module: str  # in this package; it has `connect(endpoint)`
    default_model: str
    key_variable: str | None
    seller: str | None = None  # its name in genai-prices
    small: bool = False  # its models need worked examples, and every token of prompt is slow


DEFAULT_PROVIDER = "anthropic"
PROVIDERS = {
    "anthropic": Row("anthropic", "claude-sonnet-4-6", "ANTHROPIC_API_KEY", "anthropic"),
    "gemini": Row("gemini", "gemini-4-hydrogen", "GEMINI_API_KEY", "google"),
    "openai": Row("openai", "gpt-6.2-sol", "OPENAI_API_KEY", "openai"),
    "local": Row("local", "HuggingFaceTB/SmolLM2-1.7B-Instruct", None, small=True),
}


def choose(choice: ModelChoice) -> Endpoint:
    """Settles the provider, model and key, without the wait for an SDK's import."""
    name = choice.provider or os.environ.get("LLMBOX_PROVIDER") or DEFAULT_PROVIDER
    if name not in PROVIDERS:
        raise UsageError(f"Unknown provider {name!r}. Choose from: {', '.join(PROVIDERS)}.")
    row = PROVIDERS[name]
    model = choice.model or os.environ.get("LLMBOX_MODEL")
    if choice.base_url and row.key_variable is None:
        raise UsageError(f"--provider {name} uses no server. For one, pass --provider openai.")
    if choice.base_url and not choice.base_url.startswith(("http://", "https://")):
        raise UsageError(f"--base-url must start with https:// or http://: {choice.base_url}")
    compatible_server = name == "openai" and bool(choice.base_url)
    if compatible_server and not model:
        raise UsageError("--base-url needs --model too: the name that the server knows it by.")
    key = _key(row.key_variable, required=not compatible_server) if row.key_variable else None
    return Endpoint(name, model or row.default_model, choice.base_url, key)


def _key(variable: str, required: bool) -> str | None:
    key = os.environ.get(variable, "").strip()
    if required and not key:
        raise UsageError(
            f"{variable} is not set. Set it, choose another --provider, or try llmbox without"
            " a key: --provider local"
        )
    if not (key.isascii() and key.isprintable()):  # the SDK's complaint would quote the key
        raise UsageError(f"{variable} has a character that no key has. Copy the key again.")
    return key or None
