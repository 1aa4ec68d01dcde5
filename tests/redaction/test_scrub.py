import runpy
import sys
from pathlib import Path

import pytest

from bug_hunter.redaction import MASK, randomness
from bug_hunter.redaction.scrub import credentials_in, map_texts, scrubbed
from support.backends import SECRET


def test_every_text_of_a_copy_is_masked():
    data = {"name": SECRET, "rows": ({"id": f"x {SECRET}"}, 1, None), "odd": "\udce9"}
    assert scrubbed(data) == {"name": MASK, "rows": [{"id": f"x {MASK}"}, 1, None], "odd": "?"}
    assert data["rows"][0]["id"] == f"x {SECRET}"


def test_a_known_word_is_masked_in_quotes_and_a_credential_everywhere():
    text = "postgres says 'postgres'"
    assert scrubbed(text, ["postgres"]) == f"postgres says '{MASK}'"
    assert scrubbed(text, credentials=["postgres", ""]) == f"{MASK} says '{MASK}'"
    assert scrubbed("/?q=a%20b%2F or a+b%2F", credentials=["a b/"]) == f"/?q={MASK} or {MASK}"


def test_a_short_value_is_no_credential(monkeypatch):
    monkeypatch.setenv("LONG", " swordfish\n")
    monkeypatch.setenv("SHORT", "admin")
    assert credentials_in(["LONG", "SHORT", "NOT_SET"]) == ["swordfish"]


def test_a_kept_field_keeps_only_its_own_text():
    data = [{"data": "a"}, {"data": {"text": "a"}}]
    assert map_texts(data, str.upper, keep=["data"]) == [{"data": "a"}, {"data": {"text": "A"}}]


def test_the_letter_table_is_what_its_script_makes():
    script = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/redaction_letters.py"))
    if sys.version_info[:3] != script["PYTHON_VERSION"]:
        pytest.skip("the table comes from the standard library of another version")
    assert script["surprise_table"]() == randomness._SURPRISE
