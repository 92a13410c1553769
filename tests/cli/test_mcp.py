"""llmbox mcp import and list."""

import json
import tomllib
from pathlib import Path

import pytest
from commands import exits
from driving import configure, home

from llmbox.capabilities.mcp.importing import import_servers
from llmbox.errors import UsageError


def test_import_adds_what_it_can_says_the_rest_and_changes_nothing_that_was_there():
    configure(before := "# mine\n[mcp.old]  # keep\ncommand = 'old'")
    servers = {
        "old": {"command": "new"},
        "a.b": {"command": "npx", "args": ["./x", 1], "env": {"K": "${env:K}", "P": "hunter2"}},
        "web": {"type": "sse", "url": "https://a.test/", "disabled": False, "autoApprove": ["x"]},
        "off": {"command": "x", "disabled": True},
        "socket": {"type": "ws", "url": "wss://a.test"},
        "default": {"command": "x", "env": {"K": "${K:-hunter2}"}},
        "odd": {"command": "x", "args": "y"},
    }
    Path("m.json").write_text(json.dumps({"mcpServers": servers}), "utf-8-sig")
    done = exits(0, "mcp", "import", "m.json")
    after = (home() / "config.toml").read_text()
    assert after.startswith(before)
    assert tomllib.loads(after)["mcp"] == {
        "old": {"command": "old"},
        "a.b": {"command": "npx", "args": ["./x", "1"], "env": {"K": "${K}", "P": "hunter2"}},
        "web": {"url": "https://a.test/", "transport": "sse"},
    }
    said = ["already has", "give it a cwd", "autoApprove", "disabled", "type", "env.K", "an array"]
    assert all(a in b for a, b in zip(said, done.stdout.splitlines(), strict=True))
    assert "hunter2" not in done.stdout
    import_servers(Path("m.json"))
    assert (home() / "config.toml").read_text() == after


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("{ // a comment", "is not JSON"),
        ("[]", "has no servers"),
        ('{"mcpServers": {"b": {"command": "b"}}}', r"Write it as \[mcp.NAME\] tables"),
    ],
)
def test_an_import_that_cannot_be_done_says_why_and_writes_nothing(text, reason):
    configure(before := "mcp = { a = { command = 'a' } }")
    Path("m.json").write_text(text)
    with pytest.raises(UsageError, match=reason):
        import_servers(Path("m.json"))
    assert (home() / "config.toml").read_text() == before


def test_list_shows_programs_and_hosts_and_no_secret():
    configure("""
        mcp.a = { command = "npx", args = ["--key", "secret"], env = { K = "secret" } }
        mcp.web = { url = "https://me:secret@a.test/secret?k=secret", headers = { K = "secret" } }
    """)
    assert exits(0, "mcp", "list").stdout == "a    npx\nweb  https://a.test\n"


@pytest.mark.parametrize("words", ["mcp list the tools", "mcp login", "mcp import a b", "mcp lst"])
def test_other_words_after_mcp_are_a_usage_error(llm, words):
    model = llm()
    assert ("Usage: llmbox mcp" in exits(2, *words.split()).stderr, model.requests) == (True, [])


@pytest.mark.parametrize("words", ["histroy", "doctr", "rnu job.js", "udno 3fa9"])
def test_a_mistyped_command_is_not_sent_as_a_question(llm, words):
    model = llm("An answer.")
    assert ("Did you mean" in exits(2, *words.split()).stderr, model.requests) == (True, [])
    assert exits(0, "ask", *words.split()).stdout == "An answer.\n"
