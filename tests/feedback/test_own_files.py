"""A project's own files in an output folder are never overwritten, removed or hidden."""

import json
from pathlib import Path

import pytest

from bug_hunter.cli.main import main
from bug_hunter.core.own_files import ARTIFACTS
from support import finding, read_json, write_json

BUG = 'import os\n\n\ndef size(path):\n    os.system("du " + path)\n'
OUT = Path("artifacts")


@pytest.fixture
def shop(repo, monkeypatch):
    repo.commit({"app.py": "x = 1\n"})
    monkeypatch.chdir(repo.path)
    return repo


@pytest.fixture
def run(capsys):
    def printed(*words, status=0):
        capsys.readouterr()
        assert main(list(map(str, words))) == status
        return json.loads(capsys.readouterr().out)

    return printed


def given(shop):
    return ["--raw-findings", write_json(shop.path.with_name("raw.json"), [finding()])]


def untracked(shop):
    return shop.git("ls-files", "--others", "--exclude-standard").decode().split()


@pytest.mark.parametrize("name", [*ARTIFACTS.values(), ".project", ".gitignore"])
def test_a_file_under_any_of_our_names_is_kept(shop, run, name):
    text = '{\n  "schema_version": "1.0",\n  "buckets": ["logs"], "accepted": [], "rejected": []}\n'
    shop.write({f"artifacts/{name}": text})
    for _ in range(2):
        said = run("review", "--reviewer", "secrets", *given(shop))
    assert (OUT / name).read_text() == text
    assert f"artifacts/{name}" in untracked(shop)
    assert (
        f"artifacts/{name}" in read_json(Path(said["out_dir"], "verdict.json"))["change"]["files"]
    )
    assert (
        main(["decide", "1", "accept"])
        == main(["decide", "1", "reject", "--out-dir=artifacts"])
        == 0
    )


def test_an_artifact_that_was_committed_is_the_projects(shop, run):
    run("review", *given(shop))
    shop.git("add", "--force", "artifacts/buckets.json")
    shop.commit()
    assert run("review", "--reviewer", "secrets")["out_dir"] == str(OUT / "bug-hunter")
    assert not shop.git("status", "--porcelain")
    assert not (OUT / "verdict.json").exists()  # it would pass for this review's


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize(("more", "out"), [([], OUT), (["verdict.json"], OUT / "bug-hunter")])
def test_code_put_into_our_folder_later_is_seen(shop, run, is_old, more, out):
    run("review", "--reviewer", "secrets")
    if is_old:
        (OUT / ".gitignore").write_text("*\n")
        (OUT / ".bug-hunter.lock").rename(OUT / ".review.lock")
    shop.write({"artifacts/views.py": BUG})
    shop.write({f"artifacts/{name}": "{}" for name in more})
    assert run("review", "--ci-mode", status=3)["out_dir"] == str(out)
    assert untracked(shop) == [f"artifacts/{name}" for name in (*more, "views.py")]


def test_a_folder_that_the_project_ignores_stays_ignored(shop, run):
    shop.write({"artifacts/.gitignore": "*\n", "artifacts/model.bin": "x"})
    for _ in range(2):
        run("review", *given(shop))
    assert ((OUT / ".gitignore").read_text(), untracked(shop)) == ("*\n", [])


def test_lines_added_to_our_ignore_file_are_kept_and_seen(shop, run):
    run("review", *given(shop))
    with (OUT / ".gitignore").open("a") as stream:
        stream.write("/build\n")
    run("review", *given(shop))
    assert (OUT / ".gitignore").read_text().endswith("/build\n")
    assert untracked(shop) == ["artifacts/.gitignore"]


def test_an_agents_findings_are_read_and_outlive_later_reviews(shop, run):
    OUT.mkdir()
    raw = write_json(OUT / "raw_findings.json", {"schema_version": "1.0", "findings": [finding()]})
    assert run("review", "--repo", ".", "--raw-findings", raw)["out_dir"] == "artifacts"
    for _ in range(2):
        said = run("review", "--reviewer", "secrets")
        assert said["artifacts"]["raw_findings"] == str(OUT / "raw_findings.2.json")
    assert read_json(raw)["findings"] == [finding()]
    assert read_json(OUT / "verdict.json")["change"]["files"] == ["app.py"]


def test_the_pipeline_runs_after_the_stages(shop, run):
    shop.write({"app.py": BUG})
    for line in (
        "collect_diff -o artifacts/change.diff",
        "redact artifacts/change.diff -o artifacts/redacted.diff",
        f"validate_findings {given(shop)[1]} -o artifacts/raw_findings.validated.json",
        "semantic_bucket artifacts/raw_findings.validated.json -o artifacts/buckets.json",
        "debate_picker artifacts/buckets.json -o artifacts/debate_candidates.json",
        "weighted_vote artifacts/buckets.json -o artifacts/verdict.json",
        "render_report artifacts/verdict.json -o artifacts/bug_hunter_report.md",
        "render_report artifacts/verdict.json -o for_the_team.md",
    ):
        assert main(["stage", *line.split()]) == 0
    assert run("review", "--reviewer", "secrets")["out_dir"] == "artifacts"
    assert untracked(shop) == ["for_the_team.md"]


def test_prepare_leaves_the_projects_folder_of_that_name(shop, run):
    shop.write({"artifacts/prepared/manifest.json": "{}", "artifacts/prepared/a.prompt.md": "Hi"})
    for _ in range(2):
        said = run("prepare")
    assert Path(said["out_dir"]) == (OUT / "bug-hunter").absolute()
    assert f"--out-dir={said['out_dir']}" in said["next_argv"]
    assert untracked(shop) == ["artifacts/prepared/a.prompt.md", "artifacts/prepared/manifest.json"]
