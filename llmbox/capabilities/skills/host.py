import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from llmbox.capabilities.protocol import Needs
from llmbox.errors import CallError
from llmbox.sandbox.capability import Call, Method, Refusal, Result
from llmbox.sources.mounts import documents
from llmbox.sources.mounts.documents import DocumentFolder, MountedFolder, Unusable
from llmbox.sources.mounts.mounts import Mounts


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    text: str
    source: DocumentFolder
    folder: str
    is_offered: bool  # otherwise only the person can ask for it


def find_skills(mounts: Mounts | None, complain: Callable[[str], None]) -> dict[str, Skill]:
    def load(source: DocumentFolder, folder: str) -> Skill:
        found = documents.parse(documents.read_text(source, f"{folder}/SKILL.md"), folder)
        is_offered = str(found.fields.get("disable-model-invocation")).lower() not in (
            "true",
            "yes",
        )
        return Skill(found.name, found.description, found.body, source, folder, is_offered)

    sources = documents.folders_named("skills", mounts, ".llmbox", ".agents", ".claude")
    return documents.collect(sources, load, complain)


class Skills:
    folder = Path(__file__).parent

    def __init__(self, skills: Mapping[str, Skill], asked: Sequence[str]) -> None:
        self._skills, self._asked = skills, asked
        self._offered = [each for each in skills.values() if each.is_offered]
        self.methods: dict[str, Method] = {"skills.load": self._load}

    @property
    def description(self) -> str:
        lines = "\n".join(f"// - {each.name}: {each.description}" for each in self._offered)
        return (self.folder / "api.d.ts").read_text("utf-8").replace("// $skills", lines)

    def forget_use(self) -> None:
        """Its use counts as a use of the mounts."""

    def needs(self) -> Needs:
        return Needs()

    async def _load(self, call: Call) -> Result:
        name, file = call.argument("name", str), call.optional("file", str)
        if not (skill := self._skills.get(name)):
            names = ", ".join(each.name for each in self._offered)
            raise CallError("ENOENT", f"No skill is named {name!r}. There are: {names}")
        named = re.compile(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])")
        if not skill.is_offered and self._asked and not any(map(named.search, self._asked)):
            reason = "it has disable-model-invocation, so the user must name it"
            raise Refusal(name, reason, f"the skill {name}")
        if isinstance(skill.source, MountedFolder):  # it is found only if its whole mount is given
            skill.source.mounts.footprint.is_unknown = True
        if file is None:
            return _whole(skill.text)
        if file.startswith("/") or any(each.startswith(".") for each in PurePath(file).parts):
            reason = "only files in the skill's own folder can be loaded, and no dotfiles"
            raise Refusal(file, reason, f"'{file}'")
        try:
            return _whole(documents.read_text(skill.source, f"{skill.folder}/{file}"))
        except (OSError, ValueError):
            raise CallError("ENOENT", f"The skill {name} has no file {file!r}") from None
        except Unusable as error:
            raise CallError("EINVAL", f"{file!r} cannot be loaded: {error}") from error


def _whole(text: str) -> Result:
    """Instructions with their middle cut out would mislead."""
    return Result(body=text, allowance=len(text))
