"""The model calls run_javascript, through each real SDK."""

import json
from pathlib import Path

import pytest
from commands import exits
from driving import PNG, block, configure, tree
from fake_llm import SIGNATURE, TOOL, Reply

import llmbox


def calling(*calls, **more):
    return Reply(calls=calls, **more)


def chunks(*deltas, reason="tool_calls"):
    ends = [None] * (len(deltas) - 1) + [reason]
    return Reply(
        events=tuple(
            {"choices": [{"delta": x, "finish_reason": end}]}
            for x, end in zip(deltas, ends, strict=True)
        )
    )


def test_calls_run_in_order_each_as_a_round_and_signatures_go_back(llm, provider):
    server, events = llm(calling("'é\\n😀'", "nope", text="Let me see.", signed=True), "Done."), []
    result = llmbox.ask("go", provider=provider, on_event=events.append)
    first, second = server.requests
    assert (TOOL in json.dumps(first.body["tools"]), "```js block and stop" in first.system) == (
        True,
        False,
    )
    assert [each.script for each in result.rounds] == ["'é\\n😀'", "nope"]
    (_, output), (_, error) = second.exchanges
    assert (output, "nope is not defined" in error) == ("<output>\né\n😀\n</output>", True)
    assert (SIGNATURE in json.dumps(second.body)) == (
        "other-model" not in str(server.requests[0].body)
    )
    assert "'é\\n😀'" in "".join(each.text for each in events if isinstance(each, llmbox.Text))


def test_bad_calls_never_run_and_the_run_goes_on(llm, provider):
    bad = ("python", '{"code": "1"}'), (TOOL, '{"code": 5}'), (TOOL, '{"code": "1"')
    server = llm(calling(*bad), calling("2", stop="length"), calling("3"), "Done.")
    result = llmbox.ask("go", provider=provider)
    assert [each.script for each in result.rounds] == ["3"]
    said = ["no tool 'python'", "malformed", "malformed", "cut off", "<output>\n3\n</output>"]
    assert all(a in b for a, (_, b) in zip(said, server.requests[-1].exchanges, strict=True))


def test_every_call_has_a_result_after_the_last_round_and_the_run_can_go_on(llm, provider):
    server = llm(calling("1", "2"), calling("3", "4"), "Done.")
    with pytest.raises(llmbox.NoAnswerError):
        llmbox.ask("go", provider=provider, max_rounds=1)
    assert llmbox.ask("and?", provider=provider, continue_last=True).answer == "Done."
    told = [("<output>" in text, "not run" in text) for _, text in server.requests[-1].exchanges]
    assert told == [(True, False), *[(False, True)] * 3]


def test_every_call_has_a_result_after_an_interrupt(llm, provider):
    def interrupt(event):
        if isinstance(event, llmbox.Script) and event.number == 2:
            raise KeyError

    server = llm(calling("1", "2", "3"), "Done.")
    with pytest.raises(KeyError):
        llmbox.ask("go", provider=provider, on_event=interrupt)
    llmbox.ask("and?", provider=provider, continue_last=True)
    assert [code for code, _ in server.requests[-1].exchanges] == ["1", "2", "3"]


def test_another_provider_gets_earlier_calls_as_text(llm):
    server = llm(calling("6 * 7", signed=True), "42", "Yes.")
    llmbox.ask("go")
    llmbox.ask("sure?", provider="gemini", continue_last=True)
    assert server.requests[-1].texts == [
        "go",
        block("6 * 7"),
        "<output>\n42\n</output>",
        "42",
        "sure?",
    ]


def test_a_summary_has_the_calls_and_leaves_no_result_without_one(llm):
    full = Reply("prompt is too long", status=400)
    server = llm(calling("6 * 7"), full, "So far.", "Done.")
    llmbox.ask("go")
    summary, last = server.requests[2:]
    assert ("6 * 7" in summary.texts[0], "tools" in summary.body) == (True, False)
    assert (last.exchanges, "<output>\n42\n</output>" in last.texts[0]) == ([], True)


@pytest.mark.parametrize("status", [400, 500])
def test_a_server_that_rejects_tools_is_asked_without_them_from_then_on(llm, status):
    server, events = llm(Reply("m does not support tools", status=status), block("1"), "A", "B"), []
    with llmbox.Session(provider="openai", on_event=events.append) as session:
        assert [session.ask("go").answer for _ in range(2)] == ["A", "B"]
    assert ["tools" in each.body for each in server.requests] == [True, False, False, False]
    assert "```js block and stop" in server.requests[1].system
    assert ["rejected the tool" in x.text for x in events if isinstance(x, llmbox.Notice)] == [True]


