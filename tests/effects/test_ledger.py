"""The receipt, and --json."""

import json
import re

import pytest
from commands import exits
from driving import block, cli, report, tree
from fake_llm import TOKENS_IN, TOKENS_OUT

import llmbox
from llmbox.capabilities.http.receipt import REQUESTS, Requested
from llmbox.config.options import Redaction
from llmbox.effects.ledger import MAX_LISTED, Ledger
from llmbox.history.record import revive
from llmbox.redaction.redactor import Redactor
from llmbox.redaction.vault import Vault


def test_json_has_the_rounds_the_usage_and_the_whole_receipt(llm, serve, tmp_path):
    tree({"a.txt": "12345", ".env": "x"})
    api = serve({"/": "hi"})
    script = f"fs.write('b.txt', fs.read('a.txt') + http.get('{api.url}/')); fs.read('.env')"
    llm(block(script), "Done.")
    done = exits(0, "go", "--mount", ".:rw", "--allow-host", api.host, "--json")
    found = json.loads(done.stdout)
    assert " ".join(found) == "version id answer rounds usage receipt evidence untraced"
    assert (found["version"], found["answer"], found["rounds"][0]["script"]) == (1, "Done.", script)
    cost = 2 * (TOKENS_IN * 3 + TOKENS_OUT * 15) / 1e6
    assert found["usage"]["cost_usd"] == pytest.approx(cost)
    receipt = found["receipt"]
    assert receipt["read"] == [{"path": f"{tmp_path}/a.txt", "bytes": 5}]
    assert receipt["written"] == [{"path": f"{tmp_path}/b.txt", "bytes": 7, "action": "write"}]
    assert receipt["requests"] == [{"method": "GET", "url": f"{api.url}/", "status": 200}]
    [denied] = receipt["denied"]
    assert (denied["action"], denied["target"]) == ("fs.read", ".env")
    assert "--reveal" in denied["reason"]
    assert done.stderr.splitlines()[-1] == (
        f"Run {found['id']}: 1 round · read 1 file (5 bytes) · wrote 1 file (7 bytes)"
        f" · 1 request to {api.host} · 1 refused · 22 tokens in, 14 out · $0.0003"
    )
    assert report("history", found["id"])["receipt"] == receipt


def test_an_unknown_price_is_null(llm):
    llm("Done.")
    assert llmbox.ask("go", model="claude-of-tomorrow").usage.cost_usd is None


def test_run_has_json_too_with_all_its_output():
    found = report("run", "-e", "console.error('note'); 'x'.repeat(50000)")
    assert found["answer"] == "x" * 50000 + "\n"
    assert found["rounds"][0]["output"] == "note\n" + found["answer"]


@pytest.mark.parametrize(
    ("script", "arguments", "status", "error", "rounds"),
    [
        ([block("1"), 401], ["go"], 4, "HTTP 401", 1),
        ([block("1")] * 2, ["go", "--max-rounds", "1"], 3, "No answer", 1),
        ([], ["go", "--mount", "missing"], 2, "missing", 0),
        ([], ["go", "--no-such-flag"], 2, "not valid", 0),
        ([], ["run", "-e", "throw new Error('boom')"], 1, "boom", 1),
    ],
)
def test_a_failure_is_one_json_object_too(
    llm, monkeypatch, script, arguments, status, error, rounds
):
    monkeypatch.setenv("LLMBOX_PROVIDER", "gemini")
    llm(*script)
    done = cli(*arguments, "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["answer"], len(found["rounds"])) == (status, None, rounds)
    assert error in found["error"]


def test_a_credential_in_a_url_is_masked_in_the_receipt(serve, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "0123456789abcdef")
    api = serve({"/": ""})
    script = f"http.get('{api.url}/?t=' + env.get('API_TOKEN'))"
    [request] = llmbox.run(script, http=True, env=["API_TOKEN"]).receipt.requests
    assert request.url == f"{api.url}/?t=[API_TOKEN masked]"


def test_past_the_listed_files_the_totals_go_on():
    tree({f"{n}.log": "ab" for n in range(MAX_LISTED + 200)})
    done = exits(0, "run", "-e", "fs.lines('*.log').toArray().length", "--mount", ".", "--json")
    assert len(json.loads(done.stdout)["receipt"]["read"]) == MAX_LISTED
    assert re.search(r"read 1,200 files \(2.4 kB\)$", done.stderr)


def test_a_receipt_of_100_000_of_everything_stays_small():
    ledger = Ledger(Redactor(Redaction(), Vault()))
    for n in range(100_000):
        ledger.read(f"/r/{n}", 1)
        ledger.wrote("write", f"/w/{n}", 2)
        ledger.add(REQUESTS, Requested("GET", f"http://example.com/{n}", 200))
        ledger.denied("fs.read", f"/d/{n}", "no")
    receipt = revive(llmbox.Receipt, ledger.listed())
    assert (receipt.totals.files_read, receipt.totals.bytes_written) == (100_000, 200_000)
    lists = receipt.read, receipt.written, receipt.requests, receipt.denied
    assert [len(each) for each in lists] == [MAX_LISTED] * 4
    assert len(repr(receipt)) < 300_000
