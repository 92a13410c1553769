"""OpenAI's own models, by the Responses API."""

import fake_llm
import pytest
from driving import block
from fake_llm import SIGNATURE, Reply

import llmbox


def paths(server):
    return [each.path.rpartition("/")[2].partition("?")[0] for each in server.requests]


def test_the_default_model_calls_the_tool_and_gets_its_reasoning_back(llm):
    server = llm(Reply("Let me see.", calls=("6 * 7",), signed=True), "42.")
    result = llmbox.ask("go", provider="openai")
    assert (result.answer, result.usage.output_tokens) == ("42.", 14)
    first, second = (each.body for each in server.requests)
    assert (first["store"], first["include"]) == (False, ["reasoning.encrypted_content"])
    assert (first["tools"][0]["name"], first["max_output_tokens"]) == ("run_javascript", 32_000)
    kinds = [each.get("type") for each in second["input"]]
    assert kinds == [None, "reasoning", "message", "function_call", "function_call_output"]
    assert second["input"][1]["encrypted_content"] == SIGNATURE
    assert server.requests[1].exchanges == [("6 * 7", "<output>\n42\n</output>")]


@pytest.mark.parametrize(
    ("model", "has_base_url", "path"),
    [
        ("gpt-5.6-luna", False, "responses"),
        ("o4-mini", False, "responses"),
        ("gpt-oss-120b", False, "completions"),
        ("llama-4", False, "completions"),
        ("gpt-6.2-sol", True, "completions"),
    ],
)
def test_it_is_for_openais_own_models_and_never_for_a_base_url(llm, model, has_base_url, path):
    server = llm("Hi.")
    base_url = f"{server.url}/v1" if has_base_url else None
    llmbox.ask("go", provider="openai", model=model, base_url=base_url)
    assert paths(server) == [path]


@pytest.mark.parametrize("version", ["", "2025-04-01-preview"])
def test_azure_has_it_too(llm, monkeypatch, version):
    server = llm("Hi.")
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "made-up")
    monkeypatch.setenv("OPENAI_API_VERSION", version)
    assert llmbox.ask("go", provider="azure", model="gpt-6.2-sol").answer == "Hi."
    assert paths(server) == ["responses"]


def test_a_gateway_without_it_is_asked_once_and_a_conversation_crosses_both_ways(llm, monkeypatch):
    server = llm(Reply(calls=("1",), signed=True), "A.", Reply(calls=("2",)), "B.", "C.")
    llmbox.ask("a", provider="openai")
    with monkeypatch.context() as gateway:
        gateway.delitem(fake_llm._ROUTES, "/responses")
        llmbox.ask("b", provider="openai", continue_last=True)
    assert llmbox.ask("c", provider="openai", continue_last=True).answer == "C."
    assert paths(server) == [*["responses"] * 3, *["completions"] * 2, "responses"]
    assert (
        server.requests[4].exchanges
        == server.requests[5].exchanges
        == [("1", "<output>\n1\n</output>"), ("2", "<output>\n2\n</output>")]
    )


def test_a_missing_model_is_not_taken_for_a_missing_api(llm):
    server = llm(Reply("model_not_found", status=404))
    with pytest.raises(llmbox.ProviderError, match="--model"):
        llmbox.ask("go", provider="openai", model="gpt-9")
    assert paths(server) == ["responses"]


def test_reasoning_that_was_encrypted_for_another_key_is_left_out(llm):
    refusal = Reply("The encrypted content could not be verified.", status=400)
    server = llm(Reply(block("1"), signed=True), refusal, "One.")
    assert llmbox.ask("go", provider="openai").answer == "One."
    assert [SIGNATURE in str(each.body) for each in server.requests] == [False, True, False]


@pytest.mark.parametrize(
    "event",
    [
        {
            "type": "response.failed",
            "response": {"error": {"code": "server_error", "message": "!"}},
        },
        {"type": "error", "code": "rate_limit_exceeded", "message": "!"},
    ],
)
def test_a_failure_in_the_stream_is_retried(llm, event):
    llm(Reply(events=(event,)), "Hi.")
    assert llmbox.ask("go", provider="openai").answer == "Hi."
