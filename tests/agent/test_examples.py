"""What a small model is shown before its question."""

import pytest
from driving import ROOT, report, tree

import llmbox
from llmbox.agent.examples import Example
from llmbox.agent.prompt import _sections

EXAMPLES = [Example.parse(*each) for each in _sections(ROOT / "llmbox/capabilities/fs/examples.md")]


@pytest.mark.parametrize(
    ("question", "shown"),
    [
        ("count ERROR lines in app.log", "fs.logs("),
        ("Sum the amount column in sales.csv", "sum(weight)"),
    ],
)
def test_the_examples_are_for_the_kind_of_file_that_is_named(question, shown):
    sent = report(question, "--mount", ".", "--provider", "local", "--show-prompt")["messages"]
    assert [each["role"] for each in sent] == ["user", "assistant"] * (len(sent) // 2) + ["user"]
    assert shown in sent[-4]["text"]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda each: each.question)
def test_each_example_gives_its_output_from_the_lines_that_it_shows(example):
    for shown in example.preview.split("\n\n"):
        title, _, lines = shown.partition(":\n")
        tree({title.split()[-1]: lines.partition("Columns: ")[0]})
    script = example.reply.removeprefix("```js").removesuffix("```")
    assert llmbox.run(script, mounts=["."]).stdout == f"{example.output}\n"
