import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from commands import exits
from driving import block, cli, failure, printed, tree
from hypothesis import given, settings
from hypothesis import strategies as st
from pseudo_terminal import Terminal
from rich.cells import cell_len

import llmbox
from llmbox.charts import axes, svg, text
from llmbox.charts.chart import Chart, Series

BARS = 'chart([{k: "a", n: 10}, {k: "b", n: 5}], {x: "k", y: "n", title: "Hits"})'
DRAWN = f"Hits\nn by k\na 10 │{'█' * 74}\nb  5 │{'█' * 37}\n"


def script(rows, more=""):
    return f'chart({rows}, {{x: "x", y: "y", {more}}})'


def charted(rows, more="", **options):
    events = []
    llmbox.run(script(rows, more), on_event=events.append, **options)
    [chart] = [each for each in events if isinstance(each, llmbox.Chart)]
    return chart


def test_a_chart_is_drawn_in_its_turn_on_stderr_and_not_with_quiet():
    code = f"console.error('before'); {BARS}; console.error('after'); 1"
    done, quiet = exits(0, "run", "-e", code), cli("run", "-q", "-e", BARS)
    assert (done.stdout, done.stderr.partition("Run ")[0]) == ("1\n", f"before\n{DRAWN}after\n")
    assert (quiet.stdout, quiet.stderr, quiet.returncode) == ("", "", 0)


def test_the_person_gets_the_drawing_and_the_model_one_line(llm):
    server = llm(block(BARS), "Mostly a.")
    done = exits(0, "which?")
    assert (done.stdout, DRAWN in done.stderr) == ("Mostly a.\n", True)
    assert server.requests[1].texts[-1] == "<output>\nChart 1 was drawn: 2 points.\n</output>"
    system = server.requests[0].system
    assert len([line for line in system.split("\n") if "chart" in line]) == 1
    assert "They can reach nothing outside the sandbox." in system


@pytest.mark.parametrize("command", ["run", "chat"])
def test_a_terminal_gets_colour_and_obeys_no_label(llm, command):
    code = script(r'[{x: "\x1b]0;t\x07[red]", y: 1}]')
    llm(block(code), "Done.")
    with Terminal(command, *(["-e", code] if command == "run" else ["go"]), columns=60) as terminal:
        terminal.expect(rf"\x1b]0;t\x07[red] 1 │{'█' * 39}")
    assert ("\x1b[36m█".encode() in terminal.raw, b"\x1b]0;t" in terminal.raw) == (True, False)


def test_a_line_peaks_where_its_data_does():
    rows = "[0, 0, 40, 0, 0].map((y, x) => ({x, y}))"
    lines = exits(0, "run", "-e", script(rows)).stderr.split("\n")
    [top] = [line for line in lines if line.startswith("40┤")]
    assert abs(re.search("[\u2801-\u28ff]", top).start() - lines[-3].index("2")) <= 1


def test_dates_and_iso_times_are_put_in_order_in_utc():
    rows = """[{x: "2026-03-01T12:00+02:00", y: 3n}, {x: new Date("2026-03-01T09:30Z"), y: "2.5"},
        {x: "2026-03-01T08", y: 1}].values()"""
    chart = charted(rows)
    assert (chart.kind, chart.scale, chart.series[0].values) == ("line", "time", (1, 2.5, 3))
    assert chart.labels == ("2026-03-01 08:00", "2026-03-01 09:30", "2026-03-01 10:00")


def test_numbers_in_text_are_numbers_unless_that_would_change_them():
    assert charted('[{x: "10", y: 1}, {x: "9", y: 2}]').places == (9, 10)
    assert charted('[{x: "1.10", y: 1}, {x: "1.1", y: 2}]').labels == ("1.10", "1.1")


def test_a_series_may_lack_an_x_and_bars_keep_their_order():
    rows = '[{x: 500, y: 1, s: "a"}, {x: 404, y: 2, s: "a"}, {x: 404, y: 3, s: "b"}]'
    chart = charted(rows, 'series: "s", kind: "bar"')
    assert chart.labels == ("500", "404")
    assert chart.series == (Series("a", (1, 2)), Series("b", (None, 3)))


def test_rows_with_no_value_are_left_out_with_a_warning():
    rows = '[{x: 1, y: 1}, {x: 2, y: null}, {x: 3, y: ""}, {y: 4}]'
    assert printed(script(rows)) == "Warning: chart left out 3 rows with no x or no y."


@pytest.mark.parametrize(
    ("rows", "more", "said"),
    [
        ("[]", "", "there are no rows"),
        ("[{x: 1, n: 2}]", "", 'no row has the column "y". The first has: x, n.'),
        ("[{x: 1, y: 2}]", 'series: "s"', 'no row has the column "s"'),
        ('[{x: 1, y: "12 ms"}]', "", 'rows[0].y is "12 ms", which is not a number'),
        ("[{x: 1, y: 1}, {x: 2, y: NaN}]", "", "rows[1].y is NaN"),
        ("[{x: 1, y: 1e300}]", "", "too large to draw"),
        ('[{x: new Date("?"), y: 1}]', "", "rows[0].x is an invalid Date"),
        ("[{x: 1, y: 1}, {x: 1, y: 2}]", "", 'rows[1] repeats the x "1"'),
        ("[1]", "", "rows[0] is not an object"),
        ("{a: 1}", "", "rows must be an array or iterator"),
        ("Promise.resolve([])", "", "Await it first"),
        ("[{x: 1, y: 1}]", 'kind: "pie"', 'kind must be "line" or "bar"'),
        ("[{x: 1, y: 1}]", 'type: "bar"', "type is no option"),
        ('[{x: "a".repeat(201), y: 1}]', "", "Cut it to 200"),
        ("(function* () { for (let x = 0; ; x++) yield {x, y: 1} })()", "", "over 5,000 rows"),
        ("Array.from({length: 201}, (_, x) => ({x, y: 1}))", 'kind: "bar"', "the limit is 200"),
        ("Array.from({length: 9}, (_, x) => ({x, y: 1}))", 'series: "x"', "the limit is 8"),
    ],
)
def test_what_cannot_be_drawn_is_said(rows, more, said):
    assert said in failure(script(rows, more))


