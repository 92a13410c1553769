"""The kinds of subagent, each from a Markdown file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from llmbox.capabilities.protocol import Scope, Subagent
from llmbox.sources.mounts import documents
from llmbox.sources.mounts.documents import DocumentFolder, OwnFolder, Unusable
from llmbox.sources.mounts.mounts import Mounts

_KEYS = ("name", "description", "model", "grants", "effects")
_BUILT_IN = OwnFolder(Path(__file__).with_name("built_in"))


@dataclass(frozen=True)
class Profile:
    name: str
    description: str
    subagent: Subagent


def find_profiles(scope: Scope) -> dict[str, Profile]:
    """No file can take a built-in name, so `explore` never has effects."""
    sources = [_BUILT_IN, *documents.folders_named("agents", scope.own.get(Mounts), ".llmbox")]
    return documents.collect(sources, partial(_load, scope.all_parts), scope.complain)


def _load(parts: Sequence[str], source: DocumentFolder, file: str) -> Profile:
    if not file.endswith(".md"):
        raise FileNotFoundError
    found = documents.parse(documents.read_text(source, file), file.removesuffix(".md"))
    if source is not _BUILT_IN and f"{found.name}.md" in _BUILT_IN.names():
        raise Unusable(f"{found.name} is built in, so give it another name")
    # A misspelt limit must not leave the agent with everything.
    if unknown := [key for key in found.fields if key not in _KEYS]:
        raise Unusable(f"it has the unknown key {unknown[0]}. There can be: {', '.join(_KEYS)}")
    model, effects = found.fields.get("model", ""), found.fields.get("effects", "true")
    keeps = found.fields.get("grants", list(parts))
    keeps = keeps.replace(",", " ").split() if isinstance(keeps, str) else keeps
    if not isinstance(keeps, list) or any(each not in parts for each in keeps):
        raise Unusable(f"grants must be a list of any of: {', '.join(parts)}")
    if effects not in ("true", "false") or not isinstance(model, str):
        raise Unusable("effects must be true or false, and model a name")
    is_own = isinstance(source, OwnFolder)
    subagent = Subagent(found.body, model or None, is_own, frozenset(keeps), effects == "true")
    return Profile(found.name, found.description, subagent)
