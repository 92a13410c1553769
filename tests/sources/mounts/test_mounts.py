import os
from pathlib import Path

import pytest
from driving import failure, linux_only, outcomes, tree, value

import llmbox


@pytest.fixture(autouse=True)
def project():
    tree({"src/a.py": "A", "src/lib/b.py": "B", "logs/app.log": "LOG", "logs/other.log": "OTHER"})


def test_a_relative_path_is_from_the_current_folder_or_else_from_the_only_mount():
    calls = ["fs.read('src/a.py')", "fs.read('a.py')", "fs.list()", "fs.list('src')"]
    assert outcomes(*calls, mounts=["src/:ro"]) == ["A", "A", ["a.py", "lib"], ["a.py", "lib"]]


def test_with_several_mounts_a_bare_name_is_refused_with_the_list(tmp_path):
    assert value("fs.read('logs/app.log')", mounts=["src", "logs"]) == "LOG"
    message = failure("fs.read('app.log')", mounts=["src", "logs"])
    assert f"{tmp_path}/src, {tmp_path}/logs" in message


def test_the_folder_above_several_mounts_seems_to_hold_only_them(tmp_path):
    tree({"private/c.py": "C", "d.py": "D"})
    found = outcomes("fs.list()", "fs.glob('**/*.py')", mounts=["src", "logs"])
    assert found == [["logs", "src"], [f"{tmp_path}/src/a.py", f"{tmp_path}/src/lib/b.py"]]


def test_a_single_file_answers_to_its_name_and_hides_its_neighbours(tmp_path):
    calls = ["fs.read('app.log')", "fs.list()", "fs.glob('*.log')", "fs.read('other.log')"]
    calls += ["fs.write('app.log', 'new')", "fs.write('new.log', '')"]
    expected = ["LOG", ["app.log"], [f"{tmp_path}/logs/app.log"], "EACCES", None, "EACCES"]
    assert outcomes(*calls, mounts=["logs/app.log:rw"]) == expected
    assert sorted(os.listdir("logs")) == ["app.log", "other.log"]


def test_a_link_can_be_the_mount(tmp_path):
    Path("current").symlink_to("logs")
    paths = [
        "app.log",
        "current/app.log",
        f"{tmp_path}/current/app.log",
        f"{tmp_path}/logs/app.log",
    ]
    assert value(f"{paths}.map(p => fs.read(p))", mounts=["current"]) == ["LOG"] * 4
    assert value("fs.glob('a*')", mounts=["current"]) == [f"{tmp_path}/current/app.log"]


@pytest.mark.parametrize("name", ["my logs", "10:30", "a:ro:b", "журнал é", "[x]*", "$paths"])
def test_unusual_folder_names_work(name):
    tree({f"{name}/ü ü.txt": "found"})
    for mount in (name, f"{name}:ro", Path(name)):
        assert value("fs.glob('*.txt').map(p => fs.read(p))", mounts=[mount]) == ["found"]


@linux_only
def test_a_name_that_is_not_utf8_can_be_listed_and_read():
    tree({os.fsdecode(b"odd/caf\xe9.txt"): "found"})
    assert value("fs.read(fs.list()[0])", mounts=["odd"]) == "found"


@pytest.mark.parametrize(
    ("mounts", "expected"),
    [
        (["src"], ["EACCES", "EACCES"]),
        (["src:rw"], [None, None]),
        (["src:rw", "src/lib:ro"], [None, "EACCES"]),
        (["src/lib:rw", "src:ro"], ["EACCES", None]),
        (["src:rw", "src:ro"], ["EACCES", "EACCES"]),
        (["src:ro", "src:rw"], ["EACCES", "EACCES"]),
        (["src:rw", "src/a.py"], ["EACCES", None]),
    ],
)
def test_the_deepest_mount_decides_and_read_only_wins_a_tie(mounts, expected):
    calls = ["fs.write('src/a.py', '')", "fs.write('src/lib/b.py', '')"]
    assert outcomes(*calls, mounts=mounts) == expected


def test_a_link_or_another_letter_case_does_not_get_round_a_read_only_mount():
    Path("src/alias").symlink_to("lib")
    calls = ["fs.write('src/alias/b.py', '')", "fs.write('src/LIB/b.py', '')"]
    assert outcomes(*calls, mounts=["src:rw", "src/lib"]) == ["EACCES", "EACCES"]


@pytest.mark.parametrize(
    ("mounts", "message"),
    [
        (["missing"], "'missing': No such file"),
        (["src:rx"], "only modes are :ro and :rw"),
        ([""], "No such file"),
        ("/src", r"takes a list: mounts=\['/src'\]"),
    ],
)
def test_a_bad_mount_is_a_usage_error(mounts, message):
    with pytest.raises(llmbox.UsageError, match=message):
        llmbox.run("1", mounts=mounts)
