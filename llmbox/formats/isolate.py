"""A V8 isolate in the reader, for loops that Python is too slow for. It runs no script."""

import functools
import json
import threading
from collections.abc import Iterable
from pathlib import Path

from llmbox.sandbox.worker.engine import Engine, Isolate

one_at_a_time = threading.Lock()


@functools.cache
def loaded(path: Path) -> tuple[Isolate, memoryview]:
    """With the `buffer` that the file exports. Its exports are the global named after it."""
    isolate = _started()
    code = path.read_text("utf-8")
    isolate.evaluate(f"((exports) => {{{code}\n}})(globalThis.{path.stem} = {{}})")
    return isolate, isolate.share(isolate.evaluate(f"{path.stem}.buffer"))


def with_modules(files: Iterable[Path], main: str) -> str:
    """Loads modules that `require` one another. Gives code for the exports of `main`."""
    sources = {f"{each.parent.name}/{each.stem}": each.read_text("utf-8") for each in files}
    loader = Path(__file__).with_name("modules.js").read_text("utf-8")
    with one_at_a_time:
        _started().evaluate(f"globalThis.modules = ({loader}\n)({json.dumps(sources)}), 0")
    return f"modules({json.dumps(main)})"


def text_of(exports: str, question: str) -> str:
    """What its `answer` gives."""
    with one_at_a_time:
        answer = f"{exports}.answer({json.dumps(question)})"
        code = f"Uint16Array.from({answer}.split(''), (each) => each.charCodeAt(0)).buffer"
        return bytes(_started().share(_started().evaluate(code))).decode("utf-16-le", "replace")


@functools.cache
def _started() -> Isolate:
    engine = Engine()
    engine.start(64)
    isolate = Isolate(engine, lambda: None, lambda: None)
    code = (Path(__file__).parents[1] / "sandbox/runtime/wasm.js").read_text("utf-8")
    isolate.evaluate(f"((exports) => {{{code}\n}})(globalThis.wasm = {{}})")
    return isolate
