import json

import pytest
from driving import block, printed
from hypothesis import given, settings
from hypothesis import strategies as st
from node import in_node, needs_node

import llmbox

SNIPPETS = r"""
console.log([{ a: 1 }], new Map([[1, 2]]), new Set(["a"]), 10n, -0, null, undefined, Symbol("s"));
console.log({ a: { b: { c: { d: 1 } } }, list: [[[[1]]]], "a-b": 1, 3: 4, $x: 1 });
console.log({}, [], new Map(), new Set(), Object.create(null), [,,1,,], new Array(5));
const loop = { name: "loop" }; loop.self = loop; loop.all = [loop]; console.log(loop);
class Point { x = 1; y = 2 } console.log(new Point(), Point, class A extends Point {});
console.log(function named() {}, () => {}, Math.max, Object.assign(() => {}, { a: 1 }));
console.log(new Date(0), /a/gi, new Number(1), new String("s"), [new Date(0)]);
console.log(["it's", 'say "x"', `'"`, "a\nb\t\x1b\\", "\ud800"]);
console.log({ get a() { return 1 }, set b(v) {}, get c() { return 1 }, set c(v) {} });
console.log(Array.from({ length: 120 }, (_, i) => i * 37 % 1000));
console.log(Array.from({ length: 30 }, (_, i) => "name" + "x".repeat(i % 5)));
console.log(Array.from({ length: 8 }, (_, i) => [`2026-03-0${i}`, i]));
console.log(Array.from({ length: 8 }, (_, i) => ({ id: i, is: "ERROR", t: "x".repeat(i * 9) })));
console.log(new Uint8Array(20), new Float64Array([1.5]), Object.assign([1], { extra: 2 }));
console.log({ text: "a long line of text\n".repeat(6) }, ["x".repeat(10010)]);
console.log(new Map([[{ k: 1 }, new Set([1, [2]])]]), new Map([["a", 1]]).keys());
console.log({ __proto__: null, 0: [2], 1: [1, 3] });
console.log("%s has %d of %i, %f %j %o%c 100%%", "a", "2", 3.9, "1.5", { a: 1 }, 1, "css", "more");
console.log("100%", "%s"); console.log("%s"); console.log(); console.log("a%sb%s", 1);
console.group("G"); console.log({ a: "x".repeat(80) }); console.groupEnd(); console.count();
console.dir({ a: { b: { c: { d: 1 } } } }, { depth: null });
console.table([{ a: 1, b: "x" }, { a: 22, c: [1, 2, 3, 4] }, 5]);
console.table({ first: { n: 1 }, 東京: { n: { a: 1, b: 2, c: 3 } } }, ["n"]);
console.table(new Map([["k", 1]])); console.table([[1, 2], [3, 4]]); console.table("text");
"""

words = st.text("abc xyz'\"\n_é", max_size=30)
documents = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | words,
    lambda inner: st.lists(inner, max_size=15) | st.dictionaries(words, inner, max_size=6),
    max_leaves=40,
)


def cells(text):
    """Node centred table cells before version 21, and aligns them left since."""
    lines = text.split("\n")
    return [[c.strip() for c in line.split("│")] if "│" in line else line for line in lines]


@needs_node
def test_values_are_shown_as_node_shows_them():
    assert cells(llmbox.run(SNIPPETS).stdout) == cells(in_node(SNIPPETS))


@pytest.mark.slow
@needs_node
@settings(max_examples=8)
@given(st.lists(documents, min_size=30, max_size=30))
def test_any_json_is_laid_out_as_node_does(values):
    script = "\n".join(f"console.log({json.dumps(each)});" for each in values)
    assert llmbox.run(script).stdout == in_node(script)


def test_collections_show_their_contents():
    assert printed("console.log([{a: 1}], new Map([[1, 2]]))") == "[ { a: 1 } ] Map(1) { 1 => 2 }"


def test_an_error_shows_its_line_and_properties():
    script = "\nconsole.log(Object.assign(new RangeError('bad'), { code: 'E1' }))"
    assert printed(script) == "RangeError: bad\n    at script.js:2 {\n  code: 'E1'\n}"


def test_a_table_is_aligned():
    assert printed("console.table([{ hour: '09', errors: 2 }])").split("\n") == [
        "┌─────────┬──────┬────────┐",
        "│ (index) │ hour │ errors │",
        "├─────────┼──────┼────────┤",
        "│ 0       │ '09' │ 2      │",
        "└─────────┴──────┴────────┘",
    ]


def test_the_room_that_is_left_decides_the_depth(llm):
    deep = "const deep = {a: {b: {c: {d: {name: 'limit', big: {text: 'x'.repeat(700)}}}}}};"
    model = llm(block(f"{deep} console.log(deep); console.log(deep)"), "Done.")
    llmbox.ask("go", provider="anthropic", max_output=1200)
    told = model.requests[1].texts[-1]
    assert (told.count("x" * 700), told.count("name: 'limit'"), told.count("[Object]")) == (1, 2, 1)


def test_a_value_that_branches_without_end_is_still_shown():
    script = "let tree = 1; for (let i = 0; i < 60; i++) tree = [tree, tree]; console.log(tree)"
    assert "[Array]" in printed(script)
