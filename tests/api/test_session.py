import asyncio
import dataclasses
import gc
import gzip
import io
import os
import shutil
import subprocess
import sys
import threading

import pytest
from driving import block, eventually, home, printed, tree
from forking import children

import llmbox


def test_questions_continue_one_conversation_and_scripts_stay_out_of_it(llm):
    server = llm("First.", "Second.", "3")
    with llmbox.Session() as session:
        session.ask("one")
        assert session.run("6 * 7").output == "42\n"
        assert asyncio.run(session.ask_async("two")).answer == "Second."
        assert session.ask("three", schema={"type": "integer"}).answer == "3"
    assert server.requests[2].texts == ["one", "First.", "two", "Second.", "three"]
    assert ["JSON Schema" in each.system for each in server.requests] == [False, False, True]
    with pytest.raises(llmbox.UsageError, match="closed"):
        session.run("1")


def test_questions_asked_at_once_take_turns(llm):
    server = llm("A.", "B.")

    async def together():
        async with llmbox.Session() as session:
            await asyncio.gather(session.ask_async("a"), session.ask_async("b"))

    asyncio.run(together())
    assert server.requests[1].texts == ["a", "A.", "b"]


def test_a_mount_stays_where_it_was_and_is_read_afresh_if_it_is_replaced():
    tree({"logs/a": "old", "other/logs/a": "other"})
    with llmbox.Session(mounts=["logs"]) as session:
        assert session.run("fs.read('logs/a')").output == "old\n"
        shutil.move("logs", "moved")
        tree({"logs/a": "new"})
        os.chdir("other")
        assert session.run("fs.read('logs/a')").output == "new\n"


def test_events_are_public_and_frozen_and_come_on_the_callers_thread(llm):
    llm(block("6 * 7"), "It is 42.")
    events, threads = [], set()
    llmbox.ask("go", on_event=lambda e: (events.append(e), threads.add(threading.current_thread())))
    assert threads == {threading.current_thread()}
    assert [each for each in events if not isinstance(each, llmbox.Text | llmbox.Usage)] == [
        llmbox.Script(1, "6 * 7", ""),
        llmbox.Output("42\n"),
        llmbox.Round("6 * 7", "42\n", None),
        llmbox.Answer("It is 42."),
    ]
    for each in events:
        assert isinstance(each, llmbox.Event) and getattr(llmbox, type(each).__name__) is type(each)
        with pytest.raises(dataclasses.FrozenInstanceError):
            each.text = ""


async def only_a(effect):
    return effect.target.endswith("/a")


@pytest.mark.parametrize("approve", [only_a, lambda effect: "+A" in effect.detail])
@pytest.mark.parametrize("awaited", [False, True])
def test_approve_decides_each_effect(approve, awaited):
    script = "fs.write('a', 'A'); try { fs.write('b', 'B') } catch (error) { error.code }"
    with llmbox.Session(mounts=[".:rw"], approve=approve) as session:
        result = asyncio.run(session.run_async(script)) if awaited else session.run(script)
    assert (result.output, os.listdir()) == ("EACCES\n", ["a"])


@pytest.mark.parametrize("keyword", ["approve", "on_event"])
def test_an_exception_in_a_callback_ends_the_run_and_is_raised(keyword):
    script = "console.log(1); try { fs.write('a', '') } catch {} for (;;);"
    with pytest.raises(ZeroDivisionError):
        llmbox.run(
            script, mounts=[".:rw" if keyword == "approve" else "."], **{keyword: lambda _: 1 / 0}
        )
    assert (os.listdir(), children()) == ([], [])


def test_the_key_can_be_given_and_is_not_stored(llm, provider, monkeypatch):
    server = llm("Done.")
    monkeypatch.delenv(f"{provider.upper()}_API_KEY")
    llmbox.ask("go", provider=provider, api_key="given-key")
    assert "given-key" in str(server.requests[0].headers)
    stored = (home() / "history.sqlite").read_bytes()
    assert (b"Done." in stored, b"given-key" in stored) == (True, False)


def test_stdin_is_text_bytes_or_a_binary_file_from_where_it_stands():
    tree({"a": "skipped\né\n", "a.gz": gzip.compress("é\n".encode())})
    with open("a", "rb") as file, gzip.open("a.gz") as unpacking:
        file.readline()
        for given in ("é\n", "é\n".encode(), io.BytesIO("é\n".encode()), file, unpacking):
            assert printed("stdin.read() + stdin.lines().toArray()", stdin=given) == "é\né"
        assert not file.closed


@pytest.mark.parametrize(
    ("last", "kind"), [(block("2"), llmbox.NoAnswerError), (401, llmbox.ProviderError)]
)
def test_an_error_keeps_the_rounds(llm, last, kind):
    llm(block("1"), last)
    with pytest.raises(kind) as caught:
        llmbox.ask("go", max_rounds=1)
    assert caught.value.rounds == (llmbox.Round("1", "1\n", None),)
    assert (caught.value.usage.output_tokens, len(caught.value.id)) == (7 if last == 401 else 14, 8)


@pytest.mark.parametrize(
    ("keyword", "given"),
    [("timeout", "5"), ("dry_run", "no"), ("model", 5), ("allow_hosts", [5]), ("images", [5]),
     ("approve", True), ("on_event", []), ("api_key", b"k"), ("stdin", io.StringIO()), ("save", 1)],
)  # fmt: skip
def test_a_keyword_of_the_wrong_type_is_named(keyword, given):
    with pytest.raises(TypeError, match=f"^{keyword} takes .*, not ") as caught:
        llmbox.ask("go", **{keyword: given})
    assert isinstance(caught.value, llmbox.UsageError)


def test_a_session_that_is_forgotten_ends_its_thread():
    before = set(threading.enumerate())
    llmbox.Session().run("1")
    gc.collect()
    eventually(lambda: set(threading.enumerate()) <= before)


UNCHANGED = """
import codecs, csv, logging, os, signal, sys, warnings
import anthropic, mcp, openpyxl, pydantic, llmbox

def state():
    handlers = [logging.getLogger(name).handlers[:] for name in ("", "mcp", "client")]
    signals = [signal.getsignal(each) for each in signal.Signals]
    limits = csv.field_size_limit(), sys.getrecursionlimit(), sys.getswitchinterval()
    return warnings.filters[:], dict(os.environ), sys.path[:], handlers, signals, limits

openpyxl.Workbook().save("a.xlsx")
before = state()
llmbox.ask("what is in a.csv and a.xlsx?", mounts=["."], functions={"f": print})
assert state() == before, [pair for pair in zip(before, state()) if pair[0] != pair[1]]
"""


@pytest.mark.slow
def test_nothing_global_changes_in_the_callers_process(llm):
    tree({"a.csv": b"a,b\n1,\xff\n"})
    server = llm(block("fs.rows(['a.csv', 'a.xlsx']).toArray().length"), "Done.")
    done = subprocess.run([sys.executable, "-c", UNCHANGED], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "\n1\n" in server.requests[1].texts[-1]
