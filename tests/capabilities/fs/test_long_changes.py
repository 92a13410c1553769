"""Changes that take many steps, stopped on the way."""

import asyncio
import os
from contextlib import closing

import pytest
from driving import home, snapshot, tree

import llmbox
from llmbox.history import store
from llmbox.history.undo import last_that_wrote, undo, undo_in_steps

HERE = {"mounts": [".:rw"]}
REMOVE = "fs.remove('d', { recursive: true })"


@pytest.fixture
def stop_after(monkeypatch):
    """Runs a script, and cancels its call once a function of `os` has been called so often."""

    def run(script, name, times):
        real, calls = getattr(os, name), []

        def counted(*arguments, **options):
            if "dir_fd" in options or name == "fsync":
                calls.append(None)
                if len(calls) == times:
                    asyncio.current_task().cancel()
            return real(*arguments, **options)

        with monkeypatch.context() as patch, pytest.raises(llmbox.ScriptError, match="timed out"):
            patch.setattr(os, name, counted)
            llmbox.run(script, timeout=2, **HERE)

    return run


def test_a_remove_that_is_stopped_is_in_the_receipt_and_can_be_undone(stop_after):
    tree({f"d/{n}": str(n) for n in range(20)})
    before = snapshot()
    stop_after(REMOVE, "unlink", 5)
    assert len(os.listdir("d")) == 15
    assert store.load(store.recent(1)[0].id).receipt["totals"]["files_written"] == 5
    assert (undo(last_that_wrote()).left, snapshot()) == ({}, before)


def test_a_deep_write_that_is_stopped_can_be_undone(stop_after):
    stop_after("fs.write('a/'.repeat(1000) + 'f', '')", "mkdir", 5)
    assert len(snapshot()) == 5
    assert (undo(last_that_wrote()).left, snapshot()) == ({}, {})


@pytest.mark.slow
@pytest.mark.parametrize("script", ["fs.remove('big')", "fs.write('new', 'x'.repeat(2e7))"])
def test_a_long_copy_that_is_stopped_changes_nothing_and_leaves_nothing(stop_after, script):
    tree({"big": bytes(20_000_000)})
    stop_after(script, "fsync", 3)
    assert (os.listdir(), [*home().glob("undo/*")]) == (["big"], [])


def test_an_undo_that_is_stopped_is_finished_by_the_next():
    tree({"a": "A"})
    before = snapshot()
    llmbox.run("fs.rename('a', 'b'); fs.write('a', 'new'); fs.rename('a', 'c')", **HERE)
    with closing(undo_in_steps(last_that_wrote())) as steps:
        next(steps), next(steps)
    assert os.listdir() == ["b"]
    assert (undo(last_that_wrote()).left, snapshot()) == ({}, before)
