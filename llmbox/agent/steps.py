"""What a reply asks for, whether by calls of the tool or in its text."""

from dataclasses import dataclass

from llmbox.agent.replies import find_script, may_be_quoted
from llmbox.providers import tool
from llmbox.providers.protocol import Message, ToolCall
from llmbox.system.wording import fenced


@dataclass(frozen=True)
class Step:
    """A round's worth: a script, or else what the model must be told."""

    code: str | None
    prose: str = ""
    call: ToolCall | None = None
    notes: tuple[str, ...] = ()  # the titles of things to say
    fault: str = ""  # for the person, and for the notes


def steps_of(reply: Message, takes_json: bool = False, has_called: bool = False) -> list[Step]:
    """None at all, if it is an answer. With `takes_json`, the answer is to be JSON.

    A model that `has_called` the tool knows how to, so code in its prose is not run unasked.
    """
    if reply.calls:
        return [_called(x, "" if at else reply.text.strip()) for at, x in enumerate(reply.calls)]
    if not (found := find_script(reply.text)) or (takes_json and found.may_be_data):
        return []
    if found.code is None or (has_called and may_be_quoted(found, reply.text)):
        fault = "It is not clear whether the reply is a script or an answer."
        return [Step(None, notes=("near miss",), fault=fault)]
    return [Step(found.code, found.prose, notes=("skipped",) * found.skipped_blocks)]


def _called(call: ToolCall, prose: str) -> Step:
    code = tool.arguments_of(call).get("code")
    if call.name == tool.NAME and isinstance(code, str):
        return Step(code, prose, call)
    fault = "The call's arguments are malformed."
    if call.name != tool.NAME:
        fault = f"There is no tool {call.name[:80]!r}."
    return Step(None, prose, call, ("bad call",), fault)


def as_text(message: Message) -> Message:
    """As a model with no tool would have had it, and in no provider's own form."""
    parts = [*(each.text for each in message.results), message.text]
    for call in message.calls:
        code = _called(call, "").code
        parts.append("(A call that was not valid.)" if code is None else fenced(code, "js"))
    return Message(message.role, "\n\n".join(filter(None, parts)), images=message.images)
