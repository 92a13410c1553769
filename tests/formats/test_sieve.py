"""A large file is sifted before a script's pattern sees it, which must change nothing."""

import gzip
import random
import re

import pytest
from driving import tree, value
from hypothesis import given, settings
from hypothesis import strategies as st

from llmbox.formats.text.lines import WORTH_SIFTING
from llmbox.formats.text.sieve import Sieve

WORDS = ["ERROR", "error", "WARN", "time", "timeout", "colour", "color", "café", "a.b", "5", "K"]
WORDS += ["\u212a", "x{2}", "[id]", "ab", "abbb", "xx", "😀"]
PATTERNS = r"""
    "ERROR", "café", "😀", "K", "\ufffd", "never", /ERROR|WARN/, /error/i, /CAFÉ/i, /k/iu,
    /\b(ERROR|WARN)\b.*5/, /colou?r/, /time(out)?$/, /a\.b/, /a.b/, /ab{0,2}b/, /(?!WARN)ERROR|^$/,
    /(?<=time)out/, /\x45RROR/, /\[id]|[|(]5/, /(?:ab)*K/, /ab+ /, /(?i:ERROR)/, /x{2}/, /😀?5/u,
    /(?<w>WARN) \k<w>/, /(ERROR|)5/"""
SCRIPT = """(source => {
    const all = fs.lines(source).map((text, index) => [index + 1, text]).toArray();
    const head = all.filter(([, text]) => !text.startsWith("padding"));
    const unmatched = [];
    const wrong = [PATTERNS].filter((pattern) => {
        const wanted = head.filter(([, t]) => pattern.test ? pattern.test(t) : t.includes(pattern));
        if (!wanted.length) unmatched.push(String(pattern));
        const hits = fs.grep(pattern, source).map(({ line, text }) => [line, text]).toArray();
        const lines = fs.lines(source, { match: pattern }).toArray();
        return JSON.stringify([hits, lines]) !== JSON.stringify([wanted, wanted.map((w) => w[1])]);
    });
    return [wrong.map(String), unmatched, head.length];
})"""


@pytest.mark.slow
@pytest.mark.parametrize("form", ["utf-8", "utf-16", "gzip"])
def test_sifting_changes_no_match_and_no_line_number(form):
    chance = random.Random(1)
    lines = [" ".join(chance.choices(WORDS, k=chance.randrange(1, 4))) for _ in range(3000)]
    text = ("padding" + "." * 1000 + "\n") * 9500
    assert len(text) > WORTH_SIFTING + (1 << 20)
    text += (
        "".join(each + chance.choice(["\n", "\n", "\r\n", "\r"]) for each in lines) + "last ERROR"
    )
    data = text.encode("utf-8" if form == "gzip" else form)
    data = data if form == "utf-16" else data.replace(b"colour", b"col\xffur", 5)
    tree({"a.log": gzip.compress(data, 1) if form == "gzip" else data})
    script = SCRIPT.replace("PATTERNS", PATTERNS)
    unmatched = ["\ufffd", "never"] if form == "utf-16" else ["never"]
    assert value(f"{script}('a.log')", mounts=["."]) == [[], unmatched, 3001]


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from([b"\n", b"\r\n", b"\r", b"ab", b"Ab", b"a", b"c", b"." * 31]), max_size=40
    ),
    st.sampled_from([("ab",), ("c", "aab"), ("b.",)]),
    st.booleans(),
    st.integers(1, 200),
)
def test_the_sieve_keeps_each_match_on_its_line_wherever_the_pieces_fall(
    tokens, needles, any_case, size
):
    def matches(data):
        pattern = re.compile(
            b"|".join(re.escape(each.encode()) for each in needles), any_case * re.I
        )
        lines = re.split(rb"\r\n|\r|\n", data)
        return len(lines), [each for each in enumerate(lines) if pattern.search(each[1])]

    data, sieve = b"".join(tokens), Sieve(needles, any_case, keep_count=True)
    sifted = b"".join(sieve.sift(data[at : at + size]) for at in range(0, len(data), size))
    assert matches(sifted) == matches(data)


def test_the_sieve_drops_the_other_lines():
    assert Sieve(["b"], False, False).sift(b"head\na\nb\nc\ntail") == b"head\nb\ntail"
    assert Sieve(["b"], False, True).sift(b"head\na\nb\nc\rd\ntail") == b"head\n\nb\n\n\ntail"
