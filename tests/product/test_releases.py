"""What each release wrote must open in every later one. Add a folder; never rebuild one.

Each holds a review of the shop with one finding rejected and one accepted, and a fix of `rate`.
The stores themselves are in tests/memory/stores.
"""

import shutil
from pathlib import Path

import pytest

from bug_hunter import __version__
from bug_hunter.cli.main import main
from bug_hunter.diagnosis.inspection import history
from support import finding, read_json
from support.memory import SHOP

RELEASES = sorted((Path(__file__).parent / "releases").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request, repo, monkeypatch):
    repo.commit(SHOP)
    monkeypatch.chdir(repo.path)
    return shutil.copytree(request.param, repo.path / "stored")  # a history stays with its project


def test_this_release_has_its_folder():
    assert __version__.rpartition(".")[0] in [folder.name for folder in RELEASES]


def test_an_export_keeps_its_fix_and_its_dismissal(stored):
    assert main(["memory", "import", str(stored / "export.json")]) == 0
    assert "+    return percent / 100" in history(Path.cwd(), "rate")["node"]["last_fix"]["diff"]
    assert main(["review", "--repo", ".", "--raw-findings", str(stored / "raw_findings.json")]) == 0
    verdict = read_json(Path("artifacts/verdict.json"))
    assert [(item["line"], item["outcome"]) for item in verdict["rejected"]] == [(5, "dismissed")]


def test_a_history_goes_on_counting(stored):
    assert main(["decide", "1", "accept", "--out-dir", str(stored)]) == 0
    counts = read_json(stored / "review_history.json")["persona"][finding()["agent"]]
    assert (counts["accepted"], counts["rejected"]) == (2, 0)


@pytest.mark.parametrize(
    "line",
    [
        "run_reviewers shuffled_passes.json --reviewer secrets",
        "weighted_vote buckets.json --weights weight_suggestion.json",
        "render_report verdict.json",
    ],
)
def test_a_review_resumes_from_its_artifacts(stored, line, monkeypatch, capsys):
    monkeypatch.chdir(stored)
    assert main(["stage", *line.split()]) == 0
    assert "shop/cart.py" in capsys.readouterr().out
