"""What one server or another does differently."""

import json
from itertools import chain, repeat

import pytest
from commands import exits
from driving import block, tree
from fake_clouds import sse
from fake_llm import Reply, _anthropic, _gemini, _openai

import llmbox
from llmbox.providers import stalls

PROTOCOLS = {"anthropic": _anthropic, "gemini": _gemini, "openai": _openai}
EMPTY = {
    "anthropic": {"type": "ping"},
    "gemini": {"candidates": [{"content": {"role": "model", "parts": [{"text": ""}]}}]},
    "openai": {"choices": [{"index": 0, "delta": {"content": ""}}]},
}


def quota(delay):
    info = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}
    error = {"code": 429, "message": "Quota", "details": [{"violations": []}, info]}
    return 429, [json.dumps({"error": error}).encode()], "application/json"


def test_geminis_retry_delay_is_waited_for(cloud):
    server = cloud("Done.")
    server.raw = [quota("0.6s")]
    assert llmbox.ask("go", provider="gemini").answer == "Done."
    assert server.requests[1].time - server.requests[0].time >= 0.6


def test_a_long_retry_delay_is_reported_at_once(cloud):
    cloud().raw = [quota("3600s")]
    with pytest.raises(llmbox.ProviderError, match="try again in 3600 s"):
        llmbox.ask("go", provider="gemini")


@pytest.mark.slow
@pytest.mark.parametrize("comments", [False, True])
def test_a_stream_of_keep_alives_is_given_up_and_retried(cloud, provider, monkeypatch, comments):
    monkeypatch.setattr(stalls, "STALL_SECONDS", 1)
    server = cloud("Done.")
    server.raw = [(200, repeat(": keep-alive\n\n" if comments else sse(EMPTY[provider])))]
    assert llmbox.ask("go", provider=provider).answer == "Done."


@pytest.mark.slow
def test_thinking_is_progress(cloud, provider, monkeypatch):
    monkeypatch.setattr(stalls, "STALL_SECONDS", 1)
    monkeypatch.setenv("LLMBOX_MODEL", "other-model")
    delta = {"type": "thinking_delta", "thinking": "hm"}
    thought = {
        "anthropic": {"type": "content_block_delta", "index": 0, "delta": delta},
        "gemini": {"candidates": [{"content": {"parts": [{"text": "hm", "thought": True}]}}]},
        "openai": {"choices": [{"index": 0, "delta": {"reasoning": "hm"}}]},
    }[provider]
    _, events, end = PROTOCOLS[provider](Reply("Done.", signed=True), {})
    start = 3 if provider == "anthropic" else 0
    cloud().raw = [(200, map(sse, chain(events[:start], [thought] * 40, events[start:], end)))]
    assert llmbox.ask("go", provider=provider).answer == "Done."


def ask_ollama(cloud, question, tokens_read, window):
    _, events, end = _openai(Reply("Done."), {})
    usage = {"choices": [], "usage": {"prompt_tokens": tokens_read, "completion_tokens": 2}}
    server = cloud(Reply(events=(*events, *end, usage)))
    server.loaded = [{"name": "m:latest", "context_length": window}] if window else []
    return llmbox.ask(question, provider="ollama", model="m", base_url=f"{server.url}/v1")


@pytest.mark.parametrize(("tokens_read", "window"), [(4095, 4096), (900, 4096), (4096, None)])
def test_a_prompt_that_ollama_cut_is_an_error_with_the_way_out(cloud, tokens_read, window):
    with pytest.raises(llmbox.ProviderError, match=r"4,096 tokens.*OLLAMA_CONTEXT_LENGTH=32768"):
        ask_ollama(cloud, "word " * 8000, tokens_read, window)


@pytest.mark.parametrize(
    ("filler", "tokens_read", "window"),
    [("word ", 8500, 32768), ("word ", 8500, None), ("     ", 900, 4096)],
)
def test_a_prompt_that_fits_ollama_is_answered(cloud, filler, tokens_read, window):
    assert ask_ollama(cloud, f"a{filler * 8000}b", tokens_read, window).answer == "Done."


@pytest.mark.parametrize(("model", "marks"), [(None, 1), ("openai/gpt-6.2-sol", 0)])
def test_only_claude_gets_a_cache_breakpoint_on_openrouter(cloud, monkeypatch, model, marks):
    server = cloud(block("1"), "Done.")
    monkeypatch.setenv("OPENROUTER_API_KEY", "its-own")
    llmbox.ask("go", provider="openrouter", model=model, base_url=f"{server.url}/v1")
    for sent in server.requests:
        places = (sent.body, sent.body["messages"][-1]["content"])
        assert [json.dumps(each).count("cache_control") for each in places] == [marks, marks]


def test_a_sum_has_a_cost_only_if_every_part_has():
    priced, unpriced, nothing = llmbox.Usage(5, 1, cost_usd=0.5), llmbox.Usage(7, 1), llmbox.Usage()
    assert nothing + priced + priced + nothing == llmbox.Usage(10, 2, cost_usd=1.0)
    assert priced + unpriced + priced == unpriced + priced + priced == llmbox.Usage(17, 3)


def test_a_run_with_an_unpriced_subagent_shows_no_cost(cloud):
    tree(
        {
            ".llmbox/agents/helper.md": "---\nname: helper\ndescription: Helps\nmodel: unlisted\n---\nHelp."
        }
    )
    server = cloud(block("await agents.run('helper', 'go')"), "Helped.", "Done.")
    done = exits(0, "go", "--agents", "--mount", ".", "--json")
    assert server.requests[1].body["model"] == "unlisted"
    assert json.loads(done.stdout)["usage"]["cost_usd"] is None
    assert "not the whole cost" in exits(0, "usage").stdout
