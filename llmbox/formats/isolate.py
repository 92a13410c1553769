"""A V8 isolate in the reader, for loops that Python is too slow for. It runs no script."""

import functools
import threading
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


@functools.cache
def _started() -> Isolate:
    engine = Engine()
    engine.start(64)
    isolate = Isolate(engine, lambda: None, lambda: None)
    code = (Path(__file__).parents[1] / "sandbox/runtime/wasm.js").read_text("utf-8")
    isolate.evaluate(f"((exports) => {{{code}\n}})(globalThis.wasm = {{}})")
    return isolate
