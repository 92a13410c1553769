import gzip
import io
import json
import lzma
import os
import tarfile
from contextlib import suppress

import openpyxl
import pytest
from driving import failure, outcomes, snapshot, tree, value
from hypothesis import given, settings
from hypothesis import strategies as st
from packing import zipped

import llmbox
from llmbox.errors import CallError
from llmbox.reader.report import ReadReport
from llmbox.sources.content import Content
from llmbox.sources.members import Archive

HERE = {"mounts": ["."]}
FILES = {
    "b/app.log.10": b"ERROR ten",
    "b/app.log.2.gz": gzip.compress(b"INFO\nERROR two\n"),
    "a.csv": b"k,n\nx,1\n",
    "b/.env": b"ERROR secret",
}


def tarred(files, links=()):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(f"./{name}")
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
        for name, target in links:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = tarfile.SYMTYPE, target
            archive.addfile(info)
    return file.getvalue()


FORMS = {
    "x.zip": zipped,
    "x.tar": tarred,
    "x.tgz": lambda files: gzip.compress(tarred(files)),
    "x.tar.xz": lambda files: lzma.compress(tarred(files)),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_function_gives_what_it_would_in_the_unpacked_folder(name):
    tree(FILES, "plain")
    tree({name: FORMS[name](FILES)})
    before = snapshot()
    calls = """fs.list('X') | fs.list('X/b') | fs.glob('X/**') | fs.glob('X/*/*.gz')
        | fs.glob('X/no*')
        | fs.stat('X/a.csv').size | fs.stat('X/b').isDirectory | fs.exists('X/b/.env')
        | fs.exists('X/no') | fs.exists('X/a.csv') | fs.read('X/b/app.log.2.gz') | fs.read('X/b')
        | fs.bytes('X/a.csv').length | [...fs.lines('X/b/app*')] | [...fs.rows('X/a.csv')]
        | [...fs.grep('ERROR', 'X')] | [...fs.grep('ERROR', 'X/b')] | fs.tail('X/a.csv', 1)
        | fs.read('X/b/.env') | fs.read('X/no') | [...fs.lines('X/b')] | [...fs.lines('X/*.no')]
        | fs.list('X/no') | fs.list('X/a.csv') | [...fs.lines('X/{a.csv,b/*.10}')]"""
    inside, plain = (
        json.dumps(outcomes(*calls.replace("X", top).split("|"), **HERE)).replace(top, "X")
        for top in (name, "plain")
    )
    assert json.loads(inside) == json.loads(plain)
    errors = [each for each in json.loads(plain) if isinstance(each, str) and "\n" not in each]
    assert errors == ["EISDIR", "EACCES", "ENOENT", "EISDIR", "ENOENT", "ENOENT", "ENOTDIR"]
    assert ("ERROR two" in inside, "secret" in inside, snapshot()) == (True, False, before)


def test_as_a_source_it_means_its_members_however_it_is_named_or_given():
    packed = gzip.compress(tarred(FILES | {"in.zip": zipped({"z.log": "zipped"})}))
    tree({"bundle": packed, "d/a.tgz": packed})
    lines = ["k,n", "x,1", "INFO", "ERROR two", "ERROR ten", "zipped"]
    calls = ["[...fs.lines('bundle')]", "[...fs.lines('d/*')]", "fs.read('bundle/in.zip/z.log')"]
    calls += ["fs.list('bundle/in.zip')", "[...fs.lines('*/*.tgz/a.*')]", "fs.glob('d/**').length"]
    calls += ["[fs.stat('bundle').isFile, fs.bytes('bundle').length]"]
    expected = [lines, lines, "zipped", ["z.log"], lines[:2], 1, [True, len(packed)]]
    assert outcomes(*calls, **HERE) == expected
    assert value("[...stdin.lines()].at(-1)", stdin=packed) == "zipped"


@pytest.mark.parametrize("padding", [0, 33 << 20])
def test_a_tar_of_any_size_has_natural_order_later_copies_and_hard_links(padding):
    with tarfile.open("x.tgz", "w:gz", compresslevel=1) as archive:
        for name, data in [
            ("z", b"z" + b"." * padding),
            ("a", b"stale"),
            (".env", b"secret"),
            ("a", b"a"),
        ]:
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
        for name, target in [("b", "a"), ("c", ".env")]:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = tarfile.LNKTYPE, target
            archive.addfile(info)
    calls = ["fs.lines('x.tgz').map(line => line[0]).toArray()", "fs.list('x.tgz')"]
    calls += ["fs.read('x.tgz/a')", "fs.read('x.tgz/b')"]
    assert outcomes(*calls, **HERE) == [["a", "z"], ["a", "b", "z"], "a", "a"]


@pytest.mark.slow
def test_a_support_bundle_of_many_logs_fits_in_little_memory():
    line = b"2026-03-02T14:00:00Z INFO request served " + b"x" * 58 + b"\n"
    tree({"x.tgz": gzip.compress(tarred({f"{n}.log": line * 5000 for n in range(80)}), 1)})
    counts = "[fs.patterns('x.tgz')[0].count, fs.logs('x.tgz').reduce((n) => n + 1, 0)]"
    assert value(counts, max_memory=512, **HERE) == [400_000] * 2


@pytest.mark.slow
def test_each_member_of_a_zip_costs_only_itself():
    tree(
        {
            "x.zip": (
                data := zipped({f"{n}.log": f"2026-03-02T14:00:00Z INFO {n}" for n in range(300)})
            )
        }
    )
    result = llmbox.run("fs.logs('x.zip').toArray().length", **HERE)
    assert (result.stdout, result.receipt.totals.bytes_read < 3 * len(data)) == ("300\n", True)


def test_a_file_that_is_reached_twice_is_read_once():
    line = b"2026-03-02T14:00:00Z ERROR once\n"
    files = {
        "a.log.1": line,
        "a.log.1.gz": gzip.compress(line),
        "b.log": line,
        "b.log.gz": gzip.compress(line * 2),
    }
    tree({**files, "x.zip": zipped(files)}, "d")
    os.symlink("a.log.1", "d/current.log")
    os.link("d/b.log", "d/hard.log")
    readers = ("fs.lines('S')", "fs.logs('S')", "fs.grep('once', 'S')")
    calls = [
        f"[...{x}].length".replace("S", where) for x in readers for where in ("d/*.log*", "d/x.zip")
    ]
    assert outcomes(*calls, **HERE) == [4] * 6


def test_a_walk_passes_archives_and_says_so_and_a_workbook_is_not_one():
    tree({"d/x.zip": zipped(FILES)})
    openpyxl.Workbook().save("book.xlsx")
    result = llmbox.run("[...fs.grep('ERROR', 'd')].length", **HERE)
    assert (result.stdout, "archives: 1, such as" in result.stderr) == ("0\n", True)
    assert outcomes("fs.list('book.xlsx')", **HERE) == ["ENOTDIR"]


def test_odd_names_and_links_lead_nowhere_and_are_counted():
    tree({"real.txt": "outside"})
    tree({"x.tar": tarred({"../up": b"up", "ok": b"ok"}, [("link", "../real.txt")])})
    result = llmbox.run("[[...fs.lines('x.tar')], fs.exists('x.tar/link')]", **HERE)
    assert result.stdout == "[ [ 'ok' ], false ]\n"
    assert ("odd names: 1" in result.stderr, "links or devices: 1" in result.stderr) == (True, True)


def test_hide_and_reveal_hold_inside():
    tree({"x.zip": zipped(FILES)})
    rules = {"hide": ["*.gz", "a.csv"], "reveal": [".env"], **HERE}
    assert value("[...fs.lines('x.zip')]", **rules) == ["ERROR secret", "ERROR ten"]


def test_a_damaged_archive_is_never_silently_short():
    whole = tarred({"a": b"a\n", "b": b"b\n", "c": b"c\n"})
    tree({"cut.tar": whole[:1024], "bad.tar": whole[:1024] + b"?" * 512 + whole[1536:]})
    tree({"cut.zip": zipped(FILES)[:-30], "cut.tgz": gzip.compress(whole)[:-30]})
    names = ("cut.tar", "bad.tar", "cut.zip", "cut.tgz")
    assert outcomes(*(f"[...fs.lines('{each}')]" for each in names), **HERE) == ["EBADMSG"] * 4


def test_nesting_and_expansion_have_limits():
    nested = b"line"
    for _ in range(4):
        nested = zipped({"in.zip": nested})
    tree({"deep.zip": nested})
    assert "nested 3 deep" in failure("[...fs.lines('deep.zip')]", **HERE)
    data = bytearray(zipped({"a": b"a"}))
    at = data.index(b"PK\1\2") + 24
    data[at : at + 4] = (3 << 30).to_bytes(4, "little")
    tree({"bomb.zip": bytes(data)})
    assert "as a bomb would" in failure("[...fs.lines('bomb.zip')]", **HERE)


@settings(max_examples=300)
@given(
    st.sampled_from(["x.zip", "x.tar"]),
    st.lists(st.tuples(st.integers(0, 4000), st.binary(max_size=4))),
)
def test_any_damage_gives_members_or_a_clear_error(form, changes):
    data = bytearray(FORMS[form](FILES))
    for at, new in changes:
        data[at % len(data) : at % len(data) + len(new)] = new
    content = Content("x", [bytes(data)], len(data), ReadReport())
    with suppress(CallError):
        for member in Archive(content, lambda paths: [True] * len(paths)).files(False):
            assert member.name.startswith("x") and ".." not in member.name.split("/")
            b"".join(member.unpacked())
