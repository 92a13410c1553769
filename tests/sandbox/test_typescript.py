import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmbox.sandbox.typescript import declaration, identifiers


@pytest.mark.parametrize(
    ("schema", "written"),
    [
        ({"type": ["string", "null"]}, "string | null"),
        ({"anyOf": [{"type": "integer"}, {"const": "all"}]}, 'number | "all"'),
        ({"type": "array", "items": {"type": "boolean"}}, "boolean[]"),
        ({"type": "array", "prefixItems": [{"type": "number"}, {}]}, "[number, any]"),
        ({"type": "object", "additionalProperties": {"type": "string"}}, "Record<string, string>"),
        ({"type": "string", "description": "a */ b\n```"}, "string /* a * / b ` */"),
        ({"properties": {"x-y": True}}, '{ "x-y"?: any }'),
        ({"$ref": "#"}, "any"),
        ({"$ref": "https://example.com/schema"}, "any"),
    ],
)
def test_a_schema_becomes_a_type(schema, written):
    takes = {"type": "object", "properties": {"a": schema}, "required": ["a"]}
    assert declaration("f", None, takes, None).startswith(f"f(input: {{ a: {written} }})")


WORDS = st.sampled_from(["type", "$ref", "enum", "anyOf", "items", "properties", "required", "#"])
VALUES = st.recursive(
    st.none() | st.integers() | WORDS | st.sampled_from(["object", "array", "a\nb"]),
    lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner),
    max_leaves=20,
)


@given(st.dictionaries(WORDS, VALUES))
def test_any_schema_gives_one_line(schema):
    assert "\n" not in declaration("f", None, schema, schema)


def test_a_name_is_made_an_identifier_unless_that_is_taken():
    assert list(identifiers(["a-b", "a_b", "c.d", "1x"]).values()) == ["a-b", "a_b", "c_d", "_1x"]
