"""A small shop with a bug in its change, and reviews of it by a scripted model."""

import os
import re
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from bug_hunter.cli.main import main
from support import read_json
from support.scripted_model import scripted

NOTHING = {"findings": []}
PRICING = """\
from rates import tax_rate


def total(prices):
    result = 0
    for index in range(len(prices)):
        result += prices[index]
    return result * tax_rate()
"""
SOUND_LINE = "    for index in range(len(prices)):"
BUGGY_LINE = "    for index in range(len(prices) - 1):"
SHOP = {
    "pricing.py": PRICING,
    "rates.py": "def tax_rate():\n    return 1.19\n",
    "checkout.py": "from pricing import total\n\n\ndef pay(cart):\n    # validated upstream\n"
    "    return total(cart.prices + [0])\n",
}


def open_shop(repo, more=None):
    repo.commit(SHOP | (more or {}))
    repo.write({"pricing.py": PRICING.replace(SOUND_LINE, BUGGY_LINE)})
    return repo


def claim(**fields):
    return {
        "file": "pricing.py",
        "line": 6,
        "quote": BUGGY_LINE,
        "type": "logic",
        "severity": "critical",
        "description": "The loop skips the last price",
        "confidence": 0.9,
        "fix_code": SOUND_LINE,
        **fields,
    }


def role_of(turn):
    """The first word of a persona's name, or the part in a debate."""
    return re.search(r"You are the (\w+)", turn.system)[1].lower()


def by_role(**answers):
    """Those who are not named find nothing, and rule nothing."""
    speech = {"argument": "See the loop.", "evidence": []}
    judge = {"reason": "It is unclear.", "evidence": [], "ruling": "undecided"}
    answers = {"advocate": speech, "sceptic": speech, "judge": judge} | answers

    def script(turn):
        answer = answers.get(role_of(turn), NOTHING)
        return answer(turn) if callable(answer) else answer

    return script


def finds(*claims):
    return {"findings": list(claims)}


@contextmanager
def model_says(script):
    with scripted(script) as model, patch.dict(os.environ, model.env):
        yield model


def review(repo, *words, reviewer="openai", out="artifacts"):
    """The exit status and the verdict. The one built-in reviewer is the quickest."""
    named = ["--reviewer", "secrets", "--reviewer", reviewer] if reviewer else []
    status = main(["review", "--repo", str(repo.path), "--out-dir", out, *named, *map(str, words)])
    path = Path(out, "verdict.json")
    return status, read_json(path) if path.exists() else None


def findings_of(verdict):
    return [f for item in verdict["accepted"] + verdict["rejected"] for f in item["findings"]]


def models_of(verdict):
    return [record for record in verdict["reviewers"] if record.get("kind") != "analyzer"]
