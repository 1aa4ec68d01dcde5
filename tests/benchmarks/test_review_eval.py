import sys
from importlib import import_module
from pathlib import Path

import pytest

from support import ROOT, write_json
from support.model_reviews import PRICING, by_role, claim, finds, model_says, open_shop
from support.scripted_model import Refusal

ELSE = {"file": "a.py", "line": 1, "description": "Another", "severity": "minor", "confidence": 1}


@pytest.fixture
def evaluate(monkeypatch, repo):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    faulty = open_shop(repo).commit(message="Tidy the loop")
    repo.commit({"pricing.py": f"# count the last one too\n{PRICING}"}, "Mend the loop")
    case = {"id": "shop", "repo": "repo", "commit": faulty, "bug": "the last price is lost"}
    manifest = write_json(Path("cases.json"), [case])
    words = ["--reviewer=secrets", "--reviewer=openai", "--debate=none", f"--manifest={manifest}"]
    places = [f"--source={Path.cwd().as_uri()}/{{repo}}", "--folder=cases"]
    monkeypatch.setattr(sys, "argv", ["review_eval.py", *words, *places])
    return import_module("review_eval").main


def test_both_sides_are_judged_blind_and_see_no_later_commit(evaluate, capsys):
    script = by_role(logic=finds(claim()), baseline=finds(ELSE), matcher={"matches": [2]})
    with model_says(script) as model:
        assert evaluate() == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "Known bugs caught 1 of 1 0 of 1" in printed
    assert "Known bugs proven 0 of 1 - Known bugs that stop CI 1 of 1 -" in printed
    assert [("the last price is lost" in turn.prompt) for turn in model.turns] == [0, 0, 1]
    assert "Mend the loop" not in model.received


def test_a_review_that_failed_is_not_counted(evaluate, capsys):
    with model_says(lambda turn: Refusal(401)):
        assert evaluate() == 4
    assert "caught 0 of 0" in " ".join(capsys.readouterr().out.split())
