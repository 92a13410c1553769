import signal
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
from commands import exits
from driving import COMMAND, ROOT, cli, eventually, is_alive, started
from forking import children
from web import Page

import llmbox

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALLEST = ["--provider", "local", "--model", MODEL]


def test_without_the_extra_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "mistralrs", None)
    with pytest.raises(llmbox.UsageError, match=r"pip install '\.\[local\]'"):
        llmbox.ask("question", provider="local")
    assert cli("history").stdout == "No runs yet.\n"


@pytest.mark.model
def test_a_real_model_answers_a_question_about_a_real_file():
    done = cli("Sum the amount column in sales.csv", "--mount", ROOT / "examples", *SMALLEST)
    assert done.returncode == 0, done.stderr
    assert "1510" in done.stderr.partition("--- output\n")[2].partition("\n")[0]
    assert "1510" in done.stdout


@pytest.mark.model
def test_a_prompt_past_the_models_context_is_explained():
    done = cli("word " * 9000, *SMALLEST)
    assert (done.returncode, "no longer fits" in done.stderr) == (4, True)


@pytest.mark.model
def test_a_folder_with_no_model_is_a_usage_error():
    done = cli("question", "--provider", "local", "--model", ".")
    assert (done.returncode, "Cannot load the model" in done.stderr) == (2, True)
    assert "0 rounds" not in done.stderr


@pytest.mark.model
def test_each_question_has_a_process_of_its_own_and_none_is_left():
    def runners():
        return [each.pid for each in children() if MODEL in each.cmdline()]

    with llmbox.Session(provider="local", model=MODEL) as session:
        first, second = ((session.ask("Say hi."), runners())[1] for _ in range(2))
    assert (len(first), len(second), first == second, runners()) == (1, 1, False, [])


@pytest.mark.model
def test_ctrl_c_while_it_loads_ends_cleanly():
    options = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with started([*COMMAND, "Say hi.", *SMALLEST], **options) as process:
        family = psutil.Process(process.pid).children
        [runner] = eventually(lambda: [each for each in family() if MODEL in each.cmdline()], 300)
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), "Traceback" in process.stderr.read(), is_alive(runner)) == (
            130,
            False,
            False,
        )


@pytest.mark.model
def test_with_too_little_memory_nothing_is_downloaded(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("llmbox.providers.local._MEMORY_TO_RUN", 10**6)
    with pytest.raises(llmbox.UsageError, match="GB of memory"):
        llmbox.ask("Say hi.", provider="local", model=MODEL)
    assert not [*tmp_path.rglob("*.safetensors")]


@pytest.mark.model
def test_quantised_weights_are_saved_once_and_a_damaged_copy_is_dropped(monkeypatch, tmp_path):
    def answer():
        return llmbox.ask("Say hi.", provider="local", model=MODEL).answer

    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path))
    first = answer()
    (saved,) = tmp_path.rglob("*.uqff")
    written = saved.stat().st_mtime_ns
    assert (answer(), saved.stat().st_mtime_ns) == (first, written)
    saved.write_bytes(saved.read_bytes()[:1000])
    assert (answer(), saved.exists()) == (first, False)


@pytest.mark.model
@pytest.mark.parametrize(("status", "tries", "exit_status"), [(503, 5, 4), (401, 1, 2)])
def test_a_failed_download_gives_its_cause_and_is_retried_if_it_may_pass(
    serve, monkeypatch, tmp_path, status, tries, exit_status
):
    hub = serve(SimpleNamespace(get=lambda *_: Page("the hub says no", status)))
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    said = exits(exit_status, "hi", "--provider", "local", "--model", "made/up").stderr
    assert (str(status) in said, "Dry run" in said) == (True, False)
    assert len(hub.requests) >= tries
    assert said.count("Cannot download") == tries
