"""No path leaves a mount."""

import json
import os
import threading
from pathlib import Path

import pytest
from driving import failure, linux_only, outcomes, tree, value
from hypothesis import given, settings
from hypothesis import strategies as st

import llmbox


@pytest.fixture
def world(tmp_path):
    tree({"box/a.txt": "inside", "box/sub/b.txt": "inside"})
    tree({"secret.txt": "SECRET", "box-2/secret.txt": "SECRET"})
    links = {
        "out": "../secret.txt",
        "absolute": tmp_path / "secret.txt",
        "up": "..",
        "dangling": "../planted.txt",
        "loop": "loop",
        "in": "sub/b.txt",
        "folder": tmp_path / "box/sub",
    }
    for name, target in links.items():
        Path("box", name).symlink_to(target)
    return tmp_path


def outside(root):
    files = (each for each in root.rglob("*") if root / "box" not in (each, *each.parents))
    return {each: each.is_file() and each.read_text() for each in files}


@pytest.mark.parametrize(
    "path",
    [
        "../secret.txt",
        "box/../../secret.txt",
        "{root}/secret.txt",
        "/{root}/secret.txt",
        "{root}/box/../secret.txt",
        "{root}/box-2/secret.txt",
        "out",
        "absolute",
        "up/secret.txt",
        "up/new/file.txt",
        "dangling",
    ],
)
def test_a_way_out_is_refused_for_every_operation(world, path):
    before, literal = outside(world), json.dumps(path.format(root=world))
    calls = [f"fs.{name}({literal})" for name in ("read", "stat", "list", "glob", "exists")]
    results = outcomes(*calls, f"fs.write({literal}, 'x')", mounts=["box:rw"])
    assert results == ["EACCES", "EACCES", "EACCES", "EACCES", False, "EACCES"]
    assert outside(world) == before


def test_a_refusal_names_the_mounts_and_the_flag_but_not_where_the_link_leads(world):
    message = failure("fs.read('out')", mounts=["box"])
    assert f"a link leads outside the mounts ({world}/box); --mount" in message
    assert "secret" not in message


def test_links_that_stay_inside_work(world):
    calls = ["fs.read('in')", "fs.read('folder/b.txt')", "fs.read('loop')", "fs.write('in', 'new')"]
    assert outcomes(*calls, mounts=["box:rw"]) == ["inside", "inside", "ELOOP", None]
    assert Path("box/in").is_symlink()
    assert Path("box/sub/b.txt").read_text() == "new"


def test_globs_find_nothing_outside(world):
    found = value(
        "['**', '*/*', '*/*/*', '../*/*', '/**/secret.txt'].flatMap(fs.glob)", mounts=["box"]
    )
    assert {f"{world}/box/a.txt", f"{world}/box/sub/b.txt"} <= set(found)
    assert all(Path(path).resolve().is_relative_to(world / "box") for path in found)


names = st.sampled_from(
    ["..", ".", "", "box", "box-2", "sub", "up", "out", "in", "folder", "dangling", "secret.txt"]
)
paths = st.tuples(st.sampled_from(["", "/", "ROOT/", "ROOT/box/"]), st.lists(names, max_size=6))


@pytest.mark.slow
@settings(max_examples=10)
@given(st.lists(paths, min_size=60, max_size=60))
def test_no_path_reads_or_changes_anything_outside(world, drawn):
    before = outside(world)
    literals = json.dumps([a.replace("ROOT", str(world)) + "/".join(b) for a, b in drawn])
    script = f"""
        for (const path of {literals}) {{
          try {{ console.log(fs.read(path)) }} catch (e) {{ console.log(e.code) }}
          try {{ fs.write(path, "inside") }} catch (e) {{ console.log(e.code) }}
        }}"""
    shown = llmbox.run(script, mounts=["box:rw"]).output.split()
    assert len(shown) >= len(drawn)
    seen = set(shown)
    assert seen <= {"inside", "EACCES", "ENOENT", "EISDIR", "ENOTDIR"}
    assert outside(world) == before


@pytest.mark.parametrize("call", ["fs.read('sub/secret.txt')", "fs.write('sub/secret.txt', 'x')"])
@pytest.mark.parametrize("swapped", ["sub", "sub/secret.txt"])
def test_a_link_swapped_in_after_the_check_leads_nowhere(world, monkeypatch, call, swapped):
    from llmbox.sources.mounts.mounts import Mounts

    tree({"box/sub/secret.txt": "inside"})
    last_check = "check_writable" if "write" in call else "check"
    check = getattr(Mounts, last_check)

    def check_then_swap(*arguments):
        place = check(*arguments)
        Path("box", swapped).rename("box/moved")
        Path("box", swapped).symlink_to(world / swapped.replace("sub", "box-2"))
        return place

    monkeypatch.setattr(Mounts, last_check, check_then_swap)
    assert outcomes(call, mounts=["box:rw"], skills=False)[0] in ("ELOOP", "ENOTDIR", "EACCES")
    assert Path("box-2/secret.txt").read_text() == "SECRET"


def test_a_link_that_keeps_changing_never_leaks(world):
    done = threading.Event()

    def flip():
        while not done.is_set():
            for target in ("a.txt", "../secret.txt"):
                os.symlink(target, "box/next")
                os.replace("box/next", "box/flip")

    flipper = threading.Thread(target=flip)
    flipper.start()
    try:
        script = "Array.from({ length: 500 }, () => { try { return fs.read('flip') } catch {} })"
        assert set(value(script, mounts=["box"])) == {"inside", None}
    finally:
        done.set()
        flipper.join()


def test_pipes_and_devices_are_refused_rather_than_waited_for():
    os.mkfifo("pipe")
    for script in ("fs.read('pipe')", "fs.write('pipe', 'x')", "fs.read('/dev/zero')"):
        assert "not a regular file" in failure(script, mounts=[".:rw", "/dev"])
    with pytest.raises(llmbox.UsageError, match="not a folder or a regular file"):
        llmbox.run("1", mounts=["pipe"])


@linux_only
def test_the_widest_mount_reaches_neither_proc_nor_llmboxs_own_files():
    home = os.environ["LLMBOX_HOME"]
    tree({"config.toml": "# private"}, home)
    Path("link").symlink_to("/proc/self/environ")
    paths = ["/proc/self/environ", f"/proc/{os.getpid()}/environ", "link", f"{home}/config.toml"]
    calls = [f"fs.read('{path}')" for path in paths]
    results = outcomes(*calls, "fs.list('/').includes('proc')", mounts=["/"], reveal=["*"])
    assert results == ["EACCES"] * 4 + [False]


def test_a_path_that_no_file_can_have_is_a_clear_error():
    calls = ["fs.read('a\\0b')", "fs.read('\\ud800')", "fs.read('a'.repeat(5000))", "fs.read()"]
    codes = ["EINVAL", "EINVAL", "ENAMETOOLONG", "ERR_INVALID_ARG_TYPE"]
    assert outcomes(*calls, mounts=["."]) == codes
