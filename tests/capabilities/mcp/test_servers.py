import json
import re
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from commands import exits
from driving import (
    COMMAND,
    ROOT,
    block,
    cli,
    configure,
    eventually,
    failure,
    is_alive,
    outcomes,
    printed,
    started,
    value,
)
from pseudo_terminal import Terminal

import llmbox
from llmbox.sandbox import sandbox

SERVER = str(ROOT / "tests/mcp_server.py")
SHOP = {"mcp": ["shop"]}


def stock(kind="stdio", extra=""):
    configure(f"[mcp.shop]\ncommand = '{sys.executable}'\nargs = ['{SERVER}', '{kind}']\n{extra}")


@pytest.fixture(params=["http", "sse"])
def remote(request, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, SERVER, request.param, str(port)]
    with started(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        sockets = psutil.Process(process.pid).net_connections
        eventually(lambda: any(each.status == "LISTEN" for each in sockets()))
        monkeypatch.setenv("SHOP_TOKEN", "a-long-token")
        path = "sse" if request.param == "sse" else "mcp"
        configure(f"""
            [mcp.shop]
            url = "http://127.0.0.1:{port}/{path}"
            headers = {{ Authorization = "Bearer ${{SHOP_TOKEN}}", X-Team = "blue" }}""")
        yield process


def test_a_call_gives_the_structured_result_else_the_text_and_a_tool_error_throws():
    stock()
    assert outcomes(
        "(await mcp.shop.items({ count: 5000 })).items.filter((e) => e.size === 'l').length",
        "mcp.shop.say_back({ text: '{\"é\": 1}' })",
        "mcp.shop['say-back']({ text: 'a' })",
        "(await mcp.shop.say_back({ text: 'x', times: 2e7 })).length",
        "mcp.shop.fail().catch((e) => e.message.endsWith('out of stock') && e.code)",
        "mcp.shop.items({ count: 'many' })",
        "mcp.shop.items(3)",
        **SHOP,
    ) == [
        *(2500, '{"é": 1}', "a", 2e7, "ERR_MCP_TOOL", "ERR_MCP_TOOL"),
        "TypeError: mcp.shop.items takes one object, of named arguments",
    ]


def test_calls_overlap_and_binary_content_is_said_to_be_left_out():
    stock()
    script = """await Promise.all([1, 2, 3].map(() => mcp.shop.meet({ others: 3 })));
        await mcp.shop.picture()"""
    result = llmbox.run(script, **SHOP)
    assert result.stdout == "a caption\n"
    assert "left out" in result.stderr


def test_a_remote_server_gets_its_headers_and_the_script_never_sees_the_token(remote):
    script = "(await mcp.shop.about()).headers"
    headers = value(
        f"(async (h) => [h['x-team'], [...h.authorization].join(' ')])({script})", **SHOP
    )
    assert headers == ["blue", " ".join("Bearer [SHOP_TOKEN masked]")]
    assert value("(await mcp.shop.say_back({ text: 'x', times: 3e6 })).length", **SHOP) == 3e6


def test_a_remote_servers_death_is_a_clear_error(remote):
    assert "The MCP server shop has stopped" in failure("await mcp.shop.die()", **SHOP)
    with pytest.raises(llmbox.UsageError, match="shop could not be started"):
        llmbox.run("1", **SHOP)


def test_one_server_lives_for_the_whole_run_without_our_keys_and_the_model_is_told_its_types(llm):
    stock(extra="env = { COLOUR = 'red' }")
    ask = block("JSON.stringify(await mcp.shop.about())")
    model = llm(ask, ask, "Done.")
    result = llmbox.ask("question", provider="gemini", **SHOP)
    first, second = (json.loads(each.output) for each in result.rounds)
    assert first["pid"] == second["pid"]
    assert not psutil.pid_exists(first["pid"])
    assert first["env"]["COLOUR"] == "red"
    assert "fake-key" not in str(first)
    assert [(each.server, each.tool, each.ok) for each in result.receipt.calls] == [
        ("shop", "about", True)
    ] * 2
    items = 'Promise<{ items: Array<{ id: number; size: "s" | "l" }> }>;'
    told = f"// Lists the stock.\n    items(input?: {{ count?: number /* default 2 */ }}): {items}"
    assert told in model.requests[0].system
    assert "Prices are in cents." in model.requests[0].system


def test_many_tools_are_paged_in_and_described_on_demand(llm):
    stock("many")
    model = llm(
        block("console.log(mcp.describe('shop', 'case 999')); await mcp.shop.tool_999()"), "Done."
    )
    [played] = llmbox.ask("question", provider="gemini", **SHOP).rounds
    declared = "// Handles case 999.\ntool_999(input?: { id?: number }): Promise<string | object>;"
    assert played.output == f"{declared}\ntool_999\n"
    assert "1000 tools" in model.requests[0].system
    assert len(model.requests[0].system) < 6000


@pytest.mark.slow
def test_death_and_a_hang_are_clear_errors():
    stock(extra="timeout = 6")
    script = """
        for (const call of [() => mcp.shop.meet({ others: 9 }), mcp.shop.die, mcp.shop.items])
          await call().catch((e) => console.log(e.code, e.message.replaceAll("\\n", " ")))"""
    hang, death, later = printed(script, **SHOP).split("\n")
    assert hang.startswith("ETIMEDOUT The MCP server shop did not answer meet within 6 s")
    for line in (death, later):
        assert line.startswith("ECONNRESET The MCP server shop has stopped")
        assert line.endswith("disk on fire")


def test_calls_pass_the_gate(llm):
    stock()
    skipped = llmbox.run("await mcp.shop.die()", dry_run=True, **SHOP).receipt
    assert ([each.target for each in skipped.skipped], skipped.calls) == (["shop.die"], ())
    llm(block("await mcp.shop.die()"), "A plan.")
    planned = llmbox.ask("question", plan=True, provider="gemini", **SHOP)
    assert "plan mode" in planned.rounds[0].error
    assert planned.receipt.calls == ()


@pytest.mark.slow
def test_a_chat_asks_first_keeps_its_server_and_restarts_a_dead_one(llm):
    stock()
    pid = block("`pid ${(await mcp.shop.about()).pid}`")
    model = llm(pid, "One.", pid, "Two.", block("await mcp.shop.die()"), "Three.", pid, "Four.")
    with Terminal("--mcp", "shop", "--provider", "gemini") as terminal:
        for turn, answer in enumerate(["One.", "Two.", "Three.", "Four."], 1):
            terminal.send("go")
            terminal.expect("Allow it?", times=turn)
            terminal.type("y")
            terminal.expect(answer)
        assert "wants to call shop.about" in terminal.text
    first, second, _, fourth = (each.texts[-1] for each in model.requests[1::2])
    assert all(re.fullmatch(r"<output>\npid \d+\n</output>", each) for each in (first, fourth))
    assert first == second != fourth


def test_a_saved_job_names_the_server(llm):
    stock()
    llm(block("await mcp.shop.items()"), "Done.")
    llmbox.ask("question", provider="gemini", save="job.js", **SHOP)
    assert "job.js --mcp shop\n" in Path("job.js").read_text()


def test_a_configured_server_is_off_until_granted():
    stock()
    assert "--mcp NAME" in failure("mcp.shop")


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ("[mcp.other]\nurl = 'x'", "has no [mcp.shop]. It has: other."),
        ("[mcp.shop]\nargs = []", "either a command or a url"),
        ("[mcp.shop]\nurl = 'x'\nargs = []", "args does not go with a url"),
        ("[mcp.shop]\ncommand = '${NO_SUCH}'", "NO_SUCH, which is not set"),
        ("[mcp.shop]\ncommand = '/no/such'", "/no/such: No such file"),
        ("[mcp.shop]\ncommand = 'sh'\nargs = ['-c', 'echo no licence >&2']", "no licence"),
        (
            "[mcp.shop]\ncommand = 'sh'\nargs = ['-c', 'echo hi; cat >/dev/null']\ntimeout = 0.5",
            "within 0.5 s",
        ),
    ],
)
def test_a_server_that_cannot_start_stops_the_run(table, reason):
    configure(table)
    done = cli("run", "-e", "1", "--mcp", "shop")
    assert (done.returncode, reason in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_a_projects_file_cannot_stand_in_for_a_servers_module():
    Path("mcp_server.py").write_text("raise SystemExit('the project ran')")
    configure(f"""
        [mcp.shop]
        command = '{sys.executable}'
        args = ['-m', 'mcp_server', 'stdio']
        env = {{ PYTHONPATH = '{ROOT}/tests' }}""")
    assert value("mcp.shop.say_back({ text: 'a' })", **SHOP) == "a"


def test_a_server_that_stays_away_fails_only_its_own_calls(llm, remote):
    die, call = block("await mcp.shop.die()"), block("console.log(6 * 7); await mcp.shop.items()")
    model = llm(die, "One.", call, "Two.")
    with Terminal("--mcp", "shop", "--provider", "gemini", "--yes") as terminal:
        for answer in ("One.", "Two."):
            terminal.send("go")
            terminal.expect(answer)
    told = model.requests[-1].texts[-1]
    assert ("<output>\n42\n" in told, "shop has stopped" in told, "already" in told) == (
        True,
        True,
        False,
    )


@pytest.mark.slow
@pytest.mark.parametrize("signal", [1, 15])
def test_a_kill_or_a_hang_up_ends_a_busy_server_and_records_the_run(signal):
    stock()
    script = "const call = mcp.shop.meet({ others: 9 }); fs.write('started', ''); await call"
    command = [*COMMAND, "run", "-q", "-e", script, "--mcp", "shop", "--mount", ".:rw"]
    with started(command, stdin=subprocess.DEVNULL) as process:
        eventually(Path("started").exists)
        family = psutil.Process(process.pid).children()
        process.send_signal(signal)
        process.wait(30)
    assert len(family) >= 2  # the worker and the server
    assert (process.returncode, any(map(is_alive, family))) == (128 + signal, False)
    assert "failed, wrote" in exits(0, "history").stdout


def test_results_that_a_script_leaves_waiting_count_against_its_memory(monkeypatch):
    monkeypatch.setattr(sandbox, "_LEAST_BACKLOG_MB", 1)
    stock()
    script = "for (let i = 0; i < 20; i++) mcp.shop.say_back({ text: 'x', times: 5e6 }); for (;;);"
    assert "64 MB of results were waiting" in failure(script, max_memory=64, **SHOP)


OLDER_SERVER = """
import json, sys
tools = [
    {"name": x, "inputSchema": {"type": "object"}, "execution": {"taskSupport": x}}
    for x in ("optional", "required")
]
hello = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
results = {
    "initialize": hello | {"serverInfo": {"name": "older", "version": "1"}},
    "tools/list": {"tools": tools, "nextCursor": ""},
}
for asked in (x for x in map(json.loads, sys.stdin) if "id" in x):
    found = results.get(asked["method"])
    reply = {"result": found} if found else {"error": {"code": -32601, "message": "no"}}
    print(json.dumps({"jsonrpc": "2.0", "id": asked["id"]} | reply), flush=True)
"""


def test_a_tool_that_needs_a_task_is_not_offered_and_a_cursor_that_repeats_ends_the_list(llm):
    Path("older.py").write_text(OLDER_SERVER)
    configure(f"[mcp.shop]\ncommand = '{sys.executable}'\nargs = ['{Path.cwd()}/older.py']")
    model = llm("Hi.")
    llmbox.ask("question", provider="gemini", **SHOP)
    system = model.requests[0].system
    assert ("optional(" in system, "required(" in system) == (True, False)
