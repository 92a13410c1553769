import os
from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

from llmbox.capabilities.protocol import Capability, Flag, Scope, Traits
from llmbox.config.folders import settings_folder
from llmbox.sources.mounts.mounts import Mounts

_SKILLS = Flag("--skills/--no-skills", "Offer your skills, and those of the mounts.")


@dataclass(frozen=True)
class SkillsGrant:
    """On by default, since a skill grants nothing."""

    TRAITS: ClassVar = Traits()

    skills: Annotated[bool, _SKILLS] = True

    def describe(self) -> dict[str, str]:
        return {}

    def for_subagent(self, parts: frozenset[str], effects: bool) -> Self:
        return self

    async def open(self, scope: Scope) -> Capability | None:
        mounts = scope.own.get(Mounts)
        if not (self.skills and (mounts or os.path.isdir(settings_folder() / "skills"))):
            return None
        from llmbox.capabilities.skills.host import Skills, find_skills

        found = find_skills(mounts, scope.complain)
        return Skills(found, scope.asked) if found else None


GRANT = SkillsGrant
