import bz2
import gzip
import json
import lzma
import os
import re
import sys
from pathlib import Path

import pytest
from driving import Trickle, failure, outcomes, printed, tree, value
from hypothesis import given, settings
from hypothesis import strategies as st

import llmbox

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HERE = {"mounts": [".:rw"]}


def zstd_compress(data):
    """With a checksum, as the zstd program writes it."""
    return zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1})


PACKERS = pytest.mark.parametrize(
    "pack", [gzip.compress, zstd_compress, bz2.compress, lzma.compress]
)
LOG = "".join(f"{n} {'ERROR café' if n % 10 == 0 else 'INFO ok'}\n" for n in range(60_000))


def lines(source, options="{}"):
    return value(f"fs.lines({json.dumps(source)}, {options}).toArray()", **HERE)


texts = st.lists(st.sampled_from(["\n", "\r\n", "\r", "a", "ab", "é", "😀", " "]), max_size=40)


@pytest.mark.slow
@settings(max_examples=4)
@given(st.lists(texts.map("".join), min_size=25, max_size=25))
def test_every_reader_agrees_with_python(files):
    tree({f"{index}.log": text for index, text in enumerate(files)})
    script = f"""Array.from({{ length: {len(files)} }}, (_, i) => `${{i}}.log`).map((f) => [
        [...fs.lines(f)], [...fs.lines(f, {{ match: "ab" }})], [...fs.lines(f, {{ match: /^a/g }})],
        fs.grep("é", f).map((hit) => [hit.line, hit.text]).toArray(), fs.tail(f, 2), fs.read(f)])"""
    for text, found in zip(files, value(script, **HERE), strict=True):
        every = re.split(r"\r\n|\r|\n", text)
        every = every if every[-1] else every[:-1]
        assert found == [
            every,
            [line for line in every if "ab" in line],
            [line for line in every if line.startswith("a")],
            [[number, line] for number, line in enumerate(every, 1) if "é" in line],
            every[-2:],
            text,
        ]


