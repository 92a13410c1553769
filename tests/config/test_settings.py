from dataclasses import replace

import pytest
from commands import exits
from driving import block, cli, configure, home, report, tree

import llmbox
from llmbox.config import settings
from llmbox.providers import registry


@pytest.mark.slow
def test_a_flag_beats_a_variable_which_beats_the_file(llm, monkeypatch):
    server = llm(*["Done."] * 4)
    configure('provider = "openai"\nmodel = "from-file"')
    llmbox.ask("go")
    llmbox.ask("go", provider="anthropic")
    monkeypatch.setenv("LLMBOX_MODEL", "from-variable")
    llmbox.ask("go")
    llmbox.ask("go", model="from-flag")
    models = ["from-file", "claude-sonnet-4-6", "from-variable", "from-flag"]
    assert [each.body["model"] for each in server.requests] == models


def test_limits_come_from_the_file_unless_a_flag_gives_even_the_default(llm):
    configure("timeout = 0.2\nmax_rounds = 1")
    script = "await new Promise((resolve) => setTimeout(resolve, 500))"
    assert "timed out after 0.2 s" in exits(1, "run", "-e", script).stderr
    assert cli("run", "-e", script, "--timeout", "120").returncode == 0
    llm(block("1"), block("1"))
    with pytest.raises(llmbox.NoAnswerError):
        llmbox.ask("go")


def test_the_files_server_is_used_only_for_the_files_provider(llm, monkeypatch):
    saved, usual = llm("Saved."), llm("Usual.")
    monkeypatch.delenv("OPENAI_BASE_URL")
    configure(f'provider = "openai"\nmodel = "m"\nbase_url = "{saved.url}/v1"')
    assert llmbox.ask("go").answer == "Saved."
    assert llmbox.ask("go", provider="gemini").answer == "Usual."
    assert len(usual.requests) == len(saved.requests) == 1


@pytest.mark.parametrize("variable", ['key_variable = "WORK_KEY"', ""])
def test_a_named_endpoint_gets_its_own_key_and_no_other(llm, provider, monkeypatch, variable):
    work, _ = llm("Done."), llm()
    monkeypatch.setenv("WORK_KEY", "work-key")
    url = work.url + "/v1" * (provider == "openai")
    configure(
        f'[endpoints.work]\nbase_url = "{url}"\nmodel = "m"\nprotocol = "{provider}"\n{variable}'
    )
    llmbox.ask("go", provider="work")
    headers = str(work.requests[0].headers)
    assert ("work-key" in headers, "fake-key" in headers) == (bool(variable), False)


@pytest.mark.parametrize("preset", ["openrouter", "deepseek", "groq", "ollama"])
def test_a_preset_speaks_openais_protocol_with_its_own_key(llm, monkeypatch, preset):
    server = llm("Done.")
    monkeypatch.setenv(f"{preset.upper()}_API_KEY", "its-own")
    row = replace(registry._BUILT_IN[preset], base_url=f"{server.url}/v1")
    monkeypatch.setitem(registry._BUILT_IN, preset, row)
    llmbox.ask("go", provider=preset, model="m")
    assert server.requests[0].headers["authorization"] == "Bearer its-own"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("\n\nmodel = oops", "line 3"),
        ("modle = 'x'", "unknown key modle"),
        ("api_key = 'sk-private'", "Keys stay in the environment"),
        ("max_rounds = true", "max_rounds must be a whole number"),
        ("max_rounds = 0", "max_rounds must be at least 1"),
        ("provider = 'claude'", "Unknown provider"),
        ("endpoints = 1", "endpoints must be a table"),
        ("[endpoints.w]\nurl = 'x'", "unknown key endpoints.w.url"),
        ("[endpoints.w]\nmodel = 'x'", "endpoints.w.base_url is needed"),
        ("[endpoints.w]\nbase_url = 'http://x'\nkey_variable = 'sk-private'", "not the key itself"),
    ],
)
def test_a_mistake_names_the_file_and_the_key_or_line(text, named):
    configure(text)
    with pytest.raises(llmbox.UsageError, match=named) as caught:
        llmbox.ask("go")
    assert str(home() / "config.toml") in str(caught.value)
    assert "sk-private" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(encoding):
    tree({"config.toml": 'model = "é"\r\nmax_rounds = 3\r\n'.encode(encoding)}, home())
    assert settings.load() == {"model": "é", "max_rounds": 3}


def test_remembering_keeps_the_rest_and_does_not_send_one_provider_to_anothers_server():
    configure('# mine\nprovider = "openai"\nbase_url = "http://a"\n[endpoints.w]\nmodel = "x"\n')
    settings.remember("gemini", "m", None, None)
    assert settings.load() == {
        "provider": "gemini",
        "model": "m",
        "endpoints": {"w": {"model": "x"}},
    }
    assert all(kept in settings.file().read_text() for kept in ("# mine", "http://a"))


def test_show_prompt_prints_exactly_what_is_sent_and_needs_no_key(llm):
    tree({"instructions.md": "Answer in French, for $5."}, home())
    tree({"a.txt": "first line"})
    arguments = ["about a.txt", "--mount", ".", "--system", "Be brief.", "--provider", "gemini"]
    shown, as_json = (
        exits(0, *arguments, "--show-prompt").stdout,
        report(*arguments, "--show-prompt"),
    )
    server = llm("Done.")
    exits(0, *arguments)
    [sent] = server.requests
    assert shown == f"--- system\n{sent.system}\n--- user\n{sent.texts[0]}\n"
    assert as_json["system"] == sent.system
    assert sent.system.endswith("Answer in French, for $5.\n\nBe brief.")
    assert len(report("history")) == 1


def test_a_budget_of_nothing_is_refused_and_not_taken_as_no_budget():
    with pytest.raises(llmbox.UsageError, match="must be above 0"):
        llmbox.ask("go", max_cost=0)
