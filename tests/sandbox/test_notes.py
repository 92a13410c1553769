"""Warnings reach the model however long the output is, and the person even with -q."""

import pytest
from commands import exits
from driving import block, tree

import llmbox

FLOOD = "console.log('x'.repeat(30_000));"
READ = "fs.rows('a.ndjson').toArray();"


@pytest.fixture(autouse=True)
def files():
    tree({"a.ndjson": '{"n":1}\nbroken\n{"n":2}\n', "titled.csv": "Sales\n\nregion,n\na,1\nb,2\n"})


@pytest.mark.parametrize("script", [FLOOD + READ + FLOOD, READ + FLOOD, FLOOD + READ])
def test_a_warning_survives_clipping_once(llm, script):
    server = llm(block(script), "Two.")
    result = llmbox.ask("go", mounts=["."], max_output=1000, preview=False)
    for text in (server.requests[1].texts[-1], result.rounds[0].output):
        assert text.count("lines that are not JSON: 1") == 1 and len(text) < 1500


def test_quiet_shows_the_warnings_that_put_the_answer_in_doubt_and_nothing_else(llm):
    mended_later = "fs.rows('titled.csv').next().value.nope"
    last = f"{FLOOD}{READ}{FLOOD} console.error('chatter'); fs.rows('titled.csv').toArray()"
    llm(block(mended_later), block(last), "Two.")
    [line] = exits(0, "go", "--mount", ".", "-q").stderr.splitlines()
    assert line.startswith("Warning: ") and "lines that are not JSON: 1" in line


def test_quiet_shows_a_slip_in_the_last_script(llm):
    llm(block("fs.rows('titled.csv').reduce((sum, row) => sum + (row.total ?? 0), 0)"), "0.")
    assert 'no column "total"' in exits(0, "go", "--mount", ".", "-q").stderr
