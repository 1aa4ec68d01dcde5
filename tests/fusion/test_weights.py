from pathlib import Path

import pytest

from bug_hunter.core.errors import InputError
from bug_hunter.fusion.weights import learned_weights_path, parse_weights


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


def test_learned_weights_are_looked_for_in_the_folder_and_then_in_artifacts():
    assert learned_weights_path(Path("out")) is None
    for folder in (Path("artifacts"), Path("out")):
        folder.mkdir()
        (folder / "weight_suggestion.json").touch()
        assert learned_weights_path(Path("out")) == folder / "weight_suggestion.json"
