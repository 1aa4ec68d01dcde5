"""A job about a pull request never passes by reviewing the request's target."""

from pathlib import Path

import pytest

from bug_hunter.cli.main import main
from support import write_json

INJECTION = "def find(db, name):\n    return db.execute(f\"SELECT * FROM t WHERE c = '{name}'\")\n"


def jobs(base, head):
    pull = {"head": {"sha": head}, "base": {"ref": "main", "sha": base}}
    gitlab = {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main", "CI_COMMIT_SHA": head}
    return {
        "pull_request_target": ({"GITHUB_BASE_REF": "main"}, {"pull_request": pull}),
        "pull_request_review": ({}, {"pull_request": pull}),
        "workflow_run": ({}, {"workflow_run": {"head_sha": head, "pull_requests": [pull]}}),
        "fork's workflow_run": ({}, {"workflow_run": {"head_sha": head, "pull_requests": []}}),
        "issue_comment": ({"GITHUB_SHA": base}, {"issue": {"pull_request": {}}}),
        "gitlab": (gitlab, {}),
        "jenkins": ({"CHANGE_TARGET": "main"}, {}),
    }


@pytest.fixture
def start(repo, monkeypatch):
    base = repo.commit({"app.py": "x = 1\n"})
    repo.git("switch", "-q", "--detach")
    repo.commit({"find.py": INJECTION})
    head = repo.commit({"app.py": "x = 2\n"})

    def job(name):
        variables, event = jobs(base, head)[name]
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(write_json(Path("event.json"), event)))
        for variable in variables.items():
            monkeypatch.setenv(*variable)
        return lambda *words: main(["review", "--repo", str(repo.path), "--ci-mode", *words])

    return job


@pytest.mark.parametrize("name", jobs("", ""))
def test_the_head_is_reviewed_and_the_target_is_refused(repo, start, name, capsys):
    review = start(name)
    assert review() == 3
    repo.git("switch", "-q", "main")
    repo.commit({"later.py": "y = 1\n"})
    assert (review(), review("--base", "main")) == (2, 2)
    assert "does not hold it" in capsys.readouterr().err


def test_a_job_that_runs_again_after_the_merge_still_reads_the_request(repo, start):
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert start("pull_request_target")() == 3


def test_a_forced_push_of_the_default_branch_is_read_whole(repo, monkeypatch):
    repo.commit({"app.py": "x = 1\n"})
    pushed = [repo.commit({"find.py": INJECTION}), repo.commit({"app.py": "x = 2\n"})]
    event = {"before": "1" * 40, "commits": [{"id": commit} for commit in pushed]}
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(write_json(Path("event.json"), event)))
    assert main(["review", "--repo", str(repo.path), "--ci-mode"]) == 3
