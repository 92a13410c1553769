"""Puts a question into a conversation, after what it continues and with the preview."""

from collections.abc import Callable

from llmbox.agent.conversation import Conversation
from llmbox.config.options import LoopOptions
from llmbox.history.record import Record
from llmbox.providers.model import Model
from llmbox.runs.assembly import Assembly
from llmbox.runs.question import Question

_SMALL_PREVIEW = 1200  # each token costs the local model time and memory


async def pose(
    question: Question,
    model: Model,
    earlier: Record | None,
    assembly: Assembly,
    options: LoopOptions,
    allow: Callable[[Model], None],
) -> Conversation:
    conversation = Conversation(
        model, assembly.wording(options, model.row.small), assembly.redactor, allow
    )
    ledger, unchanged = assembly.scope.gate.ledger, False
    if earlier:
        setting = (model.endpoint.provider, model.endpoint.model, conversation.system)
        unchanged = (earlier.provider, earlier.model, earlier.system) == setting
        conversation.resume(earlier.messages, earlier.context_tokens, unchanged)
        ledger.files_read.update(earlier.files_read)
    text, preview = question.text, ""
    assembly.scope.asked.append(text)
    if options.preview and model.row.small:  # to it, a listing is only a distraction
        preview = await assembly.preview(text, with_listings=False)
    if options.preview and not preview:
        preview = await assembly.preview(text, with_listings=not unchanged)
        if model.row.small and len(preview) > _SMALL_PREVIEW:
            preview = preview[:_SMALL_PREVIEW].rpartition("\n")[0]
    context = [preview, assembly.reminders(), *question.context]
    conversation.pose(text, "\n\n".join(filter(None, context)), question.images)
    return conversation
