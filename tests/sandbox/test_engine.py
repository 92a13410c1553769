"""What worker/engine.py relies on in mini-racer's private C interface. Run these to upgrade it."""

import subprocess
import sys
from importlib.metadata import requires, version
from textwrap import dedent

from driving import linux_only

PRELUDE = """
import os, threading
from llmbox.sandbox.worker.engine import Engine, Isolate, JavaScriptError
engine = Engine()
engine.start(256)
"""


def with_engine(code):
    """V8 starts once in a process, so each use gets its own."""
    program = f"{PRELUDE}{dedent(code)}\nos._exit(0)"
    done = subprocess.run([sys.executable, "-u", "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split("\n")[:-1]


def test_the_installed_version_is_the_pinned_one():
    assert f"mini-racer=={version('mini-racer')}" in requires("llmbox")


def test_a_callback_finishes_before_the_script_goes_on_and_shares_its_memory():
    assert with_engine("""
        def double():
            view[0] *= 2
        isolate = Isolate(engine, double, lambda: None)
        view = isolate.share(isolate.evaluate("(bytes = new Uint8Array(1024)).buffer"))
        script = isolate.evaluate("f => { bytes[0] = 21; f(); bytes[1] = bytes[0] }")
        isolate.call(script, isolate.callback)
        print(len(view), view[1])
    """) == ["1024 42"]


def test_microtasks_run_between_two_calls():
    assert with_engine("""
        isolate = Isolate(engine, lambda: print("step"), lambda: None)
        make = isolate.evaluate('''f => { let left = 1000; return () => {
            f(); (async () => { while (left) { await 0; left-- } })(); return left > 0 } }''')
        isolate.call_until_false(isolate.call(make, isolate.callback))
    """) == ["step", "step"]


def test_a_syntax_error_names_its_line():
    [report] = with_engine("""
        try:
            Isolate(engine, print, print).evaluate("1;\\nlet x = ;")
        except JavaScriptError as error:
            print(str(error).splitlines()[0])
    """)
    assert report.endswith(":2: SyntaxError: Unexpected token ';'")


@linux_only
def test_no_thread_exists_before_the_isolate():
    assert with_engine("print(len(os.listdir('/proc/self/task')))") == ["1"]
