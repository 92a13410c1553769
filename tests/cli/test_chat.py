import os
import re
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from commands import exits
from driving import PNG, block, configure, eventually, home, is_alive, tree
from fake_llm import Reply
from pseudo_terminal import Terminal

import llmbox


@pytest.fixture
def chat():
    configure('provider = "gemini"  # mine\n')
    with ExitStack() as stack:
        yield lambda *arguments, **size: stack.enter_context(Terminal(*arguments, **size))


def test_a_conversation_goes_on_until_ctrl_d(llm, chat, tmp_path):
    server = llm(f"Let me **see**.\n\n{block('6 * 7')}\n\nInvented.\n\nMore.", "It is 42.", "Yes.")
    terminal = chat("--mount", ".", "--allow-host", "example.com", columns=200)
    terminal.send("what is it?")
    terminal.send("sure?")
    terminal.await_prompt()
    terminal.type("\x04")
    assert terminal.finish() == 0
    for shown in ("gemini gemini-4-hydrogen", server.url, f"{tmp_path} (read)", "example.com"):
        assert shown in terminal.text
    assert "Let me see.\n\nScript 1\n  6 * 7\nOutput\n  42\n\nIt is 42.\nRun " in terminal.text
    assert b"Invented" not in terminal.raw
    assert server.requests[2].texts[-2:] == ["It is 42.", "sure?"]
    assert b"\x1b[?1049h" not in terminal.raw  # the alternate screen
    assert not terminal.cursor_is_hidden


def test_a_chat_needs_a_terminal_and_good_flags(chat):
    assert "needs a terminal" in exits(2, "chat").stderr
    assert chat("--mount", "missing").finish() == chat("--allow-host", "a b").finish() == 2


@pytest.mark.parametrize("key", ["\x1b", "\x03"])
def test_a_reply_or_a_script_can_be_interrupted_and_the_conversation_goes_on(llm, chat, key):
    streaming = Reply("Shown **early**.\n\nThen XXXXXXXXXXXXXX", stall_at="XXXXXXX")
    server = llm(streaming, block("fs.write('a', ''); for (;;) {}"), "Fine.")
    terminal = chat("--mount", ".:rw", "--yes")
    terminal.send("one")
    terminal.expect("Shown early.")
    eventually(lambda: re.search(r"Thinking \d+ s · \d+ tokens", terminal.text))
    terminal.type(key)
    terminal.send("two")
    eventually(lambda: terminal.text and Path("a").exists())
    workers = psutil.Process(terminal.process.pid).children()
    terminal.type(key)
    terminal.send("three")
    terminal.expect("Fine.")
    assert terminal.text.count("Interrupted.") == 2
    assert workers
    assert not any(map(is_alive, workers))
    first, _, last = server.requests[2].texts
    assert first.index("one") < first.index("two")
    assert re.search(r"did not run to its end.*write \S+/a\n.*three", last, re.DOTALL)
    assert "without asking (--yes)" in terminal.text


def test_a_provider_error_ends_neither_the_chat_nor_the_conversation(llm, chat):
    server = llm("One.", 400, "Two.")
    terminal = chat()
    for line in ("first", "rejected", "second"):
        terminal.send(line)
    terminal.expect("Two.")
    assert "HTTP 400" in terminal.text
    assert server.requests[2].texts == ["first", "One.", "second"]


def test_a_missing_key_leaves_the_chat_open_to_choose_another_provider(llm, chat, monkeypatch):
    llm("Hello.")
    monkeypatch.delenv("GEMINI_API_KEY")
    terminal = chat()
    terminal.expect("GEMINI_API_KEY is not set")
    terminal.send("/provider openai")
    terminal.send("hi")
    terminal.expect("Hello.")


