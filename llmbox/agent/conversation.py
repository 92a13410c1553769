"""The messages so far, only ever added to: signed thinking is bound to what came before it."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial

from llmbox.agent.events import Event, Notice
from llmbox.agent.prompt import Wording
from llmbox.agent.replies import find_script
from llmbox.agent.steps import Step, as_text, steps_of
from llmbox.agent.summary import summarise
from llmbox.errors import ProviderError
from llmbox.providers.failures import (
    ContextOverflowError,
    RejectedError,
    SlipError,
    ToolsRejectedError,
)
from llmbox.providers.images import Image
from llmbox.providers.model import Model
from llmbox.providers.protocol import Message, Prompt, Reply, ToolResult
from llmbox.providers.retries import stream_with_retries
from llmbox.redaction.redactor import Redactor

_ATTEMPTS = 3
_NEARLY_FULL = 0.8
_CHARACTERS_PER_TOKEN = 3  # logs and code are denser than prose


class Conversation:
    """Whatever is said to the model passes `redactor` here."""

    def __init__(
        self, model: Model, wording: Wording, redactor: Redactor, allow: Callable[[Model], None]
    ) -> None:
        """`allow` raises if there may be no more requests."""
        self.redactor = redactor
        self._model, self._allow = model, partial(allow, model)
        self.wording = wording
        self._uses_tools = model.takes_tools
        self.system = _encodable(redactor.send(wording.system(self._uses_tools)))
        self._examples: list[Message] = []
        self.question = ""
        self._has_new_images = self._has_slipped = False
        self.messages: list[Message] = []
        self.steps: list[Step] = []  # that the last reply asks for
        self.tokens = 0  # up to the end of the last reply, as the provider counted them

    def resume(self, messages: Sequence[Message], tokens: int, unchanged: bool) -> None:
        """Calls, and a provider's own forms, hold only under the same model and system prompt."""
        self.tokens = tokens
        for message in redacted(
            messages if unchanged else [*map(as_text, messages)], self.redactor
        ):
            if message.role == "user" and not message.results:  # it may be a killed run's last
                self.say(message.text, message.images)
            else:
                self.messages.append(message)

    def pose(self, question: str, context: str, images: Sequence[Image]) -> None:
        question, context = self.redactor(question), self.redactor(context)
        self.question, self._examples = question, self.wording.examples(question)
        self._has_new_images = bool(images)
        self.say(self.wording.question(question, context), images)

    def say(self, text: str, images: Sequence[Image] = ()) -> None:
        self._answer_calls(self.wording.say("interrupted"))
        text, last = self._outgoing(text), self._take_unanswered()
        text = "\n\n".join(filter(None, [last.text, text]))
        self.messages.append(replace(last, text=text, images=(*last.images, *images)))

    def tell(self, step: Step, text: str, is_error: bool) -> None:
        """What came of it."""
        if not step.call:
            return self.say(text)
        result = ToolResult(step.call.id, step.call.name, self._outgoing(text), is_error)
        last = self._take_unanswered()
        return self.messages.append(replace(last, results=(*last.results, result)))

    def break_off(self, effects: Sequence[str]) -> None:
        """So that it can be resumed, however the run ended."""
        last, told = self.messages[-1], self.wording.interruption(effects)
        if last.role == "assistant" and not last.calls and find_script(last.text):
            self.say(told)
        self._answer_calls(told)

    def prompt(self, opening: bool = True) -> Prompt:
        messages = [*self._examples, *self.messages]
        script_first = opening and bool(self._examples)
        return Prompt(self.system, messages, script_first, self._uses_tools, opening)

    def _outgoing(self, text: str) -> str:
        """Placeholders are explained once, where the first one appears."""
        text, about = _encodable(self.redactor.send(text)), self.wording.say("placeholders")
        if self.redactor.sent and not any(
            about in x for x in (text, *(as_text(m).text for m in self.messages))
        ):
            return f"{about}\n\n{text}"
        return text

    def _take_unanswered(self) -> Message:
        """Some servers want strict turns."""
        is_users = self.messages and self.messages[-1].role == "user"
        return self.messages.pop() if is_users else Message("user", "")

    def _answer_calls(self, first: str) -> None:
        """Those that have no result yet."""
        recent = self.messages[-2:]
        recent = recent[1:] if recent[1:] and recent[1].role == "assistant" else recent
        calls = [call for each in recent for call in each.calls]
        for at, call in enumerate(calls[sum(len(each.results) for each in recent) :]):
            self.tell(Step(None, call=call), self.wording.say("not run") if at else first, True)

    async def get_reply(self, opening: bool) -> AsyncGenerator[Event, None]:
        """Afterwards the last message is a whole reply. What no longer fits is summarised first."""
        overflow = None
        if not self._is_nearly_full():
            try:
                async with aclosing(self._request(opening)) as events:
                    async for event in events:
                        yield event
                return
            except ContextOverflowError as error:
                if len(self.messages) == 1:
                    raise
                overflow = error
        try:
            for step in (self._start_afresh(), self._request(opening)):
                async with aclosing(step):
                    async for event in step:
                        yield event
        except ProviderError as error:
            raise overflow or error from None

    async def _request(self, opening: bool) -> AsyncGenerator[Event, None]:
        """What the server will not take is left out, where the question can do without it."""
        while True:
            try:
                async with aclosing(self._whole_reply(opening)) as events:
                    async for event in events:
                        yield event
                return
            except ToolsRejectedError as error:
                if not self._uses_tools:
                    raise
                self._do_without_tools()
                yield Notice(f"The server rejected the tool, so scripts go in fences. {error}")
            except RejectedError as error:
                if "encrypted" in str(error) and any(each.native for each in self.messages):
                    self.messages = [*map(as_text, self.messages)]  # it was made for another key
                    continue
                if not self._drop_images() or self._has_new_images:
                    raise
                yield Notice(f"Earlier pictures are left out from now on. {error}")

    def _do_without_tools(self) -> None:
        self._uses_tools = self._model.takes_tools = False
        self.system = _encodable(self.redactor.send(self.wording.system(False)))
        self.messages = [*map(as_text, self.messages)]

    def _drop_images(self) -> bool:
        """Signatures would not survive that. Says whether there were any."""
        if had_any := any(each.images for each in self.messages):
            gone = self.wording.say("picture left out")
            self.messages = [
                replace(x, text=f"{gone}\n\n{x.text}", images=()) if x.images else x
                for x in map(as_text, self.messages)
            ]
        return had_any

    async def _whole_reply(self, opening: bool) -> AsyncGenerator[Event, None]:
        """After a reply that cannot be used, the model is told why, and is asked again."""
        for attempt in range(1, _ATTEMPTS + 1):
            attempts = stream_with_retries(self._model, self.prompt(opening), self._allow)
            try:
                async with aclosing(attempts) as events:
                    async for event in events:
                        if isinstance(event, Reply):
                            reply = event
                        else:
                            yield event
            except SlipError as slip:
                if attempt == _ATTEMPTS:
                    raise ProviderError(
                        f"{slip}, {_ATTEMPTS} times. Choose another --model."
                    ) from slip
                yield Notice(self._tell_of(slip))
                continue
            self._add(reply)
            if reply.stop == "end":
                return
            yield Notice(f"The reply was cut off ({reply.reason}), so it was not used.")
            if reply.message.calls:
                self._answer_calls(self.wording.say("cut off"))
            else:
                self.say(
                    self.wording.say("cut off thinking" if reply.message.is_empty else "cut off")
                )
        raise ProviderError(
            f"The model's reply was cut off at its length limit {_ATTEMPTS} times."
            " Ask for less at once, set max_output_tokens in config.toml, or change --model."
        )

    def _add(self, reply: Reply) -> None:
        message = self._nothing if reply.message.is_empty else reply.message
        schema = self.wording.schema
        has_called = self._uses_tools and any(each.calls for each in self.messages)
        self.steps = steps_of(message, schema is not None, has_called)
        is_run = any(each.code is not None for each in self.steps)
        found = is_run and not message.calls and find_script(message.text)
        self.messages.append(replace(message, text=found.kept) if found else message)
        self.tokens = reply.usage.input_tokens + reply.usage.output_tokens

    @property
    def _nothing(self) -> Message:
        """Providers refuse an empty turn, and some a user's turn straight after a tool's result."""
        return Message("assistant", self.wording.say("no reply"))

    def _tell_of(self, slip: SlipError) -> str:
        """Gives what to tell the person. After a second slip, the tool is given up."""
        gives_up, self._has_slipped = self._has_slipped and self._uses_tools, True
        if gives_up:
            self._do_without_tools()
        self.messages.append(self._nothing)
        how = self.wording.say("with the tool" if self._uses_tools else "with fences")
        self.say(self.wording.say("slip", fault=str(slip).replace("The model's", "Your"), how=how))
        return f"{slip}, so it is asked again{', with scripts in fences' * gives_up}."

    def _is_nearly_full(self) -> bool:
        if len(self.messages) == 1 or not (window := self._model.context_window()):
            return False
        expected = self.tokens + len(as_text(self.messages[-1]).text) // _CHARACTERS_PER_TOKEN
        return expected > window * _NEARLY_FULL

    async def _start_afresh(self) -> AsyncGenerator[Event, None]:
        """All but the last message become a summary."""
        yield Notice("The conversation is near the model's context limit. Summarising it…")
        *earlier, last = map(as_text, self.messages)
        async with aclosing(summarise(self._model, self.wording, earlier, self._allow)) as events:
            async for event in events:
                if isinstance(event, Reply):
                    summary = self.wording.wrap("summary", event.message.text.strip())
                else:
                    yield event
        self.messages, self.tokens = [], 0
        self.say(self.wording.say("summary", summary=summary, question=self.question))
        self.say(last.text, last.images)
        yield Notice("The model now has that summary in place of the earlier messages.")


def redacted(messages: Sequence[Message], redactor: Redactor) -> tuple[Message, ...]:
    """If that changes any, all become plain text, since signatures would no longer hold."""
    plain = tuple(map(as_text, messages))
    clean = tuple(replace(each, text=redactor(each.text)) for each in plain)
    return tuple(messages) if clean == plain else clean


def _encodable(text: str) -> str:
    """File names and arguments that are not UTF-8 reach Python as lone surrogates."""
    return text.encode(errors="backslashreplace").decode()
