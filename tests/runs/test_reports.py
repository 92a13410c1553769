import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from commands import exits
from driving import block, cli, report, tree
from markdown_it import MarkdownIt

import llmbox
from llmbox.config.options import Redaction
from llmbox.effects.evidence import Citation
from llmbox.history.record import Record
from llmbox.redaction.redactor import Redactor
from llmbox.redaction.vault import Vault
from llmbox.runs.reports.file import ReportFile

CHART = 'chart([{k: "north", n: 1234}, {k: "south", n: 5}], {x: "k", y: "n", title: "Hits"})'
MARKUP = "</pre><script>a()</script><img src=x> ![i](x.png) [l](y.html) <http://localhost/z>"
BOTH = pytest.mark.parametrize("name", ["r.html", "r.md"])


class Page(HTMLParser):
    def __init__(self, name):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        source = Path(name).read_text()
        self.feed(MarkdownIt().render(source) if name.endswith(".md") else source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


@BOTH
def test_a_report_tells_the_whole_run_and_the_history_gives_the_same(llm, name):
    tree({"a.txt": "forty-two"})
    llm(block(f'{CHART}; fs.read("a.txt")'), "It is **north**.")
    run = report("Which is busiest?", "--mount", ".", "--report", name)
    text, at = Page(name).text, 0
    parts = ["Which is busiest?", "north", "Hits", "1,234", 'fs.read("a.txt")', "forty-two"]
    for part in [*parts, "Receipt", "read 1 file (9 bytes) · 22 tokens in, 14 out"]:
        at = text.index(part, at)
    assert cli("history", run["id"], "--report", f"again-{name}").returncode == 0
    assert Path(f"again-{name}").read_text() == Path(name).read_text()


def test_a_page_renders_the_answer_under_a_policy_that_allows_only_style(llm):
    llm("It is **north**.")
    llmbox.ask("Which?", report=Path("r.html"))
    page = Path("r.html").read_text()
    assert "<strong>north</strong>" in page
    assert "content=\"default-src 'none'; style-src 'unsafe-inline'; " in page


@BOTH
def test_text_from_logs_or_the_model_stays_text(llm, name):
    tree({"a.log": f"```\n``````\n{MARKUP}\n\x1b[2J\u202e"})
    draw = f'chart([{{k: "{MARKUP}", n: 1}}], {{x: "k", y: "n", series: "k", title: "{MARKUP}"}})'
    llm(block(f'{draw}; console.log(fs.read("a.log")); throw "{MARKUP}"'), f"{MARKUP} &#x202e;")
    llmbox.ask(MARKUP, mounts=["."], report=name)
    page = Page(name)
    assert not page.tags & {"script", "img", "a", "link", "iframe"}
    assert not page.attributes & {"href", "src", "xlink:href"}
    assert page.text.count(MARKUP) >= 8
    assert not {"\x1b", "\u202e"} & set(page.text)


@BOTH
def test_evidence_has_its_neighbours_and_its_problems(name):
    found = Citation("app.log", 10, MARKUP, None, ("eight", "nine"), ("eleven",))
    missing = Citation("<b>.log", 3, problem="the run did not read it")
    ReportFile(name).write(
        Record("Why?", answer="So.", citations=(found, missing)), Redactor(Redaction(), Vault())
    )
    text = Page(name).text.replace(" | ", "")
    for part in ("app.log:10", "8eight", f"10{MARKUP}", "11eleven", "<b>.log:3", "does not prove"):
        assert part in text
    assert text.count("Not confirmed") == text.count("Not confirmed: the run did not read it") == 1


def test_a_failed_run_has_its_report(llm):
    assert cli("run", "-e", f"{CHART}; null.x", "--report", "r.md", "--no-history").returncode == 1
    assert all(each in Page("r.md").text for each in ("The run failed", "TypeError", "1,234"))
    llm(block("6 * 7"), 400)
    with pytest.raises(llmbox.ProviderError):
        llmbox.ask("What?", report="r.md")
    assert all(each in Page("r.md").text for each in ("What?", "The run failed", "\n42\n"))


@pytest.mark.parametrize(
    ("name", "said"),
    [("mine.md", "llmbox did not save it"), ("no/r.md", "folder is missing"), ("r.pdf", ".html")],
)
def test_a_bad_destination_is_refused_before_the_model_is_asked(llm, name, said):
    tree({"mine.md": "mine"})
    server = llm("Never.")
    done = cli("go", "--report", name)
    assert (done.returncode, said in done.stderr, server.requests) == (2, True, [])
    assert Path("mine.md").read_text() == "mine"


def test_a_report_and_a_saved_plan_cannot_share_a_name(llm):
    llm("Never.")
    assert "same file" in exits(2, "go", "--plan", "--save", "r.md", "--report", "./r.md").stderr


def test_a_file_that_appears_during_the_run_is_kept():
    done = cli("run", "-e", 'fs.write("r.md", "mine"); 1', "--mount", ".:rw", "--report", "r.md")
    assert (done.returncode, done.stdout, Path("r.md").read_text()) == (2, "1\n", "mine")
    assert "The report was not written." in done.stderr


def test_each_question_of_a_session_can_have_its_own(llm):
    llm("First.", "Second.")
    with llmbox.Session() as session:
        session.ask("one", report="1.md")
        session.ask("two", report="2.md")
    found = [[each in Page(f"{n}.md").text for each in ("First.", "Second.")] for n in (1, 2)]
    assert found == [[True, False], [False, True]]


def test_a_secret_in_the_script_is_masked(monkeypatch):
    monkeypatch.setenv("API_KEY", "hunter2hunter2")
    llmbox.run('"hunter2hunter2"', env=["API_KEY"], report="r.html")
    text = Page("r.html").text
    assert ('"SECRET_' in text, "[API_KEY masked]" in text, "hunter" in text) == (True, True, False)


def test_drawing_leaves_no_import_hook_in_the_caller():
    llmbox.run(CHART, report="r.html")
    assert "svg" in Page("r.html").tags
    assert [each for each in sys.meta_path if "pygal" in type(each).__module__] == []
