"""A key goes only to the server that it is for, and a prompt for this machine stays on it."""

import pytest
from commands import exits
from driving import configure
from fake_llm import Reply

import llmbox
from llmbox.providers import transport
from llmbox.providers.protocol import Endpoint


def url_of(server, provider):
    return server.url + "/v1" * (provider in ("openai", "groq"))


def sent(server):
    return "".join(f"{each.path}{each.headers}" for each in server.requests)


@pytest.mark.parametrize("provider", ["anthropic", "gemini", "openai", "groq"])
@pytest.mark.parametrize("in_config", [False, True])
def test_a_base_url_gets_none_of_the_usual_credentials(llm, monkeypatch, provider, in_config):
    server = llm("Done.")
    for name in ("ANTHROPIC_AUTH_TOKEN", "GROQ_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, "fake-key")
    for sdk in ("ANTHROPIC", "OPENAI"):
        headers = "Authorization: fake-key\nX-Api-Key: fake-key\nX-Upstream: Bearer fake-key"
        monkeypatch.setenv(f"{sdk}_CUSTOM_HEADERS", headers)
    for name in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"):
        monkeypatch.delenv(name)
    url = url_of(server, provider)
    configure(f'provider = "{provider}"\n' + f'base_url = "{url}"' * in_config)
    assert llmbox.ask("go", model="m", base_url=None if in_config else url).answer == "Done."
    assert "fake-key" not in sent(server)


@pytest.mark.parametrize("given", [{"key_variable": "MINE"}, {"api_key": "my-own"}])
def test_a_base_url_gets_the_key_that_was_given_for_it(llm, monkeypatch, provider, given):
    server = llm("Done.")
    monkeypatch.setenv("MINE", "my-own")
    llmbox.ask("go", provider=provider, model="m", base_url=url_of(server, provider), **given)
    assert ("my-own" in sent(server), "fake-key" in sent(server)) == (True, False)


def test_a_key_variable_in_the_settings_is_for_the_server_saved_with_it(llm, monkeypatch):
    saved, other = llm("Done."), llm("Done.")
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setenv("MINE", "my-own")
    configure(
        f'provider = "openai"\nmodel = "m"\nbase_url = "{saved.url}/v1"\nkey_variable = "MINE"'
    )
    llmbox.ask("go")
    llmbox.ask("go", base_url=f"{other.url}/v1")
    assert ("my-own" in sent(saved), "my-own" in sent(other)) == (True, False)


def test_the_sdks_own_variable_keeps_the_usual_key(llm, provider):
    server = llm("Done.")
    llmbox.ask("go", provider=provider)
    assert "fake-key" in sent(server)


@pytest.mark.slow
def test_a_401_says_that_no_key_was_sent(llm, provider):
    server = llm(401, 401)
    flags = ["go", "--provider", provider, "--model", "m", "--base-url", url_of(server, provider)]
    assert "pass --key-variable" in exits(4, *flags).stderr
    assert "--key-variable" not in exits(4, *flags, "--key-variable", "OPENAI_API_KEY").stderr


def test_a_key_variable_must_be_set_and_a_key_given_in_its_place_is_not_repeated(llm):
    server = llm()
    assert "NOPE is not set" in exits(2, "go", "--key-variable", "NOPE").stderr
    assert "sk-made" not in exits(2, "go", "--key-variable", "sk-made-up").stderr
    assert server.requests == []


@pytest.mark.parametrize("variable", ["http_proxy", "ALL_PROXY"])
@pytest.mark.parametrize("by_flag", [False, True])
def test_loopback_is_not_reached_through_a_proxy(
    llm, serve, monkeypatch, provider, variable, by_flag
):
    server, proxy = llm("Done."), serve({})
    monkeypatch.setenv(variable, proxy.url)
    monkeypatch.delenv("no_proxy")
    url = url_of(server, provider).replace("127.0.0.1", "localhost") if by_flag else None
    assert llmbox.ask("go", provider=provider, model="m", base_url=url).answer == "Done."
    assert proxy.requests == []


@pytest.mark.parametrize(
    ("host", "is_direct"),
    [("127.8.0.1", True), ("[::1]", True), ("0.0.0.0", True), ("llm.localhost", True),
     ("localhost.example.com", False), ("127.0.0.1.example.com", False), ("10.0.0.1", False)],
)  # fmt: skip
def test_only_this_machine_is_exempt_from_the_proxy(host, is_direct):
    mounts = transport.http_options(Endpoint("openai", "m", f"http://{host}:80/v1"))["mounts"]
    assert mounts == ({f"all://{host}": None} if is_direct else {})


def test_a_key_that_an_error_repeats_is_not_shown(llm):
    key = "made-up-123456789abc"
    llm(Reply(f"Incorrect API key provided: {key}", status=401))
    with pytest.raises(llmbox.ProviderError, match=r"provided: \[key masked\]"):
        llmbox.ask("go", provider="openai", api_key=key)
