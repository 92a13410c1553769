import asyncio
import contextvars
import functools
import json
import subprocess
import sys
import threading
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import pydantic
import pytest
from commands import exits
from driving import ROOT, block, failure, outcomes, printed, value

import llmbox


@dataclass
class Ticket:
    title: str
    opened: datetime


class Team(pydantic.BaseModel):
    name: str
    size: int = 1


def file_ticket(
    ticket: Ticket, team: "Team | None" = None, *, level: Literal["low", "high"] = "low"
) -> Ticket:
    """Open a ticket.

    It is then seen by the team."""
    return Ticket(f"{ticket.title} {team and team.size} {level}", ticket.opened.replace(year=2030))


TICKETS = {"functions": {"file": file_ticket}}
TICKET = "{ title: 'down', opened: new Date(0) }"


def test_arguments_and_results_convert_by_their_annotations():
    calls = [
        f"host.file({TICKET}{rest})"
        for rest in ("", ", { name: 'a' }", ", undefined, { level: 'high' }")
    ]
    found = outcomes(*calls, **TICKETS)
    assert [each["title"] for each in found] == ["down None low", "down 1 low", "down None high"]
    assert found[0]["opened"] == "2030-01-01T00:00:00Z"


def test_the_model_is_told_the_signature_and_the_docstring(llm):
    server = llm("Done.")
    llmbox.ask("go", **TICKETS)
    assert (
        "  // Open a ticket. It is then seen by the team.\n"
        "  file(ticket: { title: string; opened: string /* date-time */ },"
        " team?: { name: string; size?: number /* default 1 */ } | null,"
        ' options?: { level?: "low" | "high" /* default "low" */ }): { title: string;'
    ) in server.requests[0].system


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("", "ticket is missing"),
        ("{ title: 5, opened: new Date() }", "ticket.title: Input should be a valid string"),
        (f"{TICKET}, null, {{ level: 'mid' }}", "level: Input should be 'low' or 'high'"),
        (f"{TICKET}, null, {{ lvl: 'low' }}", "no option lvl"),
        (f"{TICKET}, null, {{}}, 1", "too many arguments"),
        (f"{TICKET}, {{ name: 'a', size: NaN }}", "cannot be given NaN"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_is_called_or_asked(arguments, said):
    assert said in failure(f"host.file({arguments})", approve=pytest.fail, **TICKETS)


def test_every_kind_of_callable_works():
    async def later(a, *rest: int):
        return [a, *rest]

    def query(text: str, token: str, **more: int):
        return [text, token, more]

    functions = {"later": llmbox.read_only(later), "max": max, "upper": "a".upper}
    functions["query"] = functools.partial(query, token="ours")
    calls = ["await host.later('a', 1, 2)", "host.max(1, 3)", "host.upper()"]
    calls += ["host.query('q', { n: 1 })", "host.query('q', { token: 1 })"]
    wanted = [["a", 1, 2], 3, "A", ["q", "ours", {"n": 1}], "ERR_INVALID_ARG_TYPE"]
    assert outcomes(*calls, functions=functions) == wanted


def test_large_integers_stay_exact():
    script = "[host.next(9007199254740992n), host.next(1)]"
    assert printed(script, functions={"next": lambda n: n + 1}) == "[ 9007199254740993n, 2 ]"


@pytest.mark.parametrize("result", [object(), float("nan"), b"\xff", {"a": threading.Lock()}])
def test_a_result_that_is_not_json_is_a_clear_error(result):
    assert "its result is not JSON" in failure("host.f()", functions={"f": lambda: result})


@pytest.mark.parametrize("error", [LookupError("no such service"), SystemExit("no such service")])
def test_an_exception_gives_its_message_and_no_traceback(error):
    def fail():
        raise error

    script = "try { host.f() } catch (error) { error.message }"
    result = llmbox.run(script, functions={"f": fail})
    assert (result.output, result.receipt.functions[0].ok) == ("no such service\n", False)


def test_the_timeout_ends_the_wait_for_a_function_that_blocks():
    released = threading.Event()
    assert "timed out" in failure("host.f()", functions={"f": released.wait}, timeout=0.5)
    released.set()


@pytest.mark.parametrize(
    ("options", "outcome"),
    [({"dry_run": True}, None), ({"plan": True}, "EACCES"),
     ({"approve": lambda _: False}, "EACCES"), ({"approve": lambda _: True}, "paged")],
)  # fmt: skip
def test_a_call_is_an_effect_unless_it_is_read_only(options, outcome):
    paged = []
    functions = {
        "owner": llmbox.read_only(lambda: "ops"),
        "page": lambda: paged.append(1) or "paged",
    }
    assert outcomes("host.owner()", "host.page()", functions=functions, **options) == [
        "ops",
        outcome,
    ]
    assert len(paged) == (outcome == "paged")


def test_calls_are_shown_for_approval_and_listed_in_the_receipt_and_the_history():
    asked = []
    options = {"functions": {"page": lambda team: 1}, "approve": lambda e: not asked.append(e)}
    result = llmbox.run("host.page('ops')", **options)
    assert asked == [llmbox.Effect("call", "page", json.dumps({"team": "ops"}, indent=2))]
    assert vars(result.receipt.functions[0]) == {
        "name": "page",
        "arguments": '{"team": "ops"}',
        "ok": True,
    }
    assert '1 function call\ncall page {"team": "ops"}' in exits(0, "history", result.id).stdout


def test_an_async_function_runs_on_the_callers_loop_and_any_sees_its_context():
    user = contextvars.ContextVar("user")

    async def handle_request():
        async def where():
            return [asyncio.get_running_loop() is loop, user.get()]

        loop, _ = asyncio.get_running_loop(), user.set("ada")
        async with llmbox.Session(functions={"where": where, "who": lambda: user.get()}) as session:
            return await session.run_async("`${host.where()} ${host.who()}`")

    assert asyncio.run(handle_request()).output == "true,ada ada\n"


def test_a_subagent_that_only_reads_keeps_only_the_read_only_ones(llm):
    llm(block("Object.keys(host).join()"), lambda request: request.texts[-1])
    functions = {"owner": llmbox.read_only(lambda: 1), "page": lambda: 1}
    assert "\nowner\n" in value("agents.run('explore', 'go')", functions=functions, agents=True)


def test_a_saved_job_says_that_it_needs_them(llm):
    llm(block("host.now()"), "Done.")
    llmbox.ask("go", functions={"now": lambda: datetime.now(UTC)}, save="job.js")
    assert "// It calls now, which no flag grants" in Path("job.js").read_text()


def needs_a_lock(lock: threading.Thread):
    pass


@pytest.mark.parametrize(
    ("functions", "said"),
    [([print], "a dict"), ({"a b": print}, "host.a b"), ({"f": 5}, "takes a function"),
     ({"f": needs_a_lock}, "parameter lock")],
)  # fmt: skip
def test_what_cannot_be_offered_is_refused_at_once(functions, said):
    with pytest.raises(llmbox.UsageError, match=said):
        llmbox.Session(functions=functions)


@pytest.mark.slow
@pytest.mark.parametrize(("typed", "pages"), [("y", 1), ("n", 0)])
def test_the_on_call_example(llm, monkeypatch, typed, pages):
    monkeypatch.setenv("LLMBOX_PROVIDER", "gemini")
    script = """const service = fs.grep("ERROR", "services.log").next().value.text.split(" ")[2];
        host.page(host.owner(service).team, `${service} is failing`)"""
    llm(block(script), "Done.")
    command, folder = [sys.executable, "helper.py", "page them"], ROOT / "examples/on_call"
    shown = subprocess.check_output(command, cwd=folder, input=typed, text=True)
    assert (shown.count("Paged payments: billing is failing"), shown[-6:]) == (pages, "Done.\n")
