import json
from pathlib import Path

import pytest

from bug_hunter.cli.main import main
from support import read_json, write_json


def update(*flags):
    write_json(Path("in.json"), [{"agent": "a", "status": "accepted"}])
    return main(["stage", "update_resolution_history", "in.json", *flags])


def test_it_writes_to_artifacts_and_says_so(capsys):
    assert update() == 0
    said = json.loads(capsys.readouterr().out)
    assert said["resolution_rate"] == 1
    assert Path(said["history"]) == Path("artifacts/review_history.json")
    assert update() == 0
    assert read_json(Path("artifacts/weight_suggestion.json"))["suggested_weights"] == {"a": 3.29}


@pytest.mark.parametrize("target", ["in.json", "artifacts/review_history.json"])
def test_the_weights_overwrite_neither_the_input_nor_the_history(target):
    assert update("--weights-output", target) == 2
    assert not Path("artifacts").exists()
    assert isinstance(read_json(Path("in.json")), list)
