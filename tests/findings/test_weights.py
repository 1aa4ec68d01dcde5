import pytest

from bug_hunter.core.errors import InputError
from bug_hunter.findings.weights import parse_weights


@pytest.mark.parametrize(
    "text",
    [
        '{"schema_version": "1.0", "suggested_weights": {"a": 2}}',
        '{"personas": [{"name": "a", "weight": 2, "focus": "logic"}]}',
        '{"schema_version": "1.0", "a": 2}',
    ],
)
def test_the_three_shapes(text):
    assert parse_weights(text, "w.json") == {"a": 2.0}


@pytest.mark.parametrize(
    "text", ["", "[]", '{"a": 0}', '{"a": NaN}', '{"a": true}', '{"personas": [{"name": "a"}]}']
)
def test_bad_weights_name_their_file(text):
    with pytest.raises(InputError, match=r"w\.json"):
        parse_weights(text, "w.json")
