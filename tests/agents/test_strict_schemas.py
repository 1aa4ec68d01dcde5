from bug_hunter.agents.backends.model_api import strict

LINE = {"type": "integer", "minimum": 1}
SCHEMA = {"type": "object", "required": ["a"], "properties": {"a": LINE, "b": {"enum": ["x"]}}}


def test_bounds_become_words_and_optional_fields_nullable():
    assert strict(SCHEMA, all_required=True) == {
        "type": "object",
        "additionalProperties": False,
        "required": ["a", "b"],
        "properties": {
            "a": {"type": "integer", "description": "(minimum 1)"},
            "b": {"anyOf": [{"enum": ["x"], "type": "string"}, {"type": "null"}]},
        },
    }
    assert strict(SCHEMA, all_required=False)["required"] == ["a"]


def test_a_free_form_value_is_not_closed():
    for free in ({"type": "object"}, {}, {"type": "array"}, True):
        assert strict({"type": "object", "properties": {"a": free}}, all_required=True) is None
