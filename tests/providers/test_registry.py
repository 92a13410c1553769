import pytest

import llmbox


def model_of(request):
    return request.body.get("model") or request.path.split("/")[-1].partition(":")[0]


def test_each_provider_has_its_default_model(llm):
    server = llm(*["Done."] * 3)
    for provider in (None, "gemini", "openai"):
        llmbox.ask("question", provider=provider)
    expected = ["claude-sonnet-4-6", "gemini-4-hydrogen", "gpt-6.2-sol"]
    assert [model_of(each) for each in server.requests] == expected


def test_a_flag_beats_a_variable(llm, monkeypatch):
    server = llm("Done.", "Done.")
    monkeypatch.setenv("LLMBOX_PROVIDER", "gemini")
    monkeypatch.setenv("LLMBOX_MODEL", "from-variable")
    llmbox.ask("question")
    llmbox.ask("question", provider="openai", model="from-flag")
    seen = [(model_of(each), "contents" in each.body) for each in server.requests]
    assert seen == [("from-variable", True), ("from-flag", False)]


def test_a_missing_key_names_its_variable_and_the_providers_that_are_ready(
    llm, provider, monkeypatch
):
    llm()
    monkeypatch.delenv(f"{provider.upper()}_API_KEY")
    with pytest.raises(
        llmbox.UsageError, match=f"{provider.upper()}_API_KEY.*--provider .* is set"
    ):
        llmbox.ask("question", provider=provider)


def test_a_mangled_key_is_not_repeated(llm, monkeypatch):
    llm()
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-top\nsecret")
    with pytest.raises(llmbox.UsageError, match="ANTHROPIC_API_KEY") as caught:
        llmbox.ask("question")
    assert ("sk-top" in str(caught.value), "secret" in str(caught.value)) == (False, False)


def test_geminis_own_key_beats_googles(llm, monkeypatch):
    server = llm("Done.")
    monkeypatch.setenv("GOOGLE_API_KEY", "the-other-key")
    llmbox.ask("question", provider="gemini")
    assert server.requests[0].headers["x-goog-api-key"] == "fake-key"


def test_a_compatible_server_needs_a_model_but_no_key(llm, monkeypatch):
    unused, server = llm(), llm("Done.")
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setenv("OPENAI_BASE_URL", unused.url)
    options = {"provider": "openai", "base_url": f"{server.url}/v1"}
    with pytest.raises(llmbox.UsageError, match="--model"):
        llmbox.ask("question", **options)
    assert llmbox.ask("question", model="mine", **options).answer == "Done."


def test_an_unknown_provider_lists_the_known_ones():
    with pytest.raises(llmbox.UsageError, match="anthropic, gemini, openai, local"):
        llmbox.ask("question", provider="claude")
