"""The real SDKs against a loopback server."""

import socket
from importlib import import_module
from pathlib import Path

import pytest
from driving import block
from fake_llm import SIGNATURE, TOKENS_IN, TOKENS_OUT, Reply

import llmbox

COUNT = block("fs.write('runs', (fs.exists('runs') ? fs.read('runs') : '') + 'x')")


def error_of(provider, **options):
    with pytest.raises(llmbox.ProviderError) as caught:
        llmbox.ask("question", provider=provider, **options)
    return str(caught.value)


def test_a_script_runs_and_the_answer_comes_back(llm, provider):
    server = llm(f"Let me see.\n{block('6 * 7')}", "It is 42.")
    result = llmbox.ask("question", provider=provider)
    assert (result.answer, result.rounds) == ("It is 42.", (llmbox.Round("6 * 7", "42\n", None),))
    assert (result.usage.input_tokens, result.usage.output_tokens) == (
        2 * TOKENS_IN,
        2 * TOKENS_OUT,
    )
    assert all(r.body.get("stream") or "streamGenerateContent" in r.path for r in server.requests)


@pytest.mark.parametrize(
    "mishap",
    [429, 500, 503, 529, *(Reply(COUNT, cut=how) for how in ("error", "eof", "drop"))],
)
def test_a_passing_failure_is_retried_and_no_script_runs_twice(llm, provider, mishap):
    server = llm(mishap, COUNT, mishap, "Done.")
    assert llmbox.ask("question", provider=provider, mounts=[".:rw"]).answer == "Done."
    assert Path("runs").read_text() == "x"
    assert server.requests[0].body == server.requests[1].body


def test_a_stream_with_no_events_is_retried(llm, provider):
    llm(Reply(events=(), cut="eof"), "Done.")
    assert llmbox.ask("question", provider=provider).answer == "Done."


@pytest.mark.slow
def test_silence_times_out_and_is_retried(llm, provider, monkeypatch):
    monkeypatch.setattr(import_module(f"llmbox.providers.{provider}"), "SILENCE_SECONDS", 1)
    llm(Reply("Too late.", delay=60), "Done.")
    assert llmbox.ask("question", provider=provider).answer == "Done."


def test_retries_end(llm, provider):
    server = llm(*[503] * 20)
    assert "HTTP 503" in error_of(provider)
    assert len(server.requests) == 5


def test_a_long_retry_after_is_reported_rather_than_waited_for(llm, provider):
    llm(Reply("slow down", status=429, retry_after="3600"))
    assert "try again in 3600 s" in error_of(provider)


def test_a_server_that_is_down_is_reported(llm, provider):
    llm()
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{bound.getsockname()[1]}"
        assert "connection" in error_of(provider, base_url=url, model="any")


@pytest.mark.parametrize(("status", "advice"), [(400, "bad"), (401, "API key"), (404, "--model")])
def test_a_lasting_failure_is_not_retried(llm, provider, status, advice):
    server = llm(Reply("bad: model_not_found", status=status))
    assert advice in error_of(provider)
    assert len(server.requests) == 1


def test_a_context_overflow_is_explained(llm, provider):
    words = {
        "anthropic": "prompt is too long: 250000 tokens > 200000 maximum",
        "gemini": "The input token count exceeds the maximum number of tokens allowed",
        "openai": "This model's maximum context length is 8192 tokens",
    }
    llm(Reply(words[provider], status=400))
    assert "--max-output" in error_of(provider)


def test_a_cut_off_reply_is_never_run(llm, provider):
    server = llm(*[Reply(COUNT, stop="length")] * 3)
    assert "cut off" in error_of(provider, mounts=[".:rw"])
    assert "cut off" in server.requests[1].texts[-1]
    assert not Path("runs").exists()


def test_a_refusal_is_a_failure_even_with_text(llm, provider):
    llm(Reply("Partly", stop="refusal"))
    assert "refused" in error_of(provider)


@pytest.mark.parametrize(
    ("provider", "reason"),
    [("gemini", "MALFORMED_FUNCTION_CALL"), ("anthropic", "tool_use"), ("openai", "tool_calls")],
)
def test_a_slip_is_asked_again_and_then_named(llm, provider, reason):
    llm(Reply(reason=reason), "Done.", *[Reply(reason=reason)] * 5)
    assert llmbox.ask("question", provider=provider).answer == "Done."
    assert reason in error_of(provider)


def test_anthropic_gets_its_thinking_back_and_is_asked_to_cache(llm):
    server = llm(Reply(block("1"), signed=True), "Done.")
    llmbox.ask("question")
    body = server.requests[1].body
    thinking = {"type": "thinking", "thinking": "", "signature": SIGNATURE}
    assert body["messages"][1]["content"] == [thinking, {"type": "text", "text": block("1")}]
    assert body["cache_control"] == {"type": "ephemeral"}


def test_anthropics_paused_turn_is_continued(llm):
    server = llm(Reply("First half, ", reason="pause_turn"), "second half.")
    assert llmbox.ask("question").answer == "First half, second half."
    assert server.requests[1].texts == ["question", "First half, "]


def test_anthropics_full_context_is_explained(llm):
    llm(Reply("Partly", reason="model_context_window_exceeded"))
    assert "--max-output" in error_of("anthropic")


def test_gemini_gets_back_a_signature_that_came_on_an_empty_part(llm):
    server = llm(Reply(block("1"), signed=True), "Done.")
    llmbox.ask("question", provider="gemini")
    last = server.requests[1].body["contents"][1]["parts"][-1]
    assert last == {"text": "", "thoughtSignature": SIGNATURE}


def test_geminis_thoughts_are_billed_but_are_not_the_reply(llm):
    parts = [{"text": block("1"), "thought": True}, {"text": "Done."}]
    used = {"promptTokenCount": 9, "cachedContentTokenCount": 4}
    used |= {"candidatesTokenCount": 2, "thoughtsTokenCount": 30}
    candidate = {"content": {"parts": parts}, "finishReason": "STOP"}
    llm(Reply(events=({"candidates": [candidate], "usageMetadata": used},)))
    result = llmbox.ask("question", provider="gemini", model="unpriced")
    assert (result.answer, result.usage) == ("Done.", llmbox.Usage(9, 32, 4))


def test_geminis_blocked_prompt_is_a_refusal(llm):
    llm(Reply(events=({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}},)))
    assert "PROHIBITED_CONTENT" in error_of("gemini")


def chunks(*choices):
    return Reply(events=tuple({"choices": [{"index": 0, **each}]} for each in choices))


def test_openais_stop_reason_survives_a_null_one_after_it(llm):
    llm(chunks({"delta": {"content": "Done."}, "finish_reason": "stop"}, {"finish_reason": None}))
    assert llmbox.ask("question", provider="openai", model="other").answer == "Done."


def test_openais_refusal_text_is_reported(llm):
    llm(chunks({"delta": {"refusal": "I cannot help."}, "finish_reason": "stop"}))
    assert "I cannot help." in error_of("openai", model="other")
