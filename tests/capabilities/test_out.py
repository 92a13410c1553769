import json
import os
from datetime import UTC, datetime
from pathlib import Path

import pytest
from commands import exits, saved_arguments
from driving import block, snapshot, tree, value
from pseudo_terminal import Terminal

import llmbox

MANY = "output(Array.from({length: 5000}, (_, id) => ({id, name: `name-${id}`})))"
ASK = ("export it", "--provider", "anthropic")


@pytest.mark.parametrize("ending", ["csv", "tsv", "ndjson", "xlsx", "parquet"])
def test_the_rows_go_to_a_file_and_the_model_sees_a_count_and_a_sample(llm, ending):
    model = llm(block(MANY), "Exported.")
    assert exits(0, *ASK, "--out", f"new/a.{ending}").stdout == "Exported.\n"
    query = f"""fs.sql("select count(*) n, max(id) m from 'new/a.{ending}'")"""
    assert value(query, mounts=["."]) == [{"n": 5000, "m": 4999}]
    told = model.requests[1].texts[-1]
    assert ("5000 rows" in told, "name-2'" in told, "name-3" in told) == (True, True, False)


def test_on_stdout_there_is_only_the_data_with_its_real_values(llm):
    tree({"a.csv": "who\nzoe@corp.test\n"})
    model = llm(block("output(fs.rows('a.csv').map((x) => ({...x, é: '=1+1'})))"), "Here.")
    done = exits(0, *ASK, "--mount", ".", "--out", "csv")
    assert done.stdout.splitlines() == ["who,é", "zoe@corp.test,'=1+1"]
    assert "Here." in done.stderr
    assert "zoe@" not in json.dumps([each.body for each in model.requests])
    done = exits(0, "run", "-e", "console.log('busy'); output([{a: 1}])", "--out", "ndjson")
    assert (done.stdout, "busy" in done.stderr) == ('{"a":1}\n', True)


def test_on_a_terminal_no_row_is_drawn_over(llm):
    llm(block("output(Array.from({length: 5}, (_, n) => ({a: `row-${n}`})))"), "Five rows.")
    with Terminal(*ASK, "--out", "csv") as terminal:
        assert terminal.finish() == 0
        assert "row-3\nrow-4\nFive rows." in terminal.text


def test_the_last_call_that_succeeded_counts_and_the_file_can_be_undone(llm):
    tree({"a.ndjson": "old\n"})
    failing = "output((function* () { yield {n: 3}; throw new Error('no') })())"

    def reply(request):
        assert Path("a.ndjson").read_text() == "old\n"
        scripts = ["output([{n: 1}])", "output([{n: 2}])", failing]
        return [*map(block, scripts), "Done."][len(request.texts) // 2]

    llm(reply)
    exits(0, *ASK, "--out", "a.ndjson")
    assert Path("a.ndjson").read_text() == '{"n":2}\n'
    exits(0, "undo")
    assert Path("a.ndjson").read_text() == "old\n"


def test_no_call_is_status_3_after_one_reminder(llm):
    model = llm("There are 5,000.", "I cannot reach them.")
    done = exits(3, *ASK, "--out", "a.csv")
    assert "output(rows)" in model.requests[1].texts[-1]
    assert "I cannot reach them." in done.stderr
    exits(3, "run", "-e", "1", "--out", "a.csv")
    exits(1, "run", "-e", "output([{a: 1}]); null.x", "--out", "a.csv")
    assert "would write" in exits(0, "run", "-e", MANY, "--out", "a.csv", "--dry-run").stderr
    assert os.listdir() == []


@pytest.mark.parametrize(
    "flags",
    [["a.pdf"], ["xlsx"], ["folder.csv"], ["file/a.csv"], ["csv", "--json"], ["csv", "--plan"]],
)
def test_a_destination_that_cannot_work_is_refused_before_the_model_is_asked(llm, flags):
    tree({"folder.csv/a": "", "file": ""})
    model, before = llm(), snapshot()
    assert "--out" in exits(2, *ASK, "--out", *flags).stderr
    assert (model.requests, snapshot()) == ([], before)


def test_a_saved_job_gives_the_rows_again(llm):
    llm(block("output([{a: 1}])"), "Done.")
    exits(0, *ASK, "--out", "a.csv", "--save", "job.js")
    first = Path("a.csv").read_bytes()
    os.remove("a.csv")
    exits(0, *saved_arguments())
    assert Path("a.csv").read_bytes() == first


def test_python_gets_the_rows_with_their_types(llm):
    script = "output([{id: 2n ** 63n, at: new Date(0), text: 'a\\u2028b'}])"
    rows = [{"id": 2**63, "at": datetime(1970, 1, 1, tzinfo=UTC), "text": "a\u2028b"}]
    assert llmbox.run(script, out=True).rows == rows
    llm(block(script), "Done.")
    assert llmbox.ask("go", provider="anthropic", out=True).rows == rows
    assert llmbox.run("output([])", out=True).rows == []
    assert llmbox.run("1").rows is None
    with pytest.raises(llmbox.ScriptError, match="--out FILE"):
        llmbox.run("output([])")


def test_an_answer_keeps_none_of_the_text_of_the_file_that_it_replaces():
    Path("x.csv").write_text("January\n\nk;n\na;1\nb;2\nTotal;3\n\nSource: January\n")
    exits(0, "run", "-e", "output([{k: 'c', n: 7}])", "--out", "x.csv")
    assert Path("x.csv").read_text() == "k;n\nc;7\n"
