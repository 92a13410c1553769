"""A model that runs on this machine's CPU, with no key."""

import asyncio
import io
import json
import os
import re
import sys
from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from llmbox.errors import Error, ProviderError, UsageError
from llmbox.outcomes import Usage
from llmbox.providers import failures
from llmbox.providers.protocol import (
    Downloading,
    Endpoint,
    Loading,
    Message,
    Prompt,
    ProviderEvent,
    Reply,
    Text,
)
from llmbox.system.memory import free_memory
from llmbox.system.threads import in_thread

_FILES = ["*.json", "*.safetensors", "*.jinja", "tokenizer.model"]
_MEMORY_TO_RUN = 1.7  # times the size of the download
_START = "import sys; sys.path += sys.argv[3:]; from llmbox.providers import runner; runner.main()"
# A small model goes on to invent the script's output, and every token of that takes time.
_WHOLE_SCRIPT = re.compile(
    r"^```(js|javascript)\n.*?^```", re.DOTALL | re.MULTILINE | re.IGNORECASE
)


class Local:
    """mistral.rs remembers each request, which makes the next round quick, and on a CPU it never
    forgets one. So each question gets a process of its own, which Ctrl-C can also end at once.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self._model = endpoint.model
        self._process: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()

    async def stream(self, prompt: Prompt) -> AsyncGenerator[ProviderEvent, None]:
        if prompt.messages[-1].images:
            raise UsageError("The local model cannot see images. Choose another --provider.")
        async with self._turn:
            if prompt.is_opening:
                await self.aclose()
            try:
                if self._process is None:
                    download = _Download(self._model)
                    folder = in_thread(download.folder)
                    while not (await asyncio.wait([folder], timeout=0.2))[0]:
                        if progress := download.progress():
                            yield progress
                    path = folder.result()
                    yield Loading(self._model)
                    await self._start(path)
                text = ""
                self._send(prompt)
                while "text" in (said := await self._receive()):
                    text += said["text"]
                    yield Text(said["text"])
            except BaseException:
                await self.aclose()
                raise
        yield _reply(prompt, text, said)

    async def list_models(self) -> list[str]:
        """Those that are already downloaded."""
        from huggingface_hub import scan_cache_dir

        cached = (await in_thread(scan_cache_dir)).repos
        return sorted(each.repo_id for each in cached if each.repo_type == "model")

    async def aclose(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(psutil.Error):
                for each in [*(top := psutil.Process(process.pid)).children(), top]:
                    each.kill()
            await process.communicate()

    async def _start(self, folder: str) -> None:
        command = [sys.executable, "-P", "-c", _START, self._model, folder, *filter(None, sys.path)]
        self._process = await asyncio.create_subprocess_exec(
            *command,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            start_new_session=True,
        )
        if reason := (await self._receive()).get("error"):
            raise UsageError(f"Cannot load the model in {folder}: {reason}")

    def _send(self, prompt: Prompt) -> None:
        assert self._process and self._process.stdin
        messages = [{"role": "system", "content": prompt.system}]
        messages += [{"role": each.role, "content": each.text} for each in prompt.messages]
        request = {"messages": messages, "script_first": prompt.script_first}
        self._process.stdin.write(json.dumps(request).encode() + b"\n")

    async def _receive(self) -> dict[str, Any]:
        assert self._process and self._process.stdout
        if not (line := await self._process.stdout.readline()):
            raise ProviderError(
                "The local model's process died, most likely for want of memory. Close other"
                " programs, or choose a smaller --model."
            )
        return dict(json.loads(line))


def _reply(prompt: Prompt, text: str, ending: dict[str, Any]) -> Reply:
    if reason := ending.get("error"):
        if failures.is_overflow(reason):
            raise failures.ContextOverflowError(reason.partition(",")[0])
        raise ProviderError(f"The local model failed: {reason}")
    if prompt.script_first and not _WHOLE_SCRIPT.search(text):
        text = text.rstrip("`\n") + "\n```"  # the stop sequence took the closing fence
    usage, reason = Usage(*ending["usage"]), ending["reason"]
    return Reply(
        Message("assistant", text), usage, "cut off" if reason == "length" else "end", reason
    )


class _Download:
    def __init__(self, model: str) -> None:
        self._model = model
        self._meters: list[Any] = []

    def folder(self) -> str:
        """The network is used only while the model is not wholly in the cache."""
        from huggingface_hub import snapshot_download

        if os.path.isdir(path := os.path.expanduser(self._model)):
            return path
        fetch = partial(snapshot_download, self._model, allow_patterns=_FILES)
        with suppress(OSError, ValueError):
            cached = Path(str(fetch(local_files_only=True)))
            # Another program may have fetched only some of its files, such as the tokenizer.
            if (cached / "config.json").exists() and any(cached.glob("*.safetensors")):
                return str(cached)
        try:
            planned: Any = fetch(dry_run=True, tqdm_class=self._silent_meter())
            self._require_memory(sum(each.file_size for each in planned))
            return str(fetch(tqdm_class=self._silent_meter()))
        except UsageError:
            raise
        except Exception as error:
            raise _download_error(self._model, error) from error

    def _require_memory(self, size: int) -> None:
        needed, free = size * _MEMORY_TO_RUN, free_memory() + psutil.swap_memory().free
        if needed > free:
            raise UsageError(
                f"{self._model} needs about {needed / 1e9:.1f} GB of memory, and"
                f" {free / 1e9:.1f} GB are free, so it was not downloaded. Close other programs, or"
                " try --model HuggingFaceTB/SmolLM2-135M-Instruct."
            )

    def progress(self) -> Downloading | None:
        sized = [meter for meter in self._meters if meter.unit == "B" and meter.total]
        meter = max(sized, key=lambda each: each.n, default=None)
        return (
            Downloading(self._model, int(meter.n), int(meter.total)) if meter is not None else None
        )

    def _silent_meter(self) -> Any:
        from tqdm import tqdm

        meters = self._meters

        class Meter(tqdm):  # type: ignore[type-arg]
            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(*args, **{**options, "file": io.StringIO()})
                meters.append(self)

        return Meter


def _download_error(model: str, error: BaseException) -> Error:
    """The hub's library wraps the cause in an error about its own workings."""
    import httpx2
    from huggingface_hub.errors import DryRunError, LocalEntryNotFoundError

    while isinstance(error, DryRunError | LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    status = getattr(getattr(error, "response", None), "status_code", 0)
    cause = str(error).strip().partition("\n")[0] or type(error).__name__
    message = f"Cannot download {model} from Hugging Face: {cause}"
    if isinstance(error, httpx2.TransportError) or status in (408, 429) or status >= 500:
        return failures.TransientError(message)
    advice = (
        "--model takes a Hugging Face id or a folder, with weights as safetensors."
        " A gated or private model needs HF_TOKEN."
    )
    return UsageError(
        f"{message}\n{advice}" if status or isinstance(error, ValueError) else message
    )


connect = Local
