"""llmbox serve, through the official client."""

import asyncio
import os
from contextlib import asynccontextmanager
from pathlib import Path

from commands import exits
from driving import COMMAND, cli, tree
from forking import children
from mcp import Client, StdioServerParameters


@asynccontextmanager
async def served(*flags, mode="auto"):
    arguments = [*COMMAND[1:], "serve", *flags]
    server = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        yield client


async def call(client, code):
    result = await client.call_tool("run_javascript", {"code": code})
    return result.content[0].text, result.is_error


def test_the_tool_is_described_by_the_grants_and_each_call_is_fresh_and_limited():
    tree({"a.txt": "A"})

    async def talk():
        flags = ["--mount", ".", "--timeout", "1", "--max-output", "100"]
        async with served(*flags, mode="legacy") as client:
            tool, *_ = (await client.list_tools()).tools
            api = (await client.call_tool("describe_api", {})).content[0].text
            assert (tool.name, tool.input_schema["required"]) == ("run_javascript", ["code"])
            told = [each in api for each in ("function read(", "write(", "http")]
            assert told == [True, False, False]
            assert await call(client, "globalThis.x = fs.read('a.txt')") == ("A", False)
            assert await call(client, "typeof x + typeof stdin") == ("undefined" * 2, False)
            text, failed = await call(client, "console.log('y'.repeat(999)); for (;;) {}")
            assert (failed, "900 characters left out" in text, "timed out" in text) == (True,) * 3
            assert (await client.call_tool("run_javascript", {})).is_error

    asyncio.run(talk())


def test_a_description_fits_what_clients_keep_and_the_whole_api_is_a_call_away():
    folders = [f"{'é' * 50}{n}" for n in range(30)]
    tree({f"{each}/a.txt": "" for each in folders})
    mounts = [f"--mount={each}:rw" for each in folders]

    async def talk():
        async with served(*mounts, "--http", "--dry-run", "--max-output", "100") as client:
            run, describe = (await client.list_tools()).tools
            return run, (await client.call_tool(describe.name, {})).content[0].text

    run, api = asyncio.run(talk())
    assert len(run.description.encode()) <= 2048
    assert all(each in run.description for each in ("describe_api", "fs", "http", "dry run"))
    assert all(each in api for each in ("function write(", "http", folders[-1]))


def test_calls_overlap_and_each_can_be_undone():
    async def talk():
        async with served("--mount", ".:rw") as client:
            meet = "fs.write('{}', ''); while (!fs.exists('{}'));"
            calls = ({"code": meet.format(*names)} for names in ("ab", "ba"))
            return await asyncio.gather(*(client.call_tool("run_javascript", e) for e in calls))

    first, second = asyncio.run(talk())
    assert not (first.is_error or second.is_error)
    assert cli("undo", first.meta["llmbox/run"]).returncode == 0
    assert os.listdir() == ["b"]


def test_a_cancelled_call_loses_its_worker_is_recorded_and_the_server_goes_on():
    async def talk():
        async with served("--mount", ".:rw") as client:
            task = asyncio.create_task(call(client, "fs.write('started', ''); for (;;) {}"))
            while not Path("started").exists():
                await asyncio.sleep(0.01)
            task.cancel()
            [server] = children()
            async with asyncio.timeout(30):
                while server.children():
                    await asyncio.sleep(0.01)
            assert await call(client, "1 + 1") == ("2", False)

    asyncio.run(talk())
    assert "failed, wrote" in exits(0, "history").stdout


def test_a_bad_grant_stops_it_at_once_and_the_end_of_input_ends_it():
    assert cli("serve", "--mount", "missing").returncode == 2
    done = cli("serve")
    assert (done.returncode, done.stdout) == (0, "")


def test_a_kill_ends_it_and_records_the_call_in_progress():
    async def talk():
        async with served("--mount", ".:rw") as client:
            task = asyncio.create_task(call(client, "fs.write('started', ''); for (;;) {}"))
            while not Path("started").exists():
                await asyncio.sleep(0.01)
            children()[0].terminate()
            await asyncio.wait_for(asyncio.gather(task, return_exceptions=True), 30)

    asyncio.run(talk())
    assert "failed, wrote" in exits(0, "history").stdout


def test_there_is_no_one_to_show_a_chart_to():
    async def talk():
        async with served() as client:
            [tool] = (await client.list_tools()).tools
            text, failed = await call(client, "chart([{x: 1, y: 1}], {x: 'x', y: 'y'})")
            assert ("chart" in tool.description, failed, "no one here" in text) == (
                False,
                True,
                True,
            )

    asyncio.run(talk())


def test_its_client_gets_placeholders_and_can_use_them_in_a_later_call():
    tree({"a.log": "login ann@example.com\n"})

    async def talk():
        async with served("--mount", ".") as client:
            text, _ = await call(client, "fs.read('a.log')")
            return text, await call(client, f"fs.read('a.log').indexOf('{text.split()[1]}')")

    text, later = asyncio.run(talk())
    assert ("ann@" in text, "private values" in text, later) == (False, True, ("6", False))
