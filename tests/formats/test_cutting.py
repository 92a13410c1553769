"""The quick way through CSV gives what the careful way does, for any text."""

import random

import pytest
from parsing import read

from llmbox.errors import CallError
from llmbox.formats.csv import cutting, delimited

CELLS = ["", "a", "n7", "é", " b ", '"x"', '""', '"a,b"', '"a""b"', '""""', '"a\nb"', '"a\r\nb"']
CELLS += ['"a\rb"', '" c "', "\td", "Total", "k", "# e", '"a\\"b"', "\ufeff"]


def outcome(text):
    try:
        rows, notes = read([text.encode()], delimiter=",")
    except CallError as error:
        return str(error)
    return [{name: cell for name, cell in row.items() if cell} for row in rows], notes


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_plain_rows_and_rows_one_slip_from_plain(monkeypatch, seed):
    chance, cut, counts = random.Random(seed), cutting.Cutter.cut, []

    def counted(*arguments):
        counts.append((found := cut(*arguments))[0].rows)
        return found

    monkeypatch.setattr(cutting.Cutter, "cut", counted)
    monkeypatch.setattr(delimited, "_LEFT_AT_THE_END", 40)
    monkeypatch.setattr(delimited, "_PAUSE", 0)
    for _ in range(120):
        width, ending = chance.choice([2, 3]), chance.choice(["\n", "\r\n"])
        usual = [",".join([f"r{n}", *["1"] * (width - 1)]) for n in range(170)]
        odd = ending.join(",".join(chance.choices(CELLS, k=width)) for _ in range(4))
        at, slip = chance.randrange(len(odd)), chance.choice(["", "", "", *'",\r\na'])
        lines = [",".join("knm"[:width]), *usual, odd[:at] + slip + odd[at:], *usual[:20], ""]
        monkeypatch.setattr(delimited, "CUT_FROM", 1 << 30)
        careful = outcome(text := ending.join(lines))
        monkeypatch.setattr(delimited, "CUT_FROM", 0)
        assert outcome(text) == careful, lines[171]
    assert sum(counts) > 120 * 20