def test_pasting_new_lines_editing_and_history_across_chats(llm, chat):
    server = llm("One.", "Two.", "Three.")
    terminal = chat()
    terminal.send("\x1b[200~pasted\rlines\x1b[201~")
    terminal.expect("One.")
    terminal.send("wrong\x17rld\x01wo\x05\x1b\rsecond")
    terminal.expect("Two.")
    terminal.await_prompt()
    terminal.type("/exit\r")
    assert terminal.finish() == 0
    again = chat()
    again.await_prompt()
    again.type("\x12")
    again.expect("I-search")
    again.type("world")
    again.expect("second")
    again.type("\r\r")
    again.expect("Three.")
    assert [r.texts[-1] for r in server.requests] == ["pasted\nlines", *["world\nsecond"] * 2]
    assert (home() / "input-history").stat().st_mode & 0o777 == 0o600


def test_what_is_typed_during_a_reply_waits_for_the_prompt(llm, chat):
    server = llm(Reply("One.", delay=1), "Two.")
    terminal = chat("chat", "first")
    terminal.expect("Thinking")
    terminal.type("second\r")
    terminal.expect("Two.")
    assert server.requests[1].texts == ["first", "One.", "second"]


def test_each_effect_waits_for_one_key_and_earlier_keys_do_not_count(llm, chat, serve):
    api = serve({"/": ""})
    script = f"fs.write('a.txt', 'hello'); http.post('{api.url}/', {{ n: 1 }})"
    server = llm(Reply(block(script), delay=1), "Done.")
    terminal = chat("--mount", ".:rw", "--allow-host", api.host)
    terminal.send("go")
    terminal.expect("Thinking")
    terminal.type("yy\r")
    terminal.expect("Allow it?")
    assert ("+hello" in terminal.text, os.listdir()) == (True, [])
    terminal.type("y")
    terminal.expect(f'POST {api.url}/\n  {{"n":1}}\nAllow it?')
    terminal.type("\x1b")
    terminal.send("/undo")
    terminal.expect("a.txt: removed")
    assert (api.requests, os.listdir(), len(server.requests)) == ([], [], 2)
    assert "the user said no" in server.requests[1].texts[-1]


def test_ctrl_c_at_an_approval_interrupts_the_turn_only(llm, chat):
    llm(block("fs.write('a.txt', '')"), "Here.")
    terminal = chat("chat", "go", "--mount", ".:rw")
    terminal.expect("Allow it?")
    terminal.type("\x03")
    terminal.send("still there?")
    terminal.expect("Here.")
    assert os.listdir() == []


def test_a_plan_is_made_with_every_effect_refused_then_saved_and_carried_out(llm, chat):
    write = block("fs.write('a.txt', '')")
    server = llm(write, "1. Write a.txt", write, "Done.")
    terminal = chat("--plan", "--yes", "--mount", ".:rw")
    terminal.send("make a file")
    terminal.send("/save plan.md")
    terminal.expect("Saved the plan")
    assert os.listdir() == ["plan.md"]
    assert Path("plan.md").read_text().endswith("1. Write a.txt\n")
    assert "plan mode" in server.requests[1].texts[-1]
    terminal.send("/go")
    terminal.expect("Done.")
    assert Path("a.txt").exists()
    assert ["plan mode" in each.system for each in server.requests] == [True, True, False, False]


def test_a_mention_completes_and_attaches_within_the_rules(llm, chat):
    tree({"my notes.txt": "NOTES", "sub/b.txt": "", ".env": "SECRET", "p.png": PNG})
    tree({"big.log": "line\n" * 100_000})
    server = llm("Seen.")
    terminal = chat("--mount", ".", "--no-preview")
    terminal.await_prompt()
    terminal.type("@")
    terminal.expect("my notes.txt")
    assert ".env" not in terminal.text
    terminal.type("my")
    eventually(lambda: "big.log" not in terminal.text and "my notes" in terminal.text)
    terminal.type("\t")
    terminal.expect('@"my notes.txt"')
    terminal.type(" @sub, @.env @../x.txt @p.png @Override a@b.c @big.log\r")
    terminal.expect("Seen.")
    [sent] = server.requests[0].texts
    assert ("NOTES" in sent, "b.txt" in sent, "SECRET" in sent) == (True, True, False)
    assert 99_000 < len(sent) < 101_000
    assert "image/png" in str(server.requests[0].body)
    assert terminal.text.count("Not attached") == 2


