"""However a path is spelled, it gets the same verdict."""

import os
from contextlib import closing

import pytest
from driving import outcomes, tree
from hypothesis import given
from hypothesis import strategies as st

from llmbox.sources.mounts.mounts import Mounts, PathRefusal
from llmbox.sources.mounts.opening import OpenMounts
from llmbox.sources.mounts.paths import resolve
from llmbox.sources.mounts.rules import Rules
from llmbox.sources.mounts.spec import MountSpec

FILES = ["open.txt", "store/config", "private/a", ".env", "hooks/x", "deep/er/file", "../outside"]
LINKS = {".aws": "store", ".git": "hooks", "self": ".", "down": "deep/er", "../door": "mount"}
VERDICTS = {
    "open.txt": "write",
    "deep/er/file": "write",
    ".git/x": "read",
    ".aws/config": "none",
    ".env": "none",
    "private/a": "none",
    "../outside": "none",
}
DETOURS = ["", "/", "./", "deep/../", "self/", "down/../../", "../mount/", "../door/"]


@pytest.fixture(autouse=True)
def mount(tmp_path, monkeypatch):
    os.mkdir("mount")
    monkeypatch.chdir("mount")
    tree(dict.fromkeys(FILES, "text"))
    for link, target in LINKS.items():
        os.symlink(target, link)
    return str(tmp_path / "mount")


def verdict(mounts, path):
    for name, locate in (("write", mounts.locate_writable), ("read", mounts.locate)):
        try:
            return locate(path) and name
        except PathRefusal:
            pass
    return "none"


@given(
    st.sampled_from(list(VERDICTS)),
    st.sampled_from(["./", "{}/", "/{}/", "//{}/", "/..{}/", "{}/../door/"]),
    st.lists(st.sampled_from(DETOURS), max_size=4),
    st.sampled_from(["/", "//", "/./"]),
    st.sampled_from(["{}", "/{}", "{}/."]),
)
def test_every_spelling_gets_the_same_verdict(mount, file, start, detours, slash, mounted_as):
    path = start.format(mount) + "".join(detours) + file.replace("/", slash)
    assert resolve(os.path.join(mount, path))[0] == os.path.realpath(file)
    rules = Rules([f"{mounted_as.format(mount)}/private"], [])
    with closing(OpenMounts(mount)) as opened:
        mounts = Mounts(opened.get(MountSpec(mounted_as.format(mount), True), rules), rules, mount)
        assert verdict(mounts, path) == VERDICTS[file], path


def test_two_slashes_open_nothing_that_one_does_not(mount):
    calls = [f"fs.{each}" for each in ("read(p + '/.aws/config')", "list(p + '/.aws')")]
    calls += ["fs.glob(p + '/.a*/*')", "fs.grep('text', p).map(m => m.path).toArray()"]
    one, two = (
        outcomes(*(f"(p => {each})('{start}{mount}')" for each in calls), mounts=["."])
        for start in ("", "/")
    )
    assert (two, one[:3]) == (one, ["EACCES", "EACCES", []])
    visible = ["deep/er/file", "hooks/x", "open.txt", "private/a", "store/config"]
    assert one[3] == [f"{mount}/{each}" for each in visible]
