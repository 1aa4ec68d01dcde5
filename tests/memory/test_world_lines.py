import gzip
from pathlib import Path

import pytest

from bug_hunter.core.errors import InputError
from bug_hunter.core.state import state_dir
from bug_hunter.diagnosis.inspection import history, status
from bug_hunter.memory.store import store_path
from support.memory import RATE, SHOP, TAX, break_and_fix, scanned

FUNCTION, LABEL = TAX.split("\n\n\n")
STORES = sorted((Path(__file__).parent / "stores").glob("*.sqlite.gz"))


@pytest.fixture
def shop(repo):
    repo.commit(SHOP)
    break_and_fix(repo)
    return repo


def fixed(repo):
    return [node["id"] for node in scanned(repo.path)["nodes"] if node["fixes"]]


@pytest.mark.parametrize(
    ("edit", "heir"),
    [
        ({"shop/tax.py": TAX.replace("rate", "vat")}, "shop/tax.py::vat"),
        ({"shop/tax.py": LABEL, "shop/vat.py": FUNCTION}, "shop/vat.py::rate"),
        ({"shop/tax.py": None, "lib/tax.py": TAX}, "lib/tax.py::rate"),
        ({"shop/tax.py": TAX.replace("rate", "vat").replace("19", "16")}, "shop/tax.py::vat"),
        ({"shop/tax.py": LABEL, "a.py": FUNCTION.replace("19", "16")}, "a.py::rate"),
    ],
)
def test_a_world_line_follows_its_function(shop, edit, heir):
    shop.write(edit)
    assert fixed(shop) == [heir]
    assert [event["kind"] for event in history(shop.path, RATE)["events"]][:2] == ["move", "fix"]


def test_an_unrelated_newcomer_inherits_nothing(shop):
    shop.write({"shop/tax.py": f"def greet(name):\n    print('hello', name)\n\n\n{LABEL}"})
    assert fixed(shop) == []


def test_cut_and_paste_with_a_scan_between(shop):
    shop.write({"shop/tax.py": LABEL})
    assert fixed(shop) == []
    shop.write({"vat.py": FUNCTION})
    assert fixed(shop) == ["vat.py::rate"]


def test_a_name_that_is_taken_again_starts_afresh(shop):
    renamed = TAX.replace("rate", "vat")
    shop.write({"shop/tax.py": renamed})
    scanned(shop.path)
    shop.write({"shop/tax.py": f"{renamed}\n\ndef rate():\n    return 5\n"})
    assert fixed(shop) == ["shop/tax.py::vat"]


def test_switching_back_and_forth_counts_nothing_twice(shop):
    for name in "vat", "rate", "vat", "rate":
        shop.write({"shop/tax.py": TAX.replace("rate", name)})
        assert history(shop.path, name)["node"]["fixes"] == 1


@pytest.mark.parametrize(
    "name",
    ["rate", "RATE()", "shop.tax.rate", "tax.py:rate", "shop\\tax.py::rate", "./shop/tax.py:3"],
)
def test_names_as_people_type_them(repo, name):
    repo.write(SHOP)
    assert history(repo.path, name)["node"]["id"] == RATE


def test_a_wrong_or_ambiguous_name_lists_candidates(repo):
    repo.write({**SHOP, "other.py": LABEL})
    with pytest.raises(InputError, match=f"Did you mean:\n  - {RATE}"):
        history(repo.path, "rtae")
    with pytest.raises(InputError, match="fits 2 nodes"):
        history(repo.path, "label")


def test_the_stores_of_every_release_open(repo):
    """Each holds a fix of `rate`, a dismissal and an open failure. Never rebuild one."""
    assert STORES
    repo.commit(SHOP)
    state_dir(repo.path)
    for stored in STORES:
        store_path(repo.path).write_bytes(gzip.decompress(stored.read_bytes()))
        totals = status(repo.path)
        assert (totals["total_fixes_recorded"], totals["failing_tests"]) == (1, 1)
        line = history(repo.path, "rate")
        assert "+    return percent / 100" in line["node"]["last_fix"]["diff"]
        assert {"fix", "downstream", "finding", "dismissed"} <= {e["kind"] for e in line["events"]}
