"""What is done for a small model after its script, and said of its answer."""

import json
from dataclasses import replace

import pytest
from driving import block, report, tree
from openpyxl import Workbook

import llmbox
from llmbox.providers import registry


@pytest.fixture
def ask(llm, monkeypatch):
    """ask(script, answer) gives the notices, and what the model was told of its script."""

    def asking(script, answer, small=True):
        row = replace(registry._BUILT_IN["openai"], small=small, tools=False)
        monkeypatch.setitem(registry._BUILT_IN, "openai", row)
        server, events = llm(block(script), answer), []
        tree({"a.log": "2026-03-02 10:00:00 INFO a\n"})
        llmbox.ask("the top 5?", provider="openai", mounts=["."], on_event=events.append)
        notices = [each.text for each in events if isinstance(each, llmbox.Notice)]
        return notices, server.requests[1].texts[-1]

    return asking


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        ("console.log(fs.logs('a.log'))", "call .toArray()"),
        ("console.log(fs.lines('a.log').map(String))", "call .toArray()"),
        ("console.log(fs.logs('a.log').toArray()[0].time.nothing)", "usually a mistake"),
        ("fs.logs('a.log', {since: new Date(0)}).forEach(() => {})", "a.log"),
    ],
)
def test_warnings_and_unread_iterators_are_no_result(ask, script, advice):
    notices, told = ask(script, "It is Ann.")
    assert notices == ["No script gave a result, so nothing supports this answer."]
    assert (advice in told, "Send a corrected script" in told) == (True, True)


def shown_for(question):
    sent = report(question, "--mount", ".", "--provider", "local", "--show-prompt")["messages"]
    return sent[-1]["text"]


def test_the_columns_of_json_and_workbooks_are_named_as_sql_takes_them():
    rows = [{"id": 1, "at": {"x": 1, "y": 2}, "Mass (g)": 3}]
    tree({"a.json": json.dumps(rows, indent=2)})
    book = Workbook()
    for row in (["id", "v1.2 cost"], [1, 2]):
        book.active.append(row)
    book.save("b.xlsx")
    shown = shown_for("join a.json to b.xlsx")
    assert 'Columns: "id", "at", "Mass (g)"\n' in shown
    assert 'Sheets of b.xlsx: "Sheet"\nColumns: "id", "v1.2 cost"\n' in shown


def test_a_folder_is_shown_by_its_first_file():
    tree({"web/a/x": "inner", "web/access.log": "new\n", "web/access.log.1": "old\n"})
    assert shown_for("count in web/").startswith("First lines of web/access.log:\nnew\n\nQuestion")