def test_the_pickers_choose_and_remember(llm, chat):
    server = llm("One.", "Two.")
    terminal = chat()
    terminal.send("first")
    terminal.send("/provider")
    terminal.expect("needs GROQ_API_KEY")
    terminal.type("openai\r")
    terminal.send("/model")
    terminal.expect("fake-small")
    terminal.type("\x1b[A\r")
    terminal.send("second")
    terminal.expect("Two.")
    assert server.requests[1].body["model"] == "fake-small"
    assert server.requests[1].texts == ["first", "One.", "second"]
    saved = (home() / "config.toml").read_text()
    assert saved == 'provider = "openai"  # mine\nmodel = "fake-small"\n'


def test_mount_save_usage_new_and_resume(llm, chat):
    tree({"data/a.txt": "A"})
    server = llm("Earlier.", block("fs.read('a.txt')"), "Read.", "Fresh.", "Resumed.")
    llmbox.ask("an earlier question", provider="gemini")
    terminal = chat()
    for line in ("/mount missing", "/nonesuch", "/mount data", "read it", "/save job.js", "/usage"):
        terminal.send(line)
    for line in ("/new", "/var/log is a question", "/resume"):
        terminal.send(line)
    terminal.expect("an earlier question")
    terminal.type("earlier\r")
    terminal.send("and?")
    terminal.expect("Resumed.")
    for shown in ("Cannot mount", "no command /nonesuch", "This chat: 1 turn · 22 tokens in"):
        assert shown in terminal.text
    assert "data/a.txt:ro" in Path("job.js").read_text()
    assert len(server.requests[3].texts) == 1
    assert server.requests[4].texts[:2] == ["an earlier question", "Earlier."]


def test_report_writes_the_last_answer(llm, chat):
    llm("It was the pool.")
    terminal = chat()
    for line in ("/report", "why?", "/report r.md"):
        terminal.send(line)
    terminal.expect("The report is in")
    assert "nothing to report yet" in terminal.text
    assert "It was the pool." in Path("r.md").read_text()


def test_long_output_is_folded_and_hostile_text_stays_text(llm, chat, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    answer = "# T\n\n<b> &#x202e; \x1b]0;x\x07 [a](http://e.example/\x1b) `c`\n\n~~~js\nlet a\n~~~"
    llm(block("for (let n = 1; n <= 50; n++) console.log('row', n)"), answer)
    terminal = chat("chat", "go", columns=60)
    terminal.expect("38 lines folded")
    assert "row 13" not in terminal.text
    terminal.send("/output")
    terminal.expect("row 50")
    assert r"<b> \u202e \x1b]0;x\x07" in terminal.text
    assert not re.search(rb"\x1b\]|\x1b\[(\d+;)*(3[0-8]|4[0-8]|9[0-7])(;\d+)*m", terminal.raw)


@pytest.mark.parametrize("busy", [False, True])
def test_a_kill_ends_the_chat_and_not_only_the_turn(llm, chat, busy):
    llm(block("console.log(6 * 7); for (;;) {}"))
    terminal = chat(*(["chat", "go"] if busy else []))
    terminal.expect("  42") if busy else terminal.await_prompt()
    terminal.process.terminate()
    assert (terminal.finish(), terminal.cursor_is_hidden) == (143, False)


def test_always_covers_that_kind_of_effect_in_that_folder_and_grant_adds_a_grant(llm, chat):
    tree({"sub/x": ""})
    server = llm(block("fs.write('a', ''); fs.write('b', ''); fs.write('sub/c', '')"), "Done.")
    terminal = chat(columns=250)
    terminal.send("/grant mount .:rw --allow-host=example.com")
    terminal.send("go")
    terminal.expect("[y/n/a]")
    terminal.type("a")
    terminal.expect("[y/n/a]", times=2)
    terminal.type("n")
    terminal.expect("Done.")
    assert [Path(each).exists() for each in ("a", "b", "sub/c")] == [True, True, False]
    assert "example.com" in terminal.text
    assert "example.com" in server.requests[0].system  # the screen also has what was typed
