"""append, edit, mkdir, rename and remove."""

import codecs
import gzip
import os
from pathlib import Path

import pytest
from driving import failure, outcomes, snapshot, tree

import llmbox

HERE = {"mounts": [".:rw"]}


def test_each_change_does_what_its_name_says():
    tree({"a.txt": "one\n", "old/b.txt": "b", "junk/deep/c.txt": "c"})
    script = """
        fs.append("a.txt", "two\\n"); fs.append("new/log.txt", "first");
        fs.edit("a.txt", "one", "$& 1"); fs.mkdir("x/y"); fs.mkdir("x/y");
        fs.rename("old", "x/y/moved"); fs.remove("junk", { recursive: true })"""
    llmbox.run(script, **HERE)
    files = {str(each): each.read_text() for each in Path().rglob("*") if each.is_file()}
    assert files == {"a.txt": "$& 1\ntwo\n", "new/log.txt": "first", "x/y/moved/b.txt": "b"}
    assert not Path("junk").exists()


@pytest.mark.parametrize(("old", "count"), [("z", 0), ("a", 3), ("aa", 2)])
def test_an_edit_needs_exactly_one_match_and_says_how_many_there_are(old, count):
    tree({"a.txt": "aaa"})
    assert f"found {count}." in failure(f"fs.edit('a.txt', '{old}', 'x')", **HERE)
    assert Path("a.txt").read_text() == "aaa"


@pytest.mark.parametrize(
    ("mark", "encoding", "newline"),
    [
        (b"", "cp1252", "\n"),
        (b"", "cp1252", "\r\n"),
        (b"", "utf-8", "\r\n"),
        (codecs.BOM_UTF8, "utf-8", "\r\n"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "\n"),
    ],
)
def test_an_edit_leaves_every_other_byte_as_it_was(mark, encoding, newline):
    def saved(text):
        return mark + text.replace("\n", newline).encode(encoding)

    tree({"a.ini": saved("café €\nport=1\nhost=a\nnaïve")})
    llmbox.run(r"fs.edit('a.ini', 'port=1\nhost=a', 'port=2\nhost=b')", **HERE)
    assert Path("a.ini").read_bytes() == saved("café €\nport=2\nhost=b\nnaïve")


def test_an_edit_beyond_ascii_needs_the_encoding_of_a_file_that_is_not_utf8():
    tree({"a.txt": "café".encode("cp1252")})
    assert "encoding" in failure("fs.edit('a.txt', 'caf', 'thé ')", **HERE)
    llmbox.run("fs.edit('a.txt', 'café', 'thé', { encoding: 'windows-1252' })", **HERE)
    assert Path("a.txt").read_bytes() == "thé".encode("cp1252")


def test_text_is_appended_in_the_files_own_encoding_and_never_to_an_archive():
    tree({"wide.txt": "a".encode("utf-16"), "log.gz": gzip.compress(b"a")})
    calls = ["fs.append('wide.txt', 'é')", "fs.append('log.gz', 'b')"]
    assert outcomes(*calls, **HERE) == [None, "EINVAL"]
    assert Path("wide.txt").read_text("utf-16") == "aé"


@pytest.mark.parametrize(
    "guarded",
    [".env", "app/.git/config", "app/.envrc", "locked/a.txt", "private.txt", "../out.txt"],
)
def test_no_change_gets_round_a_guard(guarded, monkeypatch):
    tree(dict.fromkeys([".env", "app/.git/config", "app/.envrc", "locked/a.txt"], "a"), "box")
    tree({"box/private.txt": "a", "box/free.txt": "a", "out.txt": "a"})
    monkeypatch.chdir("box")
    Path("link").symlink_to(guarded)
    before = snapshot("..")
    calls = [
        *(f"fs.append('{path}', 'x')" for path in (guarded, "link")),
        *(f"fs.edit('{path}', 'a', 'x')" for path in (guarded, "link")),
        f"fs.mkdir('{guarded}')",
        f"fs.remove('{guarded}')",
        f"fs.rename('{guarded}', 'taken.txt')",
        f"fs.rename('free.txt', '{guarded}')",
    ]
    results = outcomes(*calls, mounts=[".:rw", "locked:ro"], hide=["private.*"])
    assert results == ["EACCES"] * len(calls)
    assert snapshot("..") == before


def test_a_folder_cannot_carry_a_guarded_file_away_or_land_one_on_a_guarded_name():
    tree({"secrets/.env": "a", "repo/.git/config": "a", "outer/locked/a": "a", "plain/b.txt": "a"})
    before = snapshot()
    folders = ["secrets", "repo", "outer", "."]
    calls = [f"fs.remove('{each}', {{ recursive: true }})" for each in folders]
    calls += [f"fs.rename('{each}', 'elsewhere')" for each in folders]
    calls += ["fs.rename('plain', 'keeper')"]
    options = {"mounts": [".:rw", "outer/locked"], "hide": ["keeper/b.txt"]}
    assert outcomes(*calls, **options) == ["EACCES"] * len(calls)
    assert snapshot() == before


def test_removing_a_link_leaves_what_it_leads_to():
    tree({"box/a.txt": "a", "outside/b.txt": "b"})
    Path("box/link").symlink_to("../outside")
    llmbox.run("fs.remove('link', { recursive: true })", mounts=["box:rw"])
    assert (os.listdir("box"), os.listdir("outside")) == (["a.txt"], ["b.txt"])


def test_appending_does_not_reach_through_a_hard_link():
    tree({"box/a.txt": "a", "outside.txt": "kept"})
    os.link("outside.txt", "box/shared.txt")
    assert outcomes("fs.append('shared.txt', 'x')", mounts=["box:rw"]) == ["EACCES"]
    assert Path("outside.txt").read_text() == "kept"


def test_mistakes_have_nodes_codes():
    tree({"a.txt": "a", "full/b.txt": "b"})
    calls = ["fs.remove('full')", "fs.remove('none')", "fs.rename('none', 'b')"]
    calls += ["fs.rename('a.txt', 'full')", "fs.mkdir('a.txt')", "fs.edit('none', 'a', 'b')"]
    codes = ["ENOTEMPTY", "ENOENT", "ENOENT", "EEXIST", "EEXIST", "ENOENT"]
    assert outcomes(*calls, **HERE) == codes


def test_an_edit_matches_across_mixed_line_ends():
    tree({"a": "one\r\ntwo\nthree\r\nfour\r\n"})
    llmbox.run("fs.edit('a', 'one\\ntwo\\nthree', 'x')", mounts=[".:rw"])
    assert Path("a").read_bytes() == b"x\r\nfour\r\n"
