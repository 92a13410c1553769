"""The one file that knows mini-racer.

It calls the package's C library directly. The Python layer above that library has no synchronous
callbacks, hangs on some return values, and costs an asyncio import and a thread in every worker.
The C interface is private, so pyproject.toml pins the version and tests/sandbox/test_engine.py
checks what is relied on here.
"""

import ctypes
import os
import sys
from collections.abc import Callable
from ctypes import c_char_p, c_size_t, c_uint8, c_uint64, c_void_p
from importlib.machinery import PathFinder
from queue import Empty, SimpleQueue

_FLAGS = (
    "--single-threaded",  # no threads until the isolate is made, so Landlock covers them all
    "--experimental-wasm-stringref",  # runtime/memory.js
    "--no-liftoff",  # WebAssembly is compiled well at once: no thread would do it later
    "--turbolev",  # in this build, the default top-tier compiler does not inline even charCodeAt
    "--max-semi-space-size=4",  # a nursery that stays in the processor's cache
    "--enable-experimental-regexp_engine-on-excessive-backtracks",
)
_LARGEST_HEAP_MB = 4096
_TASK, _CALLBACK = 0, 1  # why the library is calling us
_BOOLEAN, _STRING, _FIRST_EXCEPTION = 2, 5, 200  # its type tags


class _Value(ctypes.Structure):
    _pack_ = 1
    _layout_ = "ms"
    _fields_ = (("data", c_uint64), ("length", c_size_t), ("type", c_uint8))


_Listener = ctypes.CFUNCTYPE(None, c_uint64, c_void_p)
_SIGNATURES = {  # name: (result, arguments); a void pointer is a handle to a _Value
    "mr_init_v8": (None, [c_char_p, c_char_p]),
    "mr_v8_version": (c_char_p, []),
    "mr_init_context": (c_uint64, [_Listener]),
    "mr_alloc_string_val": (c_void_p, [c_uint64, c_char_p, c_uint64, c_uint8]),
    "mr_make_js_callback": (c_void_p, [c_uint64, c_uint64]),
    "mr_array_push": (c_void_p, [c_uint64, c_void_p, c_void_p]),
    "mr_free_value": (None, [c_uint64, c_void_p]),
    "mr_eval": (c_uint64, [c_uint64, c_void_p, c_uint64]),
    "mr_call_function": (c_uint64, [c_uint64, c_void_p, c_void_p, c_void_p, c_uint64]),
}


class JavaScriptError(Exception):
    """Code did not parse, or threw."""


class Engine:
    """V8 itself. Loading and starting it read files, so both come before confinement."""

    def __init__(self) -> None:
        package = PathFinder.find_spec("py_mini_racer")
        if package is None or package.origin is None:
            raise ModuleNotFoundError("the mini-racer package is not installed")
        self._folder = os.path.dirname(package.origin)
        suffix = "dylib" if sys.platform == "darwin" else "so"
        self.library = ctypes.CDLL(f"{self._folder}/libmini_racer.{suffix}")
        for name, (result, arguments) in _SIGNATURES.items():
            function = getattr(self.library, name)
            function.restype, function.argtypes = result, arguments
        self.version: str = self.library.mr_v8_version().decode()

    def start(self, heap_mb: int) -> None:
        flags = " ".join([*_FLAGS, f"--max-old-space-size={min(heap_mb, _LARGEST_HEAP_MB)}"])
        self.library.mr_init_v8(flags.encode(), os.fsencode(f"{self._folder}/icudtl.dat"))


class Isolate:
    """One isolate, on a thread of its own. JavaScript values are passed as opaque handles.

    Calling the JavaScript function `callback` runs `on_callback` on that thread and waits for it.
    `on_idle` runs on the caller's thread ten times a second while JavaScript is busy.
    """

    def __init__(
        self, engine: Engine, on_callback: Callable[[], None], on_idle: Callable[[], None]
    ) -> None:
        self._library = engine.library
        self._on_callback = on_callback
        self._on_idle = on_idle
        self._results: SimpleQueue[int] = SimpleQueue()
        self._listener = _Listener(self._listen)  # kept alive for as long as V8 may call it
        self._context = self._library.mr_init_context(self._listener)
        self.callback: int = self._library.mr_make_js_callback(self._context, _CALLBACK)
        self._empty = self.evaluate("[]")

    def evaluate(self, code: str) -> int:
        source = code.encode()
        text = self._library.mr_alloc_string_val(self._context, source, len(source), _STRING)
        self._library.mr_eval(self._context, text, _TASK)
        return self._result()

    def call(self, function: int, *arguments: int) -> int:
        """Call a function. The microtasks that it queues run before the next call does."""
        array = self.evaluate("[]") if arguments else self._empty
        for argument in arguments:
            self._library.mr_array_push(self._context, array, argument)
        self._library.mr_call_function(self._context, function, self._empty, array, _TASK)
        return self._result()

    def call_until_false(self, function: int) -> None:
        more = True
        while more:
            result = self.call(function)
            value = _Value.from_address(result)
            more = (value.type, value.data) != (_BOOLEAN, 0)
            self._library.mr_free_value(self._context, result)

    def share(self, array_buffer: int) -> memoryview:
        """A writable view of the very memory that an ArrayBuffer holds."""
        value = _Value.from_address(array_buffer)
        return memoryview((c_uint8 * value.length).from_address(value.data)).cast("B")

    def _listen(self, reason: int, handle: int) -> None:
        if reason == _TASK:
            self._results.put(handle)
        else:
            self._library.mr_free_value(self._context, handle)
            self._on_callback()

    def _result(self) -> int:
        while True:
            try:
                handle = self._results.get(timeout=0.1)
                break
            except Empty:
                self._on_idle()
        value = _Value.from_address(handle)
        if value.type >= _FIRST_EXCEPTION:
            message = ctypes.string_at(value.data, value.length)
            raise JavaScriptError(message.decode(errors="replace"))
        return handle