def test_a_run_can_draw_twenty():
    code = f"let n = 0; try {{ for (;; n++) {BARS} }} catch (e) {{ console.log(n, e.message) }}"
    assert printed(code) == "20 chart: a run can draw 20 charts."


def test_secrets_are_masked_in_every_text(monkeypatch):
    monkeypatch.setenv("API_KEY", "hunter2hunter2")
    rows = '[{x: env.get("API_KEY"), y: 1}]'
    chart = charted(rows, 'series: "x", title: env.get("API_KEY")', env=["API_KEY"])
    assert {chart.title, *chart.labels, chart.series[0].name} == {"[API_KEY masked]"}


@pytest.mark.parametrize("code", ["const chart = 7; chart", "var chart = 7; chart", "chart = 7"])
def test_a_script_can_have_its_own_chart(code):
    assert printed(code) == "7"


def test_a_subagent_is_not_told_of_charts(llm):
    server = llm(block('await agents.run("explore", "look")'), "Seen.", "Done.")
    tree({"a.txt": ""})
    llmbox.ask("go", agents=True, mounts=["."])
    assert ["function chart" in each.system for each in server.requests] == [True, False, True]


def test_no_library_is_loaded_for_a_run_with_no_chart():
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = exits(0, "run", "-e", "1", "--report", "r.html", env=environment).stderr
    assert ("markdown_it" in imports, re.findall("plotext|pygal", imports)) == (True, [])


def test_json_stays_whole_beside_a_chart():
    assert json.loads(exits(0, "run", "--json", "-e", f"{BARS}; 1").stdout)["answer"] == "1\n"


NUMBERS = st.floats(-1e100, 1e100) | st.integers(-9, 9)
TIMES = st.integers(-3 * 10**13, 2 * 10**14).map(lambda ms: ms / 1000)
NEAR_TIMES = st.integers(0, 10**5).map(lambda ms: 1772323200 + ms / 1000)


@settings(max_examples=120)
@given(
    st.sampled_from([("number", NUMBERS), ("time", TIMES), ("time", NEAR_TIMES)]).flatmap(
        lambda each: st.tuples(
            st.just(each[0]), st.dictionaries(each[1], NUMBERS, min_size=1, max_size=5)
        )
    ),
    st.sampled_from(["line", "bar"]),
    st.integers(60, 120),
)
def test_any_figures_can_be_drawn_within_the_width(data, kind, width):
    scale, points = data
    places, values = zip(*sorted(points.items()), strict=True)
    labels = axes.time_labels(places) if scale == "time" else map(str, places)
    chart = Chart("", kind, "x", "y", scale, places, (*labels,), (Series("y", values),))
    assert max(map(cell_len, text.draw(chart, width).plain.split("\n"))) <= width
    drawn = ElementTree.fromstring(svg.draw(chart))
    shapes = [each for each in drawn.iter() if re.match("(dot|rect) ", each.get("class", ""))]
    assert len(shapes) == len(places)


@pytest.mark.parametrize(
    ("xs", "runs"),
    [
        (["2026-03-02T14:00Z", "2026-03-02T14:01Z", "2026-03-02T14:09Z"], [2, 1]),
        (["2026-03-02T14:02Z", "2026-03-02T14:07Z", "2026-03-02T14:12Z"], [3]),
        (["2026-01-01", "2026-02-01", "2026-03-01", "2026-05-01"], [3, 1]),
        ([f"2026-03-02T14:00:{each}Z" for each in ("00.1", "01.4", "02.1", "50.0")], [3, 1]),
        (["14:00", "14:01", "14:09"], [2, 1]),
        ([1, 2, 3, 4, 9, 10], [4, 2]),
        ([1, 2, 4, 8, 16], [5]),
    ],
)
def test_no_line_crosses_buckets_that_have_no_rows(xs, runs):
    chart = charted(json.dumps([{"x": x, "y": 5} for x in xs]), 'kind: "line"')
    assert [len(each) for each in chart.stretches(chart.series[0])] == runs
    assert svg.draw(chart).count('class="line reactive') == sum(each > 1 for each in runs)
    [row] = [each for each in text.draw(chart).plain.split("\n") if each.startswith("5┤")]
    assert len(row[2:-1].split()) == len(runs)


def test_bars_keep_a_place_for_a_minute_with_no_row():
    chart = charted("[0, 1, 3].map(n => ({x: new Date(n * 60_000), y: 1}))", 'kind: "bar"')
    assert chart.series[0].values == (1, 1, None, 1)
    assert text.draw(chart).plain.split("\n")[3] == "1970-01-01 00:02   │"


def test_a_chart_that_a_later_one_replaces_is_not_in_the_report():
    first, second = (script(f'[{{x: "{each}", y: 1}}]', 'title: "T"') for each in ("old", "new"))
    exits(0, "run", "-e", f"{first}; {second}", "--report", "r.md")
    charts = Path("r.md").read_text().partition("Script 1")[0]
    assert ("old" in charts, "new" in charts) == (False, True)
