import gzip
import os
import re
import subprocess

import pytest
from commands import exits
from driving import block, failure, tree, value
from packing import zipped
from pseudo_terminal import Terminal

import llmbox

TABLE = "n;name\r\n" + "".join(f"{n};é\r\n" for n in range(100_000))
EVERY_WAY = """[stdin.lines().take(1).toArray()[0], [...stdin.lines({ match: "999;" })].length,
  stdin.rows().reduce((sum, row) => sum + +row.n, 0), stdin.read().length].join()"""
FOUND = f"n;name,100,4999950000,{len(TABLE)}\n".encode()


@pytest.fixture
def idle_pipe():
    reading, writing = os.pipe()
    yield reading, writing
    os.close(reading)
    os.close(writing)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_pipe_can_be_read_in_every_way_and_again(pack):
    assert exits(0, "run", "-e", EVERY_WAY, input=pack(TABLE.encode()), text=False).stdout == FOUND


def test_a_file_is_read_from_where_the_shell_left_it():
    tree({"table": "skip" + TABLE})
    with open("table", "rb", buffering=0) as file:
        file.read(4)
        assert exits(0, "run", "-e", EVERY_WAY, stdin=file, text=False).stdout == FOUND


def test_a_later_round_reads_the_same_data(llm):
    server = llm(block("stdin.lines().next().value"), block("stdin.read()"), "Done.")
    exits(0, "question", "--provider", "gemini", input="first\nsecond")
    assert "namespace stdin" in server.requests[0].system
    told = [each.texts[-1] for each in server.requests[1:]]
    assert told == ["<output>\nfirst\n</output>", "<output>\nfirst\nsecond\n</output>"]


def test_an_idle_pipe_does_not_hold_up_the_answer(llm, idle_pipe):
    llm("Hello.")
    assert exits(0, "hi", "--provider", "gemini", stdin=idle_pipe[0]).stdout == "Hello.\n"


def test_an_open_pipe_gives_the_lines_so_far_and_waiting_on_it_times_out(idle_pipe):
    os.write(idle_pipe[1], b"the first line\n")
    script = "for (const line of stdin.lines()) console.log(line)"
    done = exits(1, "run", "-e", script, "--timeout", "1", stdin=idle_pipe[0])
    assert (done.stdout, "timed out" in done.stderr) == ("the first line\n", True)


def test_there_is_no_stdin_without_a_pipe_or_file():
    assert exits(0, "run", "-e", "typeof stdin", stdin=subprocess.DEVNULL).stdout == "undefined\n"


def test_a_long_read_shows_progress_on_a_terminal_and_then_clears_it():
    tree({"a.log": f"{'x' * 49}\n" * 600_000})
    slow = "for (const line of fs.lines('a.log')) if (++n % 50000 === 0) await nap()"
    script = f"let n = 0, nap = () => new Promise(r => setTimeout(r, 120)); {slow}; n"
    with Terminal("run", "-e", script, "--mount", ".") as terminal:
        terminal.expect("of 30 MB: a.log")
        assert terminal.finish() == 0
        assert terminal.text.startswith("600000")
        assert "Reading" not in terminal.text


@pytest.mark.slow
@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped({"t.csv": data})])
def test_a_pipe_has_every_reader_that_a_file_has(pack):
    tree({"t.csv": (data := pack(b"k,n\nx,1\ny,2\n"))})
    calls = [
        "[...S.lines(F)]",
        "[...S.rows(F)]",
        "S.tail(F, 1)",
        "[...S.grep('y', F)][0].line",
        "S.bytes(F).length",
    ]
    calls += ["[...S.logs(F)].length", "S.patterns(F).length", "S.sql('select sum(n) n from T')"]
    text = f"[{', '.join(calls)}]"
    piped = re.sub(r", F|F(, )?", "", text).replace("S.", "stdin.").replace(" T", " stdin")
    mounted = text.replace("S.", "fs.").replace("F", "'t.csv'").replace(" T", ' "t.csv"')
    assert value(piped, stdin=data) == value(mounted, mounts=["."])
    assert value(piped, stdin=data)[-1] == [{"n": 3}]


def test_a_query_joins_a_pipe_with_a_file_only_if_that_is_granted():
    tree({"names.csv": "id,name\n1,ann\n"})
    script = "stdin.sql(`select name, n from stdin join 'names.csv' using (id)`)"
    assert value(script, stdin='{"id": 1, "n": 5}', mounts=["."]) == [{"name": "ann", "n": 5}]
    assert "--mount would allow it" in failure(script, stdin='{"id": 1}')
    assert value("stdin.data()", stdin='{"a": [1]}') == {"a": [1]}


def test_what_has_arrived_is_previewed_and_can_still_be_read(llm, idle_pipe, monkeypatch):
    monkeypatch.setattr("llmbox.capabilities.stdin.host.SAMPLE_SECONDS", 60)
    os.write(idle_pipe[1], b"region,amount\nnorth,5\n")
    model = llm(block("stdin.lines().next().value"), "Done.")
    with open(idle_pipe[0], "rb", buffering=0, closefd=False) as pipe:
        assert llmbox.ask("sum it", stdin=pipe).rounds[0].output == "region,amount\n"
    assert "First lines of stdin:\nregion,amount\nnorth,5" in model.requests[0].texts[0]
