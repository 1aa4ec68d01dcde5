"""What is learned belongs to its project, holds a critical gate, and goes with `reset`."""

import json
import shutil
from pathlib import Path

import pytest

from bug_hunter.cli.main import main
from support import Repo, finding, read_json, write_json

AGENT = finding()["agent"]
WEIGHTS = Path("artifacts/weight_suggestion.json")


def project(path):
    repo = Repo(path)
    repo.commit({"app.py": f"name = {path.name!r}\n"})
    return repo


@pytest.fixture
def pair(tmp_path):
    return project(tmp_path / "one"), project(tmp_path / "two")


def review(repo, *flags, **fields):
    raw = write_json(repo.path.with_name("raw.json"), [finding(**fields)])
    return main(["review", "--repo", str(repo.path), "--raw-findings", str(raw), *flags])


def weight(repo, out="artifacts"):
    assert review(repo, "--out-dir", str(out)) == 0
    return read_json(Path(out, "verdict.json"))["weights"][AGENT]


def teach(repo, *flags, status="rejected"):
    review(repo)
    rows = write_json(repo.path.with_name("rows.json"), [{"agent": AGENT, "status": status}] * 60)
    assert main(["stage", "update_resolution_history", str(rows), *flags]) == 0


def as_release_0_1(repo):
    for path in (WEIGHTS, Path("artifacts/review_history.json")):
        write_json(path, {k: v for k, v in read_json(path).items() if k != "learned_for"})
    for name in ("project-id", "learned-in"):
        (repo.path / ".bug-hunter" / name).unlink()


@pytest.mark.parametrize("flags", [[], ["--weights-output", str(WEIGHTS)]])
@pytest.mark.parametrize("start", [".", "one", "two"])
@pytest.mark.clients  # slow
def test_projects_that_share_a_folder_learn_apart(pair, start, flags, monkeypatch):
    monkeypatch.chdir(start)
    one, two = pair
    teach(one, *flags)
    assert weight(two) == weight(two, "other") == 3
    teach(two, *flags, status="accepted")
    assert weight(one) == weight(one, "other") < 3 < weight(two)


def test_a_new_project_at_the_same_path_starts_afresh(pair):
    teach(pair[0])
    shutil.rmtree(pair[0].path)
    assert weight(project(pair[0].path)) == 3


def test_learning_follows_a_clone_a_move_and_a_worktree(pair, tmp_path, monkeypatch):
    monkeypatch.chdir(pair[0].path)
    teach(pair[0])
    pair[0].git("worktree", "add", "-q", tmp_path / "tree")
    assert weight(Repo(tmp_path / "tree"), tmp_path / "out") < 3
    pair[0].git("clone", "-q", ".", tmp_path / "clone")
    shutil.copytree("artifacts", tmp_path / "clone/artifacts")
    for path in (tmp_path / "clone", pair[0].path.rename(tmp_path / "moved")):
        monkeypatch.chdir(path)
        assert weight(Repo(path)) < 3


def test_unmarked_files_stay_with_the_project_that_learned_them(pair):
    one, two = pair
    review(one)
    assert main(["decide", "1", "reject"]) == 0
    as_release_0_1(one)
    assert weight(two) == weight(two) == 3 > weight(one)
    assert main(["reset", "--yes", "--repo", str(one.path)]) == 0
    assert weight(one) == 3


def test_the_vote_alone_uses_the_weights_of_the_buckets_project(pair, capsys):
    def voted(*flags):
        capsys.readouterr()
        assert main(["stage", "weighted_vote", "artifacts/buckets.json", *flags]) == 0
        return json.loads(capsys.readouterr().out)["weights"][AGENT]

    teach(pair[0])
    assert voted() < 3
    other = write_json(Path("other.json"), [finding(file="other.py")])
    main(["stage", "semantic_bucket", str(other), "-o", "artifacts/buckets.json"])
    assert voted() == 3 > voted("--repo", str(pair[0].path))
    review(pair[1])
    assert voted() == 3


def test_a_decision_never_lands_on_another_projects_review(pair, monkeypatch, capsys):
    one, two = pair
    review(one)
    review(two)
    assert main(["decide", "1", "reject", "--repo", str(one.path)]) == 2
    assert "there is no review of" in capsys.readouterr().err
    monkeypatch.chdir(one.path)
    assert main(["decide", "1", "reject"]) == 2


def test_reset_forgets_every_place_of_its_project_and_no_other(pair, tmp_path, monkeypatch):
    one, two = pair
    teach(one)
    teach(two)
    teach(one, "-o", "far/review_history.json", "--weights-output", "far/weight_suggestion.json")
    monkeypatch.chdir(one.path)
    assert main(["reset", "--yes"]) == 0
    monkeypatch.chdir(tmp_path)
    assert not [*tmp_path.glob("*/review_history.json"), *tmp_path.glob("*/weight_sugg*")]
    assert weight(one) == 3 > weight(two)
    assert main(["reset", "--yes", "--repo", str(two.path)]) == 0
    assert weight(two) == 3


@pytest.mark.parametrize("text", ['{"ruff": 2}', '{"layers": [0.1]}', "a,b\n"])
@pytest.mark.parametrize("name", ["weight_suggestion.json", "review_history.json"])
def test_files_that_we_did_not_write_survive_learning_and_reset(pair, name, text):
    Path("artifacts").mkdir()
    Path("artifacts", name).write_text(text)
    teach(pair[0])
    assert weight(pair[0]) < 3
    assert main(["reset", "--yes", "--repo", str(pair[0].path)]) == 0
    assert (weight(pair[0]), Path("artifacts", name).read_text()) == (3, text)


@pytest.mark.parametrize("source", ["learned", "named", "by hand"])
def test_no_source_of_weights_opens_a_critical_gate(pair, source):
    flags = ["--weights", "w.json"] if source == "named" else []
    Path("artifacts").mkdir()
    if source == "learned":
        teach(pair[0])
    else:
        write_json(Path("w.json") if flags else WEIGHTS, {AGENT: 1})
    assert review(pair[0], "--fail-on-severity", "major", *flags) == 0
    assert review(pair[0], "--ci-mode", *flags, severity="critical") == 4
    assert main(["decide", "1", "accept"]) == 0
    assert review(pair[0], "--ci-mode", *flags, severity="critical") == 3


def test_a_slip_in_weights_written_by_hand_is_an_error(pair):
    Path("artifacts").mkdir()
    write_json(WEIGHTS, {"suggested_weights": {AGENT: "5"}})
    assert review(pair[0]) == 2
