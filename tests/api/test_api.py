import asyncio
import dataclasses
import inspect
from pathlib import Path

import psutil
import pytest
from driving import block
from forking import children

import llmbox
from llmbox.api import keywords, results
from llmbox.runs.options import KEYWORDS
from llmbox.runs.receipts import SECTIONS


def test_the_public_names_are_exactly_these():
    public = "AskResult Effect Receipt Round RunResult Session Usage __version__ ask ask_async run"
    public += " Chart"
    public += (
        " Answer Downloading Event Loading Notice Output Progress Retrying Script Text read_only"
    )
    errors = ["Error", "NoAnswerError", "ProviderError", "ScriptError", "UsageError"]
    assert set(dir(llmbox)) == {*public.split(), *errors}
    assert all(getattr(llmbox, name) for name in dir(llmbox))
    assert all(issubclass(getattr(llmbox, each), llmbox.Error) for each in errors)


def test_the_typed_keywords_are_those_of_the_registry_and_the_options():
    typed = set(inspect.get_annotations(keywords.AskKeywords))
    assert typed == {*KEYWORDS, "images", "approve", "on_event"} - {"confirm"}


def test_the_typed_receipt_has_the_sections_of_the_registry():
    typed = inspect.get_annotations(results.Receipt)
    assert typed.pop("totals") is results.Totals
    assert typed == {each.name: tuple[each.entry, ...] for each in SECTIONS}
    assert set(inspect.get_annotations(results.Totals)) == {n for e in SECTIONS for n in e.totals}


def test_an_unknown_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="provider"):
        llmbox.run("1", provider="gemini")


def test_results_are_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        llmbox.run("1").output = ""


def test_ask_works_inside_a_running_loop_and_prints_nothing(llm, capfd):
    llm(block("console.error(1)"), "Done.")

    async def notebook_cell():
        return llmbox.ask("question")

    assert asyncio.run(notebook_cell()).answer == "Done."
    assert capfd.readouterr() == ("", "")


def test_several_runs_share_a_loop(llm):
    llm(*["Done."] * 3)

    async def together():
        return await asyncio.gather(*(llmbox.ask_async("question") for _ in range(3)))

    assert [each.answer for each in asyncio.run(together())] == ["Done."] * 3


def test_cancelling_leaves_no_process_or_descriptor(llm):
    llm(block("fs.write('started', ''); for (;;) {}"))

    async def cancel():
        task = asyncio.create_task(llmbox.ask_async("question", mounts=[".:rw"]))
        while not Path("started").exists():
            await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    before = psutil.Process().num_fds()
    asyncio.run(cancel())
    assert children() == []
    assert psutil.Process().num_fds() <= before