@settings(max_examples=10)
@given(texts.map("".join), st.integers(1, 5), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_lines_survive_wherever_the_pieces_fall(text, size, encoding):
    every = re.split(r"\r\n|\r|\n", text)
    found = value("[[...stdin.lines()], stdin.read()]", stdin=Trickle(text.encode(encoding), size))
    assert found == [every if every[-1] else every[:-1], text]


def test_a_crlf_log_matches_at_line_ends():
    tree({"a.log": "one\r\ntwo\r\n"})
    assert value("fs.lines('a.log').map(l => /(.*)$/.exec(l)[1]).toArray()", **HERE) == [
        "one",
        "two",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_changes_nothing(encoding):
    tree({"a.log": LOG.encode(encoding)})
    assert lines("a.log", "{ match: 'ERROR café' }") == LOG.splitlines()[::10]
    assert value("fs.tail('a.log', 2)", **HERE) == LOG.splitlines()[-2:]


def test_windows_1252_warns_and_then_reads_right_with_the_option():
    tree({"a.log": "ERROR café\n".encode("cp1252")})
    assert "encoding" in llmbox.run("[...fs.lines('a.log')]", **HERE).stderr
    assert lines("a.log", "{ encoding: 'windows-1252' }") == ["ERROR café"]


def test_a_very_long_line_is_one_line():
    tree({"a.log": "x" * 20_000_000 + "\nend"})
    assert value("fs.lines('a.log').map(l => l.length).toArray()", **HERE) == [20_000_000, 3]


@PACKERS
def test_compression_is_recognised_by_content_in_every_reader(pack):
    half = LOG.index("\n30000 ") + 1
    packed = pack(LOG[:half].encode()) + pack(LOG[half:].encode()) + bytes(8)
    tree({"plain-name": packed, "empty": pack(b""), "not.gz": "BZh9 is text"})
    calls = ["fs.read('plain-name')", "[...fs.lines(['plain-name', 'empty'])].length"]
    calls += ["fs.tail('plain-name', 1)", "fs.bytes('plain-name').length", "fs.read('not.gz')"]
    assert outcomes(*calls, **HERE) == [LOG, 60_000, ["59999 INFO ok"], len(packed), "BZh9 is text"]


@pytest.mark.slow
@PACKERS
def test_a_damaged_archive_is_named_and_never_silently_short(pack):
    whole = pack(LOG.encode())
    tree(
        {"cut": whole[: len(whole) // 2], "no-end": whole[:-2], "second": whole + b"?" + whole[1:]}
    )
    tree({"holed": whole[:200] + b"\xff" * 400 + whole[600:]})
    for name in ("cut", "no-end", "second", "holed"):
        assert re.search(f"EBADMSG: '.*/{name}'", failure(f"[...fs.lines('{name}')]", **HERE))


def test_a_rotation_is_read_in_natural_order_in_one_loop():
    tree({"access.log": "0", "access.log.1": "1\n", "access.log.10": "10", "access.log.d/x": "no"})
    tree({"access.log.2.gz": gzip.compress(b"2\n")})
    assert lines("access.log*") == ["0", "1", "2", "10"]
    assert lines(["access.log.1?", "access.log"]) == ["10", "0"]


def test_an_existing_name_is_never_a_pattern():
    tree({"app[1].log": "literal", "app1.log": "pattern"})
    assert lines("app[1].log") == ["literal"]


def test_a_source_that_gives_no_file_is_an_error_rather_than_no_lines():
    tree({"folder/a": "", ".env": "secret"})
    sources = ["'*.nope'", "'nope'", "'folder'", "'.env'", "'../*'", "5"]
    codes = ["ENOENT", "ENOENT", "EISDIR", "EACCES", "ENOENT", "ERR_INVALID_ARG_TYPE"]
    assert outcomes(*(f"[...fs.lines({each})]" for each in sources), **HERE) == codes


def test_a_growing_log_is_read_to_a_whole_line_and_ends():
    tree({"a.log": LOG * 10 + "second is unfin"})
    script = """const lines = fs.lines("a.log"); lines.next();
        fs.append("a.log", "ished\\nlater\\n"); lines.toArray().at(-1)"""
    assert printed(script, **HERE) == "second is unfinished"


def test_a_log_truncated_while_it_is_read_gives_a_warning():
    tree({"a.log": LOG * 30})
    script = 'const lines = fs.lines("a.log"); lines.next(); host.cut(); lines.toArray().length'
    result = llmbox.run(script, functions={"cut": lambda: os.truncate("a.log", 0)}, **HERE)
    assert "a.log was truncated while it was being read" in result.stderr


@pytest.mark.slow
def test_loops_can_break_early_nest_and_interleave():
    tree({"a.log": LOG * 4})
    script = """
        for (let i = 0; i < 250; i++) for (const line of fs.lines("a.log")) break;
        const [first] = fs.lines("a.log"), other = fs.lines("a.log");
        let same = 0;
        for (const line of fs.lines("a.log")) same += line === other.next().value;
        [first, same, other.next().done, fs.lines("a.log").drop(1).take(1).toArray()]"""
    assert printed(script, **HERE) == "[ '0 ERROR café', 240000, true, [ '1 INFO ok' ] ]"


def test_too_many_abandoned_loops_is_a_clear_error(monkeypatch):
    monkeypatch.setattr("llmbox.sandbox.calls.MAX_OPEN_CALLS", 20)
    tree({"a.log": LOG * 4})
    assert "`break`" in failure("for (;;) fs.lines('a.log').next()", **HERE)


def test_a_log_too_large_for_read_points_to_lines_which_needs_little_memory():
    with open("huge.log", "wb") as file:
        for megabyte in range(1, 601):
            file.seek((megabyte << 20) - 1)
            file.write(b"\n")
    assert "fs.lines" in failure("fs.read('huge.log')", **HERE)
    assert printed("fs.lines('huge.log').reduce(n => n + 1, 0)", max_memory=128, **HERE) == "600"


@pytest.mark.slow
def test_what_an_archive_unpacks_to_counts_against_the_limit_on_read():
    tree({"bomb": gzip.compress(bytes(1 << 20)) * 501})
    assert outcomes("fs.read('bomb')", **HERE) == ["EFBIG"]


def test_tail_gives_the_last_lines_of_a_large_file():
    tree({"a.log": LOG * 3})
    found = outcomes("fs.tail('a.log', 0)", "fs.tail('a.log')", "fs.tail('a.log', 30000)", **HERE)
    assert found == [[], LOG.splitlines()[-10:], LOG.splitlines()[-30000:]]


def test_tail_goes_back_as_far_as_its_matches():
    errors = [f"ERROR {n}" for n in range(20)]
    tree({"a.log": "\n".join([*errors, *["INFO fine"] * 100_000, "ERROR last\n"])})
    assert value("fs.tail('a.log', 3, {match: 'ERROR'})", **HERE) == [*errors[-2:], "ERROR last"]


def test_a_file_that_grep_skips_as_binary_gets_no_other_warning():
    tree({"logs/a.bin": bytes(range(256)) * 4, "logs/b.log": b"caf\xe9 needle\n"})
    said = llmbox.run("fs.grep('needle', 'logs').toArray()", **HERE).stderr.splitlines()
    assert [("b.log" in each, "skipped binary" in each) for each in said] == [
        (True, False),
        (False, True),
    ]


def test_grep_over_a_folder_skips_binary_hidden_and_ignored_files(tmp_path):
    searched = ["a.txt", ".github/b.yml", "src/keep.tmp", "src/deep/c.txt"]
    skipped = [".env", ".git/config", "build/d.txt", "e.tmp", "src/f.tmp", "src/deep/local.txt"]
    tree(dict.fromkeys(searched + skipped, "no\na needle\n"))
    tree(
        {".gitignore": "build/\n*.tmp\n!\n*a*a*a*a*a*a*b\n", "src/.gitignore": "!keep.tmp\nlocal.*"}
    )
    tree({"blob.bin": "x\0" * 9 + "\na needle", "old.gz": gzip.compress(b"no\na needle")})
    tree({"wide.txt": "no\na needle".encode("utf-16"), "truncated.log": "\0\0no\na needle"})
    Path("loop").symlink_to(".")
    paths = "hits => hits.map(hit => hit.path).toArray()"
    everywhere, inner, asked = outcomes(
        "[...fs.grep(/NEEDLE/i, '.')]",
        f"({paths})(fs.grep('needle', 'src'))",
        f"({paths})(fs.grep('needle', ['build', 'blob.bin']))",
        **HERE,
    )
    found = sorted([*searched, "old.gz", "wide.txt", "truncated.log"])
    assert everywhere == [{"path": f"{tmp_path}/{n}", "line": 2, "text": "a needle"} for n in found]
    assert inner == [f"{tmp_path}/{n}" for n in sorted(searched + skipped) if n.startswith("src")]
    assert asked == [f"{tmp_path}/build/d.txt", f"{tmp_path}/blob.bin"]


def test_grep_over_a_folder_warns_of_what_it_cannot_read_and_goes_on():
    tree({"a.gz": gzip.compress(LOG.encode())[:-9], "c.txt": "needle"})
    os.mkfifo("b")
    result = llmbox.run("[...fs.grep('needle', '.')].length", **HERE)
    assert result.stdout == "1\n"
    assert re.search(r"not searched in full: .*/a\.gz", result.stderr)


def test_zstd_with_a_long_window_is_read_or_the_cause_is_named():
    window_of_2_gb = b"\x28\xb5\x2f\xfd\0" + bytes([21 << 3])
    tree({"a.zst": window_of_2_gb + (2 << 3 | 1).to_bytes(3, "little") + b"a\n"})
    assert value("[...fs.lines('a.zst')]", **HERE) == ["a"]
    if sys.platform == "linux":
        assert "zstd --long" in failure("[...fs.lines('a.zst')]", max_memory=100, **HERE)
