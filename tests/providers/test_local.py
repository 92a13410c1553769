import sys

import pytest
from driving import ROOT, cli

import llmbox

SMALLEST = ["--provider", "local", "--model", "HuggingFaceTB/SmolLM2-135M-Instruct"]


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
