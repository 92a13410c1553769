import json
from pathlib import Path

import pytest
from commands import exits
from driving import block

import llmbox
from llmbox.agent.figures import untraced

SHOWN = """2026-03-14T12:45:31.250Z { total: 1234567.891, errors: 37, all: 200, share: 0.0825 }
    p95 2340 bytes 5368709120 [120,340] 1.5e21"""
ASK = ("how many of the 9876?", "--provider", "anthropic", "--mount", ".")


@pytest.mark.parametrize(
    "answer",
    [
        "1,234,567.89, or 1.234.567,9, or 1 234 568, or about 1,200,000, or 1.2 million, or 1,235k",
        "37 of 200 failed, which is 18.5%, or 5.4x fewer. The share is 8.3%.",
        "The p95 is 2.3 s (2340ms), over 5 GiB. [120,340]",
        "3 hosts, 10 users and 100% of them, in the last 24 hours.",
        "It began on March 14, 2026 at 14:05:59 (2026-03-14, 14/03/2026), 17 May, or in 2025.",
        "See app.log:4711, line 88 and lines 120-125.\n11. On 10.0.0.77, v2.14.1 gave HTTP 503.",
        "EMAIL_48213 hit /api/4711 on web-17 with 5xx: https://a.test/99?x=77",
        "From 2024 to 2025, in 2025/26 and on 14/03, it ran 24/7. See syslog:4711.",
        "~~~js\nconst limit = 4711;\n~~~",
    ],
)
def test_a_figure_may_be_rounded_or_respelled_and_not_every_number_is_one(answer):
    assert untraced(answer, [SHOWN]) == ()


@pytest.mark.parametrize(
    ("answer", "figures"),
    [
        ("The total is 4711.", ["4711"]),
        ("Total:4711. Total rows 4712, which comes to 2050.", ["4711", "4712", "2050"]),
        (
            "At 4711/s, 4712/9000 failed, for 47-48 users: 49USD",
            ["4711", "4712", "9000", "47", "48", "49"],
        ),
        ("12 errors, 45 warnings, and again 12 errors", ["12", "45"]),
        ("The total is $1,234,576.89, up 23%.", ["1,234,576.89", "23%"]),
        ("A mean of 2.5, in 2000 requests, on 38 hosts", ["2.5", "2000", "38"]),
        ("It is 12,345,67, or 1234567.88.", ["12,345,67", "1234567.88"]),
        ('{"total":4711,"errors":37}', ["4711"]),
    ],
)
def test_any_other_is_listed(answer, figures):
    assert [*untraced(answer, [SHOWN])] == figures


def test_it_is_listed_wherever_the_answer_goes_and_the_status_stays_0(llm):
    llm(*[block("1 + 2"), "The total is 4711, of 9,876."] * 3)
    done = exits(0, *ASK, "-q", "--report", "r.md")
    assert done.stderr == "? No script printed these figures, so check them: 4711\n"
    assert "check them: 4711" in Path("r.md").read_text()
    assert json.loads(exits(0, *ASK, "--json").stdout)["untraced"] == ["4711"]
    assert llmbox.ask("how many of the 9876?", provider="anthropic", mounts=["."]).untraced == (
        "4711",
    )


def test_with_no_grant_nothing_is_listed(llm):
    llm("It is 8,849 m high.")
    assert llmbox.ask("how high?", provider="anthropic").untraced == ()


def test_figures_after_nothing_but_failures_are_sent_back_once(llm):
    server = llm(block("null.x + 12"), "12 errors.", "Still 12 errors.")
    done = exits(0, *ASK)
    assert "Every script failed" in server.requests[2].texts[-1]
    assert (done.stdout, "check them: 12" in done.stderr) == ("Still 12 errors.\n", True)


def test_an_honest_failure_is_not_sent_back(llm):
    server = llm(block("throw new Error(`status ${500 + 3}`)"), "I could not: it gave a 503.")
    exits(0, *ASK)
    assert len(server.requests) == 2
