import pytest

from markscheme.engine.functions.registry import GraderError
from markscheme.engine.functions.schemas import Schema, schema_for

DRAFTS = [
    "http://json-schema.org/draft-04/schema#",
    "https://json-schema.org/draft-07/schema",
    "https://json-schema.org/draft/2019-09/schema",
    "https://json-schema.org/draft/2020-12/schema",
]
SLOW = r"^(?=a)(a+)+\1$"


@pytest.mark.parametrize("draft", DRAFTS)
@pytest.mark.parametrize(
    ("name", "good"),
    [("email", "kim@example.com"), ("date", "2031-04-19"), ("uuid", "00000000" + "-0000" * 4 + "0" * 8)],
)
def test_format_is_asserted_only_when_strict(draft, name, good):
    schema = {"$schema": draft, "format": name}
    assert Schema(schema, strict=False).accepts("nonsense")
    assert not Schema(schema, strict=True).accepts("nonsense")
    assert Schema(schema, strict=True).accepts(good)


def test_the_named_draft_is_used():
    assert not Schema({"$schema": DRAFTS[1], "items": [{"type": "string"}]}, False).accepts([1])


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"type": "text"}, "schema.type"),
        ({"pattern": "("}, "regex"),
        ('{"type": "string"}', "an object"),
        ({"$schema": "urn:example:mine"}, "unknown draft"),
        ({"$ref": "#/$defs/absent"}, "absent"),
        ({"$ref": "urn:example:other"}, "fetched"),
        ({"$ref": "other.json"}, "other.json"),
    ],
)
def test_a_broken_schema_is_an_error(schema, words):
    with pytest.raises(GraderError, match=words):
        Schema(schema, False)


@pytest.mark.parametrize("own_id", [{}, {"$id": "https://schemas.invalid/v1/order.json"}])
def test_relative_references_start_from_the_root_schemas_folder(own_id):
    files = {
        "parts/a line.json": {"$defs": {"line": {"$ref": "../../qty.json"}}},
        "../qty.json": {"type": "integer"},
    }
    schema = Schema({**own_id, "items": {"$ref": "parts/a%20line.json#/$defs/line"}}, False, files.__getitem__)
    assert schema.accepts([1])
    assert not schema.accepts(["1"])


def test_the_loaders_own_error_comes_through():
    def refuse(path):
        raise GraderError(f"{path} is not there")

    with pytest.raises(GraderError, match=r"^a\.json is not there$"):
        Schema({"$ref": "a.json"}, False, refuse)


@pytest.mark.parametrize("digits", [30, 5000])
def test_huge_integers_are_exact(digits):
    huge = 10**digits
    schema = schema_for({"type": "integer", "maximum": huge}, False)
    assert schema.accepts(huge)
    assert not schema.accepts(huge + 1)
    assert schema.explain(huge + 1)[0] == ()
    assert not Schema({"maximum": 5}, False).accepts(huge)


def test_a_lone_surrogate_is_one_character():
    schema = Schema({"additionalProperties": {"maxLength": 1}}, False)
    assert schema.accepts({"\ud800": "\udc00"})
    assert schema.explain({"\ud800": "a\udc00"})[0] == ("\ud800",)


def test_patterns_may_look_ahead():
    schema = Schema({"pattern": r"^(?!0)\d+$"}, False)
    assert [schema.accepts(value) for value in ("10", "01", 5)] == [True, False, True]


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"pattern": SLOW}, "a" * 60 + "b"),
        ({"not": {"pattern": SLOW}}, "a" * 60 + "b"),
        ({"patternProperties": {SLOW: False}}, {"a" * 60 + "b": 1}),
    ],
)
def test_a_pattern_that_gives_up_is_no_verdict(schema, value):
    with pytest.raises(GraderError, match="ran out of time"):
        Schema(schema, False).accepts(value)


def test_the_explanation_follows_the_likeliest_choice_and_is_short():
    schema = Schema({"items": {"anyOf": [{"type": "null"}, {"properties": {"qty": {"type": "integer"}}}]}}, False)
    path, message = schema.explain([None, {"qty": "x" * 5000}])
    assert path == (1, "qty")
    assert message.endswith('is not of type "integer"')
    assert len(message) < 250


def test_the_cache_tells_true_from_one():
    assert schema_for({"const": 1}, False) is schema_for({"const": 1}, False)
    assert not schema_for({"const": True}, False).accepts(1)
