"""Files that would tie up or blow up a parser, and the process that keeps them from the parent."""

import gzip
import json
import os
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import psutil
import pytest
from driving import (
    COMMAND,
    eventually,
    failure,
    is_alive,
    linux_only,
    printed,
    started,
    tree,
    value,
)
from forking import children

import llmbox

HERE = {"mounts": [".:rw"]}
SMALL = {"max_memory": 300, **HERE}
ENDLESS = gzip.compress(b"") * 1_000_000  # the reader works for seconds, and has nothing to give

# The real reader, with Python standing in for a file that has broken a parser.
BREAKOUT = """
import encodings.idna, json, os, socket, sys
from llmbox.reader import main
file, port = sys.argv[1], int(sys.argv[2])
sys.path[:] = [each for each in sys.path if os.path.isabs(each)]

def denied(action):
    try:
        action()
    except PermissionError:
        return True
    return False

report = main.confine()
actions = {
    "read": lambda: os.open(file, os.O_RDONLY),
    "write": lambda: os.open(file, os.O_WRONLY),
    "connect": lambda: socket.socket().connect(("127.0.0.1", port)),
    "fork": lambda: os.fork() or os._exit(0),
    "import": lambda: __import__("lzma"),
}
os.write(1, json.dumps([report, [name for name in actions if denied(actions[name])]]).encode())
os._exit(0)
"""


def readers(parent=None):
    found = psutil.Process(parent).children() if parent else children()
    return [each for each in found if is_alive(each) and "reader" in " ".join(each.cmdline())]


@linux_only
def test_a_reader_can_import_its_own_code_and_reach_nothing_else():
    tree({"bait.txt": "bait"})
    with socket.create_server(("127.0.0.1", 0)) as listener:
        arguments = ["bait.txt", str(listener.getsockname()[1])]
        output = subprocess.check_output([sys.executable, "-I", "-c", BREAKOUT, *arguments])
    report, denied = json.loads(output)
    if not (all(report.values()) or os.environ.get("CI")):
        pytest.skip("this kernel lacks a layer")
    assert denied == ["read", "write", "connect", "fork"]


@linux_only
@pytest.mark.unforked
def test_a_reader_has_no_environment_no_folder_and_dies_with_its_parent():
    tree({"logs/a.log": "line\n" * 3_000_000})
    script = "fs.grep('line', 'logs').next(); console.log('started'); for (;;) {}"
    command = [*COMMAND, "run", "-e", script, "--mount", "."]
    with started(command, stdout=subprocess.PIPE, env=os.environ | {"KEY": "secret"}) as parent:
        assert parent.stdout.readline() == b"started\n"
        [reader] = readers(parent.pid)
        process = Path(f"/proc/{reader.pid}")
        assert (process / "environ").read_bytes() == b""
        opened = [os.readlink(each) for each in (process / "fd").iterdir()]
        assert [x for x in opened if x[0] == "/"] == [os.devnull, os.path.abspath("logs/a.log")]
        assert os.readlink(process / "fd/2") == os.devnull  # so that no file gets that number
        assert [each.mode for each in reader.open_files()] == ["r"]
        parent.kill()
        eventually(lambda: not is_alive(reader))


def test_the_deadline_ends_a_parser_and_the_next_round_can_read(llm):
    tree({"endless.gz": ENDLESS, "a.csv": "n\n7\n"})
    llm(
        "```js\n[...fs.rows('endless.gz')]\n```", "```js\nfs.rows('a.csv').next().value.n\n```", "7"
    )
    first, second = llmbox.ask("go", timeout=2, preview=False, **HERE).rounds
    assert ("timed out" in first.error, second.output) == (True, "7\n")
    assert readers() == []


def test_a_reader_that_dies_fails_that_call_alone():
    tree({"a.log": "line\n" * 3_000_000})
    script = """const lines = fs.lines("a.log"); lines.next(); host.kill();
        try { lines.toArray() } catch (error) { console.log(error.code) }
        fs.tail("a.log", 1)[0]"""
    assert printed(script, functions={"kill": lambda: readers()[0].kill()}, **HERE) == "EIO\nline"


