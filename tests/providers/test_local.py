import asyncio
import sys

import pytest
from driving import ROOT, cli

import llmbox
from llmbox.providers.protocol import Endpoint, Loading, Message, Prompt, Reply

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALLEST = ["--provider", "local", "--model", MODEL]


def test_without_the_extra_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "mistralrs", None)
    monkeypatch.delitem(sys.modules, "llmbox.providers.local", raising=False)
    with pytest.raises(llmbox.UsageError, match=r"pip install '\.\[local\]'"):
        llmbox.ask("question", provider="local")


@pytest.mark.model
def test_a_real_model_answers_a_question_about_a_real_file():
    done = cli("Sum the amount column in sales.csv", "--mount", ROOT / "examples", *SMALLEST)
    assert done.returncode == 0, done.stderr
    assert "--- output\n1510\n" in done.stderr
    assert "1510" in done.stdout


@pytest.mark.model
def test_a_prompt_past_the_models_context_is_explained():
    done = cli("word " * 9000, *SMALLEST)
    assert (done.returncode, "no longer fits" in done.stderr) == (4, True)


@pytest.mark.model
def test_a_folder_with_no_model_is_a_usage_error():
    done = cli("question", "--provider", "local", "--model", ".")
    assert (done.returncode, "Cannot load the model" in done.stderr) == (2, True)


async def greet(provider):
    """Whether it had to load, and its reply."""
    events = [e async for e in provider.stream(Prompt("Be brief.", [Message("user", "Hi")]))]
    assert isinstance(events[-1], Reply)
    return Loading(MODEL) in events, events[-1]


@pytest.mark.model
def test_the_model_is_loaded_again_once_it_remembers_too_much(monkeypatch):
    from llmbox.providers import local

    provider = local.connect(Endpoint("local", MODEL))
    usage = asyncio.run(greet(provider))[1].usage
    monkeypatch.setattr(
        local, "_MAX_REMEMBERED_TOKENS", 1.5 * (usage.input_tokens + usage.output_tokens)
    )
    assert [asyncio.run(greet(provider))[0] for _ in range(4)] == [False, True, False, True]


@pytest.mark.model
def test_quantised_weights_are_saved_once_and_a_damaged_copy_is_dropped(monkeypatch, tmp_path):
    from llmbox.providers import local

    def answer():
        return asyncio.run(greet(local.connect(Endpoint("local", MODEL))))[1].message.text

    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path))
    first = answer()
    (saved,) = tmp_path.rglob("*.uqff")
    written = saved.stat().st_mtime_ns
    assert (answer(), saved.stat().st_mtime_ns) == (first, written)
    saved.write_bytes(saved.read_bytes()[:1000])
    assert (answer(), saved.exists()) == (first, False)
