import sys
import zipfile
from importlib import import_module
from pathlib import Path

import pytest

from support import ROOT
from support.model_reviews import (
    BUGGY_LINE,
    NOTHING,
    PRICING,
    SOUND_LINE,
    by_role,
    claim,
    finds,
    model_says,
)
from support.scripted_model import Refusal

MANIFEST = """\
[[case]]
package = "shop"
buggy = "1.0"
fixed = "1.1"
file = "pricing.py"
function = "total"
bug = "the last price is lost"
"""


@pytest.fixture
def evaluate(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    fixed = PRICING.replace(SOUND_LINE, f"    # count the last one too\n{SOUND_LINE}")
    for version, text in (("1.0", PRICING.replace(SOUND_LINE, BUGGY_LINE)), ("1.1", fixed)):
        Path(f"shop-{version}").mkdir()
        with zipfile.ZipFile(f"shop-{version}/shop.whl", "w") as wheel:
            wheel.writestr("pricing.py", text)
    Path("cases.toml").write_text(MANIFEST)
    words = ["--reviewer=secrets", "--reviewer=openai", "--manifest=cases.toml", "--wheels=."]
    monkeypatch.setattr(sys, "argv", ["review_eval.py", *words])
    return import_module("review_eval").main


def test_a_bug_and_its_fix_are_scored_apart(evaluate, capsys):
    def logic(turn):
        return finds(claim(severity="major")) if f"+| {BUGGY_LINE}" in turn.prompt else NOTHING

    with model_says(by_role(logic=logic)) as model:
        assert evaluate() == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "Bugs caught: 1 of 1" in printed
    assert "false alarm: 0 of 1" in printed
    assert "count the last one" not in model.received


def test_a_review_that_failed_is_not_a_fix_that_passed(evaluate, capsys):
    with model_says(lambda turn: Refusal(401)):
        assert evaluate() == 4
    assert "false alarm: no review finished" in capsys.readouterr().out
