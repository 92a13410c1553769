"""What models and servers do that the protocols do not lead one to expect."""

import json

import pytest
from commands import exits
from driving import configure
from fake_llm import Reply

import llmbox
from llmbox.agent.replies import find_script

CALL = Reply(calls=("6 * 7",))


def ask(server, provider="openai", **options):
    """By chat completions."""
    return llmbox.ask(
        "go", provider=provider, base_url=f"{server.url}/v1", **{"model": "m"} | options
    )


def thinking(field, reply):
    delta = {field: "Hmm."}
    if reply:
        delta["content"] = reply
    else:
        function = {"name": "run_javascript", "arguments": '{"code": "1"}'}
        delta["tool_calls"] = [{"index": 0, "id": "c", "function": function}]
    return Reply(events=({"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}]},))


def test_a_reply_cut_off_while_thinking_is_told_so_and_tried_three_times(llm, provider):
    server = llm(lambda _: Reply(stop="length", signed=True))
    with pytest.raises(llmbox.ProviderError, match="cut off"):
        llmbox.ask("go", provider=provider)
    assert len(server.requests) == 3
    assert "still thinking" in server.requests[1].texts[-1]
    assert all(server.requests[2].texts)


@pytest.mark.parametrize(
    ("provider", "slip"),
    [
        ("anthropic", Reply("")),
        ("gemini", Reply(reason="MALFORMED_FUNCTION_CALL")),
        ("groq", Reply("tool_use_failed: Failed to call a function", status=400)),
        ("ollama", Reply("error parsing tool call: raw='{'", status=500)),
    ],
)
def test_a_slip_is_told_and_a_second_gives_up_the_tool(llm, provider, slip):
    server = llm(CALL, slip, slip, "42.")
    is_own = provider in ("anthropic", "gemini")
    result = llmbox.ask("go", provider=provider) if is_own else ask(server, provider)
    _, _, told, fenced = server.requests
    assert result.answer == "42."
    assert ("tools" in told.body, "tools" in fenced.body) == (True, False)
    assert told.exchanges == [("6 * 7", "<output>\n42\n</output>")]
    assert "nothing was run" in told.texts[-1]
    assert "```js" in fenced.texts[-1]


def test_deepseek_gets_reasoning_content_on_every_assistant_message(llm):
    server = llm(CALL, thinking("reasoning_content", "```js\n2\n```"), "Done.")
    ask(server, "deepseek")
    turns = (each for each in server.requests[2].body["messages"] if each["role"] == "assistant")
    assert [each["reasoning_content"] for each in turns] == ["", "Hmm."]


@pytest.mark.parametrize("provider", ["groq", "ollama"])
def test_reasoning_goes_back_under_its_own_name(llm, provider):
    server = llm(thinking("reasoning", ""), CALL, "Done.")
    ask(server, provider, model="deepseek-r1" if provider == "groq" else "m")
    turns = [each for each in server.requests[2].body["messages"] if each["role"] == "assistant"]
    assert [each.get("reasoning") for each in turns] == ["Hmm.", None]
    assert "reasoning_content" not in str(turns)


def limits(server):
    return [
        {k: v for k, v in each.body.items() if k.startswith("max_")} for each in server.requests
    ]


def test_a_request_has_an_output_limit_that_can_be_set(llm):
    server = llm("A.", "B.", "C.", "D.")
    ask(server, "groq")
    ask(server, "deepseek")
    for provider in ("openai", "anthropic"):
        configure(f'provider = "{provider}"\nmax_output_tokens = 3000')
        llmbox.ask("go")
    assert limits(server) == [
        {"max_completion_tokens": 16_384},
        {"max_tokens": 16_384},
        {"max_output_tokens": 3000},
        {"max_tokens": 3000},
    ]


@pytest.mark.parametrize(
    ("status", "complaint", "then"),
    [
        (402, "fewer max_tokens. You requested up to 16384 tokens, but can only afford 5000", 5000),
        (413, "(TPM): Limit 8000, Requested 17384, please reduce your message size", 6744),
        (400, "`max_tokens` must be less than or equal to `8192`", 8192),
        (
            400,
            "maximum context length is 8192 tokens (90 in the messages, 16384 in the rest)",
            None,
        ),
    ],
)
def test_a_limit_that_the_server_cannot_afford_is_lowered(llm, status, complaint, then):
    server = llm(Reply(complaint, status=status), CALL, "42.")
    assert ask(server).answer == "42."
    assert limits(server)[1:] == [{"max_tokens": then} if then else {}] * 2


@pytest.mark.parametrize(
    ("status", "complaint"),
    [
        (400, "Please reduce the length of the messages or completion."),
        (413, "(TPM): Limit 6000, Requested 34810, please reduce your message size and try again."),
        (400, "prompt too long; exceeded max context length by 12 tokens"),
    ],
)
def test_a_full_context_is_recognised_and_summarised(llm, status, complaint):
    server = llm(CALL, Reply(complaint, status=status), "A summary.", "42.")
    assert ask(server).answer == "42."
    assert "A summary." in server.requests[-1].texts[0]


def test_a_spent_budget_is_not_retried(llm):
    server = llm(lambda _: Reply("project_spend_limit_exceeded", status=429))
    with pytest.raises(llmbox.ProviderError, match="spend_limit"):
        llmbox.ask("go", provider="openai")
    assert len(server.requests) == 1


WRITTEN = {"name": "run_javascript", "arguments": {"code": "console.log(1)"}}


@pytest.mark.parametrize(
    "reply",
    [
        json.dumps(WRITTEN),
        f"I will check.\n{json.dumps([WRITTEN], indent=2)}",
        f"```json\n{json.dumps({'type': 'function', 'function': WRITTEN})}\n```",
        json.dumps({"name": "run_javascript", "parameters": '{"code": "console.log(1)"}'}),
        '{"code": "console.log(1)"}',
    ],
)
def test_a_call_written_as_json_is_run(reply):
    assert find_script(reply).code == "console.log(1)"


@pytest.mark.parametrize(
    "reply",
    [
        '{"code": "E42"}',
        '{"name": "run_javascript", "count": 3}',
        '{"name": "other", "arguments": {"code": "console.log(1)"}}',
        f"It sent:\n```json\n{json.dumps(WRITTEN)}\n```\nThat is the fault.",
    ],
)
def test_other_json_is_an_answer(reply):
    assert find_script(reply) is None


def test_under_a_schema_only_json_that_names_the_tool_is_run(llm):
    llm(json.dumps(WRITTEN), answer := '{"code": "console.log(2)"}')
    result = llmbox.ask("go", provider="anthropic", schema={"type": "object"})
    assert (json.loads(result.answer), len(result.rounds)) == (json.loads(answer), 1)


def test_with_no_key_what_is_ready_is_suggested_and_not_used(llm, monkeypatch):
    server = llm("Hi.")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "--provider gemini (GEMINI_API_KEY is set)" in exits(2, "go").stderr
    assert server.requests == []
    monkeypatch.setattr("llmbox.providers.readiness.find_spec", lambda _: None)
    with pytest.raises(llmbox.UsageError) as caught:
        llmbox.ask("go")
    assert "local" not in str(caught.value)
