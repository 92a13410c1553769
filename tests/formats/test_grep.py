"""What a search or a glob leaves out is said."""

from pathlib import Path

import pytest
from driving import tree, value

import llmbox

HERE = {"mounts": ["in"]}


def test_a_folder_search_counts_all_that_it_skips():
    files = {".gitignore": "*.o", "a.o": "hit", "b.o": "hit", ".env": "hit", "ok": "x\0\0hit"}
    files[".git/HEAD"] = ""
    tree(files | {"image": bytes(range(256)) * 2 + b"hit", "sub/c": "hit", "../out": "hit"}, "in")
    Path("in/away").symlink_to("../out")
    Path("in/loop").symlink_to("sub")
    result = llmbox.run("[...fs.grep('hit', '.')].length", **HERE)
    said = ["git ignores: 2", "{ignored: true}", "binary files: 1", "hidden files or folders: 1"]
    said += ["outside the mounts, or nowhere: 1", "links to folders: 1"]
    assert (result.stdout, [each for each in said if each not in result.stderr]) == ("2\n", [])
    assert ".env" not in result.stderr
    assert value("[...fs.grep('hit', '.', {ignored: true})].length", **HERE) == 4


def test_a_glob_says_what_it_cannot_follow_and_what_it_reads_twice():
    tree({"in/a.log": "a", "in/old.log/b": "b", "out": "c"})
    Path("in/b.log").symlink_to("../out")
    Path("in/current.log").symlink_to("a.log")
    stderr = llmbox.run("[...fs.lines('*.log')]", **HERE).stderr
    assert [each in stderr for each in ("b.log", "read twice", "folders: 1")] == [True] * 3


def test_lines_before_and_after_stop_at_the_ends_of_their_file():
    tree({"in/1": "a\nhit\nb\nhit\n", "in/2": "hit\nc\nd\ne"})
    found = value("[...fs.grep('hit', '*', {before: 1, after: 2})]", **HERE)
    assert [(each["line"], each["before"], each["after"]) for each in found] == [
        (2, ["a"], ["b", "hit"]),
        (4, ["b"], []),
        (1, [], ["c", "d"]),
    ]


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("[...fs.grep('ERROR|WARN', 'a')]", "pass a RegExp"),
        ("[...fs.lines('latin')]", "first on line 2, after 'caf'"),
        ("[...fs.lines('wide')]", "utf-16le"),
    ],
)
def test_a_slip_gets_a_warning(script, said):
    tree({"in/a": "ERROR", "in/latin": b"ok\ncaf\xe9\n", "in/wide": "ERROR one".encode("utf-16le")})
    assert said in llmbox.run(script, **HERE).stderr


def test_a_wildcard_may_stand_above_the_mount():
    tree({"in/a.log": "a", "out/a.log": "b"})
    assert value(f"[...fs.lines('{Path.cwd()}/*/a.log')]", **HERE) == ["a"]


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("fs.lines('a', {filter: 'x'})", 'fs.lines has no option "filter"'),
        ("fs.lines('a', /x/)", "takes an object of options"),
        ("fs.rows('a', {headers: false})", 'no option "headers"'),
        ("fs.grep('x', 'a', {ignoreCase: true})", 'no option "ignoreCase"'),
        ("fs.lines('a').length", "toArray"),
    ],
)
def test_a_slip_that_would_give_a_wrong_result_throws(script, said):
    tree({"in/a": "ERROR"})
    with pytest.raises(llmbox.ScriptError, match=said):
        llmbox.run(script, **HERE)


def test_a_named_folder_is_searched_though_git_ignores_what_is_in_it():
    tree({".git/HEAD": "", ".gitignore": "out/\n*.o\n*.log", "out/a.o": "hit"}, "in")
    tree({"b.log": "hit", "c.o": "hit"}, "in")
    assert value("fs.grep('hit', 'out').toArray().length", **HERE) == 1
    assert value("fs.grep('hit', '.').map(hit => hit.path.slice(-5)).toArray()", **HERE) == [
        "b.log"
    ]


def test_nuls_that_copytruncate_left_do_not_hide_the_first_line():
    tree({"in/a.log": b"\0" * 70_000 + b"ERROR one\nERROR two\n"})
    assert value("fs.grep(/^ERROR/, '*.log').toArray().length", **HERE) == 2
