"""The Python API as the docs show it. More may be added."""

import asyncio
import dataclasses
import json
from pathlib import Path

import pytest
from driving import PNG, block, report, tree

import llmbox

LISTS = ("mounts", "hide", "reveal", "allow_hosts", "env", "secrets", "mcp", "exec", "lsp")
SWITCHES = {"http": False, "agents": False, "skills": True, "dry_run": False, "history": True}
RUN = {name: [] for name in LISTS} | SWITCHES | {"timeout": 120, "max_memory": 2048}
ASK = dict.fromkeys(("provider", "model", "base_url", "system", "schema", "save", "resume"))
ASK |= {"max_rounds": 10, "max_output": 16000, "preview": True, "plan": False, "images": []}
ASK |= {"continue_last": False}
ERRORS = ("UsageError", "ScriptError", "NoAnswerError", "ProviderError")
FIELDS = {
    "AskResult": "answer rounds usage receipt id",
    "RunResult": "output stdout stderr receipt id",
    "Round": "script output error",
    "Usage": "input_tokens output_tokens cache_read_tokens cache_write_tokens cost_usd",
    "Receipt": "read written requests calls programs agents denied skipped totals",
}


@pytest.fixture(autouse=True)
def quickest_sdk(own_world, monkeypatch):
    monkeypatch.setenv("LLMBOX_PROVIDER", "gemini")


def test_the_names():
    names = {"ask", "ask_async", "run", "__version__", "Error", *ERRORS, *FIELDS}
    assert names <= set(llmbox.__all__)
    assert isinstance(llmbox.__version__, str)
    assert issubclass(llmbox.Error, Exception)
    errors = [llmbox.Error, *(getattr(llmbox, name) for name in ERRORS)]
    for error in errors[1:]:
        assert [each for each in errors if issubclass(error, each)] == [llmbox.Error, error]


@pytest.mark.parametrize("name", FIELDS)
def test_a_result_is_a_frozen_dataclass_with_its_fields_in_order(name):
    expected = FIELDS[name].split()
    made = getattr(llmbox, name)(*expected)
    assert [dataclasses.asdict(made)[each] for each in expected] == expected
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(made, expected[0], None)


def test_run_takes_every_keyword():
    result = llmbox.run(script="console.log(1); console.error(2); 3", **RUN)
    assert isinstance(result, llmbox.RunResult)
    assert (result.output, result.stdout, result.stderr) == ("1\n2\n3\n", "1\n3\n", "2\n")
    assert result.receipt == llmbox.Receipt()


@pytest.mark.parametrize(
    "ask", [llmbox.ask, lambda **given: asyncio.run(llmbox.ask_async(**given))]
)
def test_ask_takes_every_keyword(llm, ask):
    llm(block("6 * 7"), "It is 42.")
    result = ask(prompt="what is it?", **RUN, **ASK)
    assert isinstance(result, llmbox.AskResult)
    assert (result.answer, result.rounds) == ("It is 42.", (llmbox.Round("6 * 7", "42\n", None),))
    assert (result.usage.input_tokens, result.usage.output_tokens) == (22, 14)
    assert isinstance(result.usage.cost_usd, float)


def test_a_receipt_has_the_keys_of_the_json(tmp_path):
    tree({"a.txt": "abc"})
    result = llmbox.run("fs.write('b.txt', fs.read('a.txt'))", mounts=[".:rw"], dry_run=True)
    [read], [skipped] = result.receipt.read, result.receipt.skipped
    assert (read.path, read.bytes, skipped.action) == (f"{tmp_path}/a.txt", 3, "write")
    as_json = json.loads(json.dumps(dataclasses.asdict(result.receipt)))
    assert as_json == report("history", result.id)["receipt"]


def test_each_failure_has_its_class(llm):
    with pytest.raises(llmbox.ScriptError, match="Uncaught 2") as caught:
        llmbox.run("console.log(1); throw 2")
    assert caught.value.output == "1\n"
    assert llmbox.ScriptError("message", output="printed").output == "printed"
    llm(block("1"), block("1"), 401)
    with pytest.raises(llmbox.NoAnswerError):
        llmbox.ask("go", max_rounds=1)
    with pytest.raises(llmbox.ProviderError):
        llmbox.ask("go")


@pytest.mark.parametrize(
    ("function", "keyword"),
    [("run", "nonsense"), ("ask", "nonsense"), ("run", "confirm"), ("ask", "confirm"),
     ("run", "model")],
)  # fmt: skip
def test_an_unknown_keyword_is_a_type_error(function, keyword):
    with pytest.raises(TypeError, match=keyword):
        getattr(llmbox, function)("1", **{keyword: True})


@pytest.mark.parametrize(
    ("keyword", "given", "raised"),
    [
        *(
            (name, "a", llmbox.UsageError)
            for name in (*LISTS, "images", "http", "agents", "skills")
        ),
        ("mounts", Path(), llmbox.UsageError),
        ("provider", 5, llmbox.UsageError),
        ("timeout", 0, llmbox.UsageError),
        *(
            (name, "500", TypeError)
            for name in ("timeout", "max_memory", "max_rounds", "max_output")
        ),
        ("timeout", None, TypeError),
        ("http", 1, TypeError),
        ("max_rounds", 2.0, TypeError),
        ("mounts", 5, TypeError),
        ("mounts", [5], TypeError),
        ("env", [5], TypeError),
        ("schema", 5, TypeError),
    ],
)
def test_a_wrong_value_is_an_error_that_names_its_keyword(llm, keyword, given, raised):
    llm()
    with pytest.raises(raised, match=keyword):
        llmbox.ask("go", **{keyword: given})


def test_run_takes_plan_too():
    with pytest.raises(llmbox.ScriptError, match="plan mode"):
        llmbox.run("fs.write('a.txt', '')", mounts=[".:rw"], plan=True)
    assert not Path("a.txt").exists()


def test_paths_and_mappings_are_taken(llm):
    tree({"a.png": PNG, "schema.json": '{"type": "integer"}'})
    llm(block("1"), "1", "2")
    paths = {"images": [Path("a.png")], "schema": Path("schema.json"), "save": Path("job.js")}
    assert llmbox.ask("go", timeout=60.5, **paths).answer == "1"
    assert Path("job.js").read_text().endswith("\n1\n")
    assert llmbox.ask("go", schema={"type": "integer"}).answer == "2"