@pytest.mark.slow
def test_a_workbook_that_repeats_one_huge_string_is_refused():
    openpyxl.Workbook().save("plain.xlsx")
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    rows = ("<row>" + '<c t="s"><v>0</v></c>' * 20 + "</row>") * 20
    rows = f"<sheetData>{rows}</sheetData>"
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("a.xlsx", "w", 8) as bomb:
        parts = {name: plain.read(name).decode() for name in plain.namelist()}
        parts["xl/worksheets/sheet1.xml"] = f'<worksheet xmlns="{main}">{rows}</worksheet>'
        parts["xl/sharedStrings.xml"] = f'<sst xmlns="{main}"><si><t>{"y" * 10**7}</t></si></sst>'
        listed = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>'
        parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", listed)
        for name, text in parts.items():
            bomb.writestr(name, text)
    assert "EFBIG" in failure("[...fs.rows('a.xlsx')]", **SMALL)


def test_a_record_without_end_is_refused():
    tree({"a.csv": gzip.compress(b"a,b\n1,2\n") + gzip.compress(b'"a\nb",' * 10**6) * 100})
    assert "line 3 does not end within" in failure("[...fs.rows('a.csv')]", **SMALL)


def test_a_parser_that_needs_too_much_memory_is_stopped_and_named():
    tree({"a.csv": gzip.compress(b"a,b\n" * 20_000 + b"ab," * 15_000_000, 1)})
    assert "a.csv': reading ran out of memory" in failure("[...fs.rows('a.csv')]", **SMALL)


def test_a_line_without_end_names_the_way_out():
    tree({"a.log": gzip.compress(b"x" * (1 << 20)) * 1024})
    assert "a line of over 225 MB" in failure("[...fs.lines('a.log')]", **SMALL)


def test_thousands_of_equal_headings_get_their_names():
    tree({"a.csv": "a," * 19_999 + "a\n" + "1," * 19_999 + "2\n"})
    assert value("fs.rows('a.csv').next().value.a_20000", **HERE) == "2"


def test_lines_too_alike_to_pair_off_still_get_a_diff():
    before = "".join(f"{n % 150}\n" for n in range(60_000))
    tree({"a.txt": f"head\n{before}"})
    script = r"fs.write('a.txt', fs.read('a.txt').replaceAll('\n7\n', '\nseven\n'))"
    [effect] = llmbox.run(script, dry_run=True, **HERE).receipt.skipped
    assert effect.detail.split("\n")[2:6] == ["@@ -6,59857 +6,59857 @@", " 4", " 5", " 6"]


def test_a_long_repetitive_match_is_counted_only_as_far_as_needed():
    tree({"a.txt": "a" * 20_000_000})
    assert "or more" in failure("fs.edit('a.txt', 'a'.repeat(500_000), '')", **HERE)


def test_a_glob_and_grep_reach_the_bottom_of_a_deep_tree():
    deep = "d/" * 900
    subprocess.run(["mkdir", "-p", deep], check=True)
    Path(deep, "a.log").write_text("needle")
    try:
        found = value("[fs.glob('**/*.log').length, [...fs.grep('needle', '.')].length]", **HERE)
    finally:
        subprocess.run(["rm", "-r", "d"], check=True)
    assert found == [1, 1]


def test_a_failure_among_many_files_comes_after_the_files_before_it():
    tree({f"{n}.log": f"{n}" for n in range(300)})
    names = json.dumps([*(f"{n}.log" for n in range(250)), "nope", "299.log"])
    script = (
        f"let last; try {{ for (last of fs.lines({names})); }} catch (e) {{ last += e.code }} last"
    )
    result = llmbox.run(script, **HERE)
    assert (result.output, result.receipt.totals.files_read) == ("249ENOENT\n", 250)


def test_a_pipe_with_nothing_more_to_give_does_not_hold_up_a_file():
    tree({"a.csv": "n\n7\n"})
    reading, writing = os.pipe()
    os.write(writing, b"first line of many\n")
    with open(reading, "rb", buffering=0) as pipe, open(writing, "wb"):
        script = "[stdin.lines().next().value, fs.rows('a.csv').next().value.n]"
        assert value(script, stdin=pipe, **HERE) == ["first line of many", "7"]
