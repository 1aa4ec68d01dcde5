"""The first review of a large project reads only what the change needs."""

import pytest

from bug_hunter.core.subject import Subject
from bug_hunter.graph import load_graph, on_demand
from bug_hunter.memory import snapshots
from bug_hunter.memory.store import open_store
from bug_hunter.pipeline import run_review
from bug_hunter.stages.review import ReviewOptions
from support import read_json

PROJECT = {
    "lib.py": "def total(items, tax):\n    return sum(items) + tax\n",
    "cart.py": "from lib import total\n\ndef price():\n    return total([1], 2)\n",
    "test_cart.py": "from cart import price\n\ndef test_price():\n    assert price()\n",
    "far.py": "def away():\n    return 1\n",
}


@pytest.fixture
def review(repo, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(on_demand, "LARGE_PROJECT_BYTES", 0)
    repo.commit(PROJECT)
    repo.write({"lib.py": "def total(items):\n    return sum(items)\n"})

    def verdict():
        out = tmp_path_factory.mktemp("out")
        run_review(ReviewOptions(Subject(repo.path), out))
        return read_json(out / "verdict.json")

    return verdict


def test_the_second_review_has_the_whole_graph_and_the_same_findings(review):
    first, second = review(), review()
    assert [item["file"] for item in first["accepted"]] == ["cart.py"]
    assert first["accepted"][0]["findings"] == second["accepted"][0]["findings"]
    assert first["impact"] == {**second["impact"], "is_partial": True}
    assert "is_partial" not in second["impact"]
    assert second["impact"]["tests"] == ["test_cart.py::test_price"]


def test_an_unrelated_file_is_not_parsed_until_the_graph_is_whole(review, repo):
    def remembered_functions():
        with open_store(repo.path) as store:
            return snapshots.bodies(store, "far.py", load_graph(repo.path).file_hashes["far.py"])

    review()
    assert remembered_functions() is None
    review()
    assert "far.py::away" in remembered_functions()
