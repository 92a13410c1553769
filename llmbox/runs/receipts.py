"""A whole receipt: the common sections around those of the registry's capabilities."""

from collections.abc import Iterator
from typing import Any

from llmbox.capabilities.registry import GRANTS
from llmbox.effects.receipt import DENIED, MASKED, READ, SKIPPED, WRITTEN, Listed, Section
from llmbox.history.record import Record, revive

SECTIONS: tuple[Section[Any], ...] = (
    READ,
    WRITTEN,
    *(section for grant in GRANTS for section in grant.TRAITS.receipt),
    DENIED,
    SKIPPED,
    MASKED,
)


def entries(receipt: Listed, section: Section[Any]) -> tuple[Any, ...]:
    return tuple(revive(section.entry, each) for each in receipt.get(section.name, ()))


def totals(receipt: Listed) -> dict[str, int]:
    counted = receipt.get("totals", {})
    return {name: counted.get(name, 0) for section in SECTIONS for name in section.totals}


def summaries(receipt: Listed) -> list[str]:
    counts = totals(receipt)
    used = (each for each in SECTIONS if counts[each.totals[0]])
    return [each.summary(entries(receipt, each), counts) for each in used]


def descriptions(receipt: Listed, stories: bool) -> Iterator[str]:
    for section in (each for each in SECTIONS if each.is_story == stories):
        yield from map(section.describe, entries(receipt, section))


def report(record: Record) -> dict[str, Any]:
    """What --json prints. It has every section, used or not."""
    listed = {each.name: record.receipt.get(each.name, []) for each in SECTIONS}
    return record.report(listed | {"totals": totals(record.receipt)})
