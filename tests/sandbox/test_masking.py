import json
from html.entities import html5
from itertools import pairwise

import pytest
from driving import printed
from hypothesis import given, settings
from hypothesis import strategies as st

from llmbox.redaction.masking import Mask


def spellings(character):
    code, units = ord(character), character.encode("utf-16-be").hex(" ", 2).split()
    escaped = [json.dumps(character)[1:-1], character.replace("/", "\\/")]
    for case in (str.lower, str.upper):
        escaped.append("".join(f"\\u{case(unit)}" for unit in units))
        escaped.append("".join(f"\\x{case(f'{byte:02x}')}" for byte in character.encode()))
        yield "".join(case(f"%{byte:02x}") for byte in character.encode())
        yield case(f"&#x{code:x};")
    for _ in range(3):
        yield from escaped
        escaped = [json.dumps(each)[1:-1] for each in escaped]
    yield from (character, character.replace(" ", "+"), f"&#{code};", f"&#{code:05};")
    yield from (f"&{name}" for name in html5 if html5[name] == character and name[-1] == ";")


@st.composite
def spelled(draw):
    value = draw(st.text('aux25c\\\\"/&%+;# \né€😀', min_size=1, max_size=16)) + "Z"
    forms = [draw(st.sampled_from(list(spellings(each)))) for each in value]
    return value, "".join(forms)


def in_pieces(mask, pieces):
    shown, held = "", ""
    for piece in pieces:
        more, held = mask.split(held + piece)
        shown += more
    return shown + mask(held)


@settings(max_examples=60)
@given(spelled(), st.lists(st.integers(0, 200), max_size=5))
def test_any_mix_of_spellings_is_masked_wherever_the_text_is_cut(case, cuts):
    value, written = case
    mask, text = Mask({value: "*"}), f"({written}), ({written})"
    assert mask(text) == "(*), (*)"
    assert in_pieces(mask, text) == "(*), (*)"
    assert in_pieces(mask, [text[a:b] for a, b in pairwise([0, *sorted(cuts), None])]) == "(*), (*)"
    near_miss = f"({written})"
    assert Mask({f"{value}!": "*"})(near_miss) == near_miss


@pytest.mark.parametrize("value", ['"quoted"', "\\both ends\\", "/a\\\\b/", "\\\\"])
def test_json_in_json_is_still_valid_afterwards(value):
    masked = Mask({value: "*"})(json.dumps(json.dumps({"key": value})))
    assert json.loads(json.loads(masked)) == {"key": "*"}


@pytest.mark.parametrize(
    ("unit", "written"),
    [("\\", "\\\\"), ('\\"', '\\\\\\"'), ("\\a", "\\\\\\u0061"), ("é", "Ã©"), ("&", "&amp;"),
     ("%25", "%2525"), ("/", "\\/")],
)  # fmt: skip
def test_a_near_miss_does_not_take_for_ever(unit, written):
    mask, text = Mask({unit * 60 + "!": "*"}), written * 200 + "?"
    assert mask.split(text) == (text, "")


def test_the_longer_of_two_values_wins_and_a_replacement_is_not_searched():
    mask = Mask({"password": "[short]", "password&more": "[long password]"})
    text = "password&amp;more password&amp;less"
    assert mask(text) == in_pieces(mask, text) == "[long password] [short]&amp;less"


def test_only_what_may_begin_a_value_waits():
    mask = Mask({"a&b-12345": "*"})
    assert mask.split("50% done... ") == ("50% done... ", "")
    assert mask.split("it is a\\u00") == ("it is ", "a\\u00")


def test_an_escaped_credential_is_masked_in_a_scripts_output(monkeypatch):
    monkeypatch.setenv("API_KEY", "one&two/three")
    script = """
        console.log(encodeURIComponent(env.get("API_KEY")));
        for (const each of env.get("API_KEY").replace("&", "&amp;")) process.stdout.write(each);"""
    assert printed(script, env=["API_KEY"]) == "[API_KEY masked]\n[API_KEY masked]"
