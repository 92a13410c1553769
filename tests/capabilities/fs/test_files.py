import errno
import os
from pathlib import Path

import pytest
from driving import failure, outcomes, tree, value

import llmbox

HERE = {"mounts": [".:rw"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_reads_the_same_however_it_is_marked_and_keeps_its_line_ends(encoding):
    text = "ERROR café 😀\r\n" * 50_000
    tree({"a.log": text.encode(encoding)})
    result = llmbox.run("fs.read('a.log')", **HERE)
    assert (result.stdout, result.stderr) == (text + "\n", "")


def test_undecodable_bytes_give_one_warning_that_names_the_file_and_the_option():
    tree({"old.log": "café café".encode("cp1252")})
    result = llmbox.run("fs.read('old.log'); fs.read('old.log')", **HERE)
    assert result.stdout == "caf\ufffd caf\ufffd\n"
    [warning] = result.stderr.splitlines()
    assert "old.log" in warning
    assert "encoding" in warning
    assert (
        llmbox.run("fs.read('old.log', { encoding: 'windows-1252' })", **HERE).output
        == "café café\n"
    )


def test_a_replacement_character_in_the_file_is_no_cause_for_a_warning():
    tree({"a.txt": "\ufffd"})
    assert llmbox.run("fs.read('a.txt')", **HERE).stderr == ""


def test_errors_have_nodes_codes():
    tree({"folder/a.txt": "", "empty": ""})
    calls = ["fs.read('no')", "fs.read('folder')", "fs.list('empty')", "fs.write('folder', '')"]
    calls += ["fs.read('empty', { encoding: 'klingon' })", "fs.write('a', {})", "fs.read('empty')"]
    assert outcomes(*calls, **HERE) == [
        *("ENOENT", "EISDIR", "ENOTDIR", "EISDIR"),
        *("ERR_ENCODING_NOT_SUPPORTED", "ERR_INVALID_ARG_TYPE", ""),
    ]


def test_a_file_too_large_for_one_string_says_so():
    with open("huge.log", "wb") as file:
        file.truncate(600 << 20)
    assert "too large for one string" in failure("fs.read('huge.log')", **HERE)


def test_stat_and_exists():
    tree({"folder/a.txt": "12345"})
    os.utime("folder/a.txt", (0, 86400))
    calls = ["fs.stat('folder/a.txt')", "fs.stat('folder').isDirectory", "fs.exists('folder/b')"]
    described = {
        "size": 5,
        "mtime": "1970-01-02T00:00:00.000Z",
        "isFile": True,
        "isDirectory": False,
    }
    assert outcomes(*calls, **HERE) == [described, True, False]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.log", ["a.log"]),
        ("**/*.log", ["a.log", "x/b.log", "x/y/c.log"]),
        ("x/**", ["x/b.log", "x/y", "x/y/c.log"]),
        ("*/", ["x"]),
        ("*.{log,txt}", ["a.log", "b.txt"]),
        ("[ab].???", ["a.log", "b.txt"]),
        (".*.log", [".dot.log"]),
        ("x/b.log", ["x/b.log"]),
        ("missing/*", []),
        ("*a" * 40 + "*b", []),
    ],
)
def test_glob(pattern, expected, tmp_path):
    tree(dict.fromkeys(["a.log", "b.txt", ".dot.log", "x/b.log", "x/y/c.log", "a" * 200], ""))
    assert value(f"fs.glob('{pattern}')", **HERE) == [f"{tmp_path}/{name}" for name in expected]


def test_write_takes_text_or_bytes_of_any_size_and_makes_folders():
    script = "fs.write('a/b/c.txt', 'é'.repeat(2e6));"
    script += "fs.write('d', Uint8Array.of(1, 0, 255).subarray(1))"
    llmbox.run(script, **HERE)
    assert Path("a/b/c.txt").read_bytes() == "é".encode() * 2_000_000
    assert Path("d").read_bytes() == b"\x00\xff"


def test_a_write_keeps_the_mode_and_a_reader_keeps_the_old_contents():
    tree({"run.sh": "old"})
    os.chmod("run.sh", 0o750)
    with open("run.sh") as reader:
        llmbox.run("fs.write('run.sh', 'new')", **HERE)
        assert reader.read() == "old"
    assert (Path("run.sh").read_text(), os.stat("run.sh").st_mode & 0o777) == ("new", 0o750)


def test_a_failed_write_leaves_the_old_file_and_no_litter(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    tree({"a.txt": "old"})
    monkeypatch.setattr(os, "fchmod", full)
    assert outcomes("fs.write('a.txt', 'new')", **HERE) == ["ENOSPC"]
    assert {each.name: each.read_text() for each in Path().iterdir()} == {"a.txt": "old"}


def test_a_write_to_a_read_only_mount_names_the_cause_and_the_flag(tmp_path):
    message = failure("fs.write('new.txt', 'x')", mounts=["."])
    assert f"read-only; --mount {tmp_path}:rw" in message
