"""A glob given to --mount, with quotes and without."""

from pathlib import Path

import pytest
from commands import exits, saved_arguments
from driving import block, outcomes, snapshot, tree, value

import llmbox

COUNT = "fs.lines('{}', {{match: 'ERROR'}}).toArray().length"


@pytest.fixture(autouse=True)
def logs():
    files = {"api-1.log": "ERROR\n" * 8, "api-2.log": "ERROR\n" * 60, "db.log": "ERROR\n"}
    tree(files | {"prod.env": "A=1"}, "logs")


@pytest.mark.parametrize("source", ["api-*.log", "*.log", "logs/*.log", "{root}/logs/*"])
def test_a_quoted_glob_mounts_every_match_and_nothing_else(source, tmp_path):
    calls = COUNT.format(source.format(root=tmp_path)), "fs.read('logs/db.log')", "fs.list()"
    found = outcomes(*calls, mounts=["logs/api-*.log"])
    assert found == [68, "EACCES", ["api-1.log", "api-2.log"]]


def test_a_glob_does_not_reveal_a_hidden_file_even_through_a_link():
    Path("logs/innocent").symlink_to("prod.env")
    assert value("fs.list()", mounts=["logs/*"]) == ["api-1.log", "api-2.log", "db.log"]
    assert value("fs.read('prod.env')", mounts=["logs/*"], reveal=["prod.env"]) == "A=1"


def test_a_name_that_exists_is_no_glob_and_one_that_matches_nothing_is_an_error():
    tree({"a[1].log": "mine", "a1.log": "other"})
    assert value("fs.read('a[1].log')", mounts=["a[1].log"]) == "mine"
    assert "no visible file" in exits(2, "run", "-e", "1", "--mount", "logs/*.csv").stderr


def test_thousands_of_matches_share_a_descriptor_and_one_line_of_the_prompt(llm):
    tree({f"many/{number}.log": "ERROR\n" for number in range(3000)})
    server = llm(block(COUNT.format("*.log")), "Done.")
    assert llmbox.ask("go", mounts=["many/*.log"]).rounds[0].output == "3000\n"
    assert len(server.requests[0].system) < 5000


def test_a_saved_job_keeps_the_glob_and_so_finds_new_files(llm):
    llm(block(COUNT.format("api-*.log")), "68.")
    exits(0, "count", "--mount", "logs/api-*.log", "--save", "job.js")
    tree({"logs/api-3.log": "ERROR\n"})
    assert exits(0, *saved_arguments()).stdout == "69\n"


@pytest.mark.parametrize("flag", ["--mount", "--hide"])
@pytest.mark.parametrize("start", [["how many errors?"], ["run", "-e", "1"], ["run", "a.js"], []])
def test_a_glob_that_the_shell_expanded_is_an_error_that_shows_the_fix(llm, flag, start):
    server, before = llm("8."), snapshot()
    done = exits(2, *start, flag, "logs/api-1.log", "logs/api-2.log")
    assert f"{flag} 'logs/api-*.log'" in done.stderr
    assert (server.requests, snapshot()) == ([], before)


def test_a_script_or_a_question_may_still_follow_a_mount(llm):
    tree({"a.js": "fs.list().length"})
    llm("Fine.")
    assert exits(0, "run", "--mount", "logs", "a.js").stdout == "3\n"
    assert exits(0, "--mount", "logs", "logs/db.log", "is", "what?").stdout == "Fine.\n"