def test_tools_can_be_turned_off_by_flag_keyword_setting_or_endpoint(llm):
    server = llm(lambda _: "Done.")
    exits(0, "go", "--no-tools")
    llmbox.ask("go", tools=False)
    configure(f'[endpoints.own]\nbase_url = "{server.url}/v1"\nmodel = "m"\ntools = false')
    llmbox.ask("go", provider="own")
    configure("tools = false")
    llmbox.ask("go")
    llmbox.ask("go", tools=True)
    assert ["tools" in each.body for each in server.requests] == [False] * 4 + [True]


def test_compatible_servers_get_their_reasoning_back_whole(llm):
    def call(id, code):
        function = {"name": TOOL, "arguments": json.dumps({"code": code})}
        return {"tool_calls": [{"id": id, "function": function, "extra_content": {"s": id}}]}

    pieces = [{"text": "a"}, {"text": "b"}, {"signature": "s"}]
    thinking = [
        {"reasoning_content": "x", "reasoning_details": [{"type": "t", **each}]} for each in pieces
    ]
    server = llm(chunks(*thinking, call("a", "1"), call("b", "2"), reason="stop"), "Done.")
    assert len(llmbox.ask("go", provider="openai", model="other").rounds) == 2
    sent = server.requests[1].body["messages"][2]
    assert (sent["reasoning_content"], sent["reasoning_details"]) == (
        "xxx",
        [{"type": "t", "text": "ab", "signature": "s"}],
    )
    assert [each["extra_content"] for each in sent["tool_calls"]] == [{"s": "a"}, {"s": "b"}]


def test_content_as_a_list_and_a_stream_that_ends_with_only_done(llm):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}
    broken = chunks({"content": "```js\nfs.remove('a"}, reason=None)
    llm(
        broken,
        chunks(
            {"content": [thought, {"type": "text", "text": "It "}]}, {"content": "is."}, reason=None
        ),
    )
    result = llmbox.ask("go", provider="openai", model="other")
    assert (result.answer, result.rounds) == ("It is.", ())


def test_thinking_is_not_run_or_printed_and_invented_output_is_not_kept(llm, provider):
    thought = f"<think>\n{block('no()')}\n</think>\n"
    server = llm(
        Reply(f"{thought}{block('1')}\nOutput: 99", signed=True),
        f"{block('no()')}\nso.</think>\n\nOne.",
    )
    done = exits(0, "go", "--provider", provider)
    assert (done.stdout, "no()" in done.stderr) == ("One.\n", False)
    assert server.requests[1].texts[1] == block("1")
    assert (SIGNATURE in json.dumps(server.requests[1].body)) == (
        "other-model" not in str(server.requests[0].body)
    )


def test_a_reply_that_may_be_a_script_is_asked_for_again(llm):
    server = llm('<tool_call>{"name": "bash", "arguments": {}}</tool_call>', "Done.")
    assert llmbox.ask("go").answer == "Done."
    assert "Nothing was run" in server.requests[1].texts[-1]


def test_a_rejected_picture_is_not_sent_again(llm):
    tree({"a.png": PNG})
    no = Reply("Could not process image", status=400)
    server = llm(no, "A", "B", no, "C")
    with pytest.raises(llmbox.ProviderError):
        llmbox.ask("look", images=["a.png"])
    llmbox.ask("never mind", continue_last=True)
    llmbox.ask("look", images=["a.png"])
    assert llmbox.ask("and now?", continue_last=True, model="blind").answer == "C"
    assert ["base64" in json.dumps(x.body) for x in server.requests] == [
        True,
        False,
        True,
        True,
        False,
    ]


def test_code_amid_the_prose_of_a_model_that_uses_the_tool_is_not_run_unasked(llm):
    tree({"keep.txt": ""})
    quoting = f"This would remove it:\n{block('fs.remove(`keep.txt`)')}\nDo not run it."
    server = llm(calling("1"), quoting, "Do not remove it.")
    assert llmbox.ask("go", provider="anthropic", mounts=[".:rw"]).answer == "Do not remove it."
    assert (Path("keep.txt").exists(), "Nothing was run" in server.requests[2].texts[-1]) == (
        True,
        True,
    )


def test_a_call_in_a_fence_with_a_few_words_after_it_is_no_answer(llm):
    call = json.dumps({"name": TOOL, "arguments": {"code": "1"}})
    llm(f"Let me look.\n```json\n{call}\n```\nOne moment.", "Done.")
    assert llmbox.ask("go", provider="openai").answer == "Done."


def test_an_answer_that_mentions_thinking_tags_is_whole(llm):
    llm(answer := "Do not deploy. It has replies such as <think>plan</think> in it.")
    assert llmbox.ask("go", provider="openai").answer == answer
