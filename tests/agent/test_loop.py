import json
import re
from pathlib import Path

import pytest
from driving import block, tree
from fake_llm import Reply

import llmbox


def feedback(llm, reply, **options):
    """What the model is told after its reply."""
    server = llm(reply, "Done.")
    assert llmbox.ask("question", **options).answer == "Done."
    return server.requests[1].texts[-1]


def test_the_real_output_goes_back_and_the_invented_answer_is_not_shown(llm):
    reply = f"{block('6 * 7')}\nOutput: 41\n{block('console.log(`second`)')}\nThe answer is 41."
    told = feedback(llm, reply)
    assert told.startswith("<output>\n42\n</output>")
    assert "second" not in told
    assert "skipped" in told


def test_an_answer_that_quotes_javascript_is_not_run(llm):
    answer = "It does this:\n~~~js\nfs.write('a', 'b')\n~~~"
    llm(answer)
    result = llmbox.ask("explain", mounts=[".:rw"])
    assert (result.answer, result.rounds, list(Path().iterdir())) == (answer, (), [])


def test_the_error_survives_a_flood_of_output(llm):
    told = feedback(llm, block('console.log("x".repeat(2e6)); throw new Error("boom")'))
    assert "Error: boom" in told
    assert "1,984,001 characters left out" in told
    assert len(told) < 17_000


def test_a_flood_in_the_error_itself_is_cut_too(llm):
    told = feedback(llm, block('throw new Error("x".repeat(2e6))'))
    assert f"<error>\nError: {'x' * 100}" in told
    assert len(told) < 5000


def test_the_run_goes_on_after_a_timeout_with_the_earlier_output(llm):
    told = feedback(llm, block('console.log("A"); for(;;){}'), timeout=0.5)
    assert "\nA\n" in told
    assert "timed out after 0.5 s" in told


def test_a_silent_script_does_not_make_an_empty_turn(llm):
    assert "printed nothing" in feedback(llm, block("console.log(' ')"))


def test_a_failed_script_is_told_only_its_own_effects(llm, serve, tmp_path):
    url = serve({"/": "ok"}).url
    failing = f"fs.write('b', ''); http.get('{url}/?read'); http.post('{url}', ''); throw 1"
    server = llm(block("fs.write('a', '')"), block(failing), "Done.")
    llmbox.ask("question", mounts=[".:rw"], http=True)
    listed = f"repeat them:\n<effects>\nwrite {tmp_path}/b\nPOST {url}/\n</effects>"
    assert server.requests[2].texts[-1].endswith(listed)


def test_after_the_last_round_the_model_is_asked_once_for_an_answer(llm):
    server = llm(*[block("1")] * 10, "Ten.")
    result = llmbox.ask("question")
    assert (result.answer, len(result.rounds)) == ("Ten.", 10)
    assert ["No more scripts" in each.texts[-1] for each in server.requests] == [False] * 10 + [
        True
    ]


def test_a_script_after_the_last_round_is_not_run(llm):
    llm(block("1"), block("fs.write('late', '')"))
    with pytest.raises(llmbox.NoAnswerError, match="--max-rounds"):
        llmbox.ask("question", max_rounds=1, mounts=[".:rw"])
    assert not Path("late").exists()


def test_history_only_grows_and_the_system_prompt_stays(llm, provider):
    server = llm(block("1"), Reply("cut", stop="length"), block("2"), "Done.")
    llmbox.ask("question", provider=provider, max_rounds=2)
    assert [len(each.texts) for each in server.requests] == [1, 3, 5, 7]
    for before, after in zip(server.requests, server.requests[1:], strict=False):
        assert after.system == before.system
        assert after.texts[:-2] == before.texts


@pytest.mark.parametrize(
    ("grants", "described"),
    [
        ({}, set()),
        ({"mounts": ["."]}, {"fs"}),
        ({"mounts": [".:rw", ".:ro"]}, {"fs"}),
        ({"mounts": [".:rw"]}, {"fs", "writ"}),
        ({"http": True}, {"http"}),
        ({"env": ["TOKEN"]}, {"env"}),
    ],
)
def test_the_system_prompt_describes_exactly_what_is_granted(llm, tmp_path, grants, described):
    server = llm("Done.")
    llmbox.ask("question", **grants)
    system = server.requests[0].system.replace(str(tmp_path), "")
    assert set(re.findall(r"\b(fs|writ|http|env)", system.lower())) == described


def test_the_prompt_names_a_granted_variable_but_not_its_value(llm, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    server = llm("Done.")
    llmbox.ask("question", env=["TOKEN"])
    assert "TOKEN" in server.requests[0].system
    assert "hunter2" not in json.dumps(server.requests[0].body)


@pytest.fixture
def logs():
    lines = "".join(f"line {number}\r\n" for number in range(100))
    tree({"app.log": lines, "my data.csv": "a,b", "other.log": "unnamed", "pic.png": "\0x"}, "logs")
    tree({".env": "KEY=hunter2", "old/deep.log": "deep line"}, "logs")


@pytest.mark.usefixtures("logs")
def test_the_preview_lists_the_mount_and_shows_the_start_of_named_files(llm):
    server = llm("Done.")
    llmbox.ask("compare 'app.log', my data.csv, pic.png and old/deep.log.", mounts=["logs"])
    [first] = server.requests[0].texts
    assert all(
        each in first for each in ("other.log", "old/", "line 0\nline 1", "a,b", "deep line")
    )
    assert not any(each in first for each in ("line 50", "\0", ".env"))


@pytest.mark.usefixtures("logs")
def test_no_preview_sends_the_question_alone(llm):
    server = llm("Done.")
    llmbox.ask("what is in app.log?", mounts=["logs"], preview=False)
    assert server.requests[0].texts == ["what is in app.log?"]


@pytest.mark.usefixtures("logs")
def test_a_dot_env_reaches_no_request(llm):
    everything = "for (const p of fs.glob('{*,.*}')) try { console.log(fs.read(p)) } catch {}"
    server = llm(block(everything), block("fs.read('.env')"), "Done.")
    llmbox.ask("what is in .env and logs/.env?", mounts=["logs"])
    assert "unnamed" in server.requests[1].texts[-1]
    assert "EACCES" in server.requests[2].texts[-1]
    assert "hunter2" not in json.dumps([each.body for each in server.requests])


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        ("console.log(fs.lines('a.log').length)", "iterator has no length"),
        ("fs.lines('a.log').sort()", "call .toArray()"),
        ("fs.read('a.log').match(/(x)/)[1]", "may not match every line"),
        ("console.log(Number('a'))", "usually a mistake"),
    ],
)
def test_a_common_slip_comes_back_with_advice(llm, script, advice):
    tree({"a.log": "one\n"})
    assert advice in feedback(llm, block(script), mounts=["."])


def test_a_repeat_is_pointed_out_only_if_its_result_is_the_same(llm):
    server = llm(*map(block, ["1", "Math.random()", "Math.random()", "1"]), "Done.")
    llmbox.ask("question")
    told = ["same script before" in each.texts[-1] for each in server.requests[1:]]
    assert told == [False, False, False, True]


def test_the_system_prompt_stays_lean(llm):
    """It has about 3.5 characters to a token, so this is about 1,150 tokens."""
    server = llm("Done.")
    llmbox.ask("question", mounts=["."])
    assert len(server.requests[0].system) < 4000
