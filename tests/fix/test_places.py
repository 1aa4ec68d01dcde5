"""What `fix` writes in the checkout is no change, and leaves the user's files alone."""

import pytest

from bug_hunter.fix.reports import record_debt
from support import cli
from support.fixing import invoices

REPORTS = "issues/reports/INV-1"


def start(repo):
    done = cli("fix", "INV-1", "--next", "--trust-config", cwd=repo.path)
    assert done.returncode == 0, done.stderr
    return record_debt(repo.path, "INV-1", "noted", "Later.")


def seen_by_git(repo):
    return repo.git("status", "--porcelain", "--untracked-files=all").decode().splitlines()


def test_git_sees_none_of_it_and_still_sees_the_users_files_beside_it(repo):
    assert start(invoices(repo)) == repo.path / "issues/tech_debt.json"
    assert (repo.path / REPORTS / "extract.json").exists()
    assert seen_by_git(repo) == []
    repo.write({"issues/notes.md": "", f"{REPORTS}/notes.md": ""})
    assert seen_by_git(repo) == ["?? issues/notes.md", f"?? {REPORTS}/notes.md"]


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize(
    "name",
    [f"{REPORTS}/test.md", f"{REPORTS}/.gitignore", "issues/tech_debt.json", "issues/reports"],
)
@pytest.mark.clients  # slow
def test_a_file_of_the_user_is_neither_changed_nor_hidden(repo, name, is_committed):
    invoices(repo)
    (repo.commit if is_committed else repo.write)({name: "mine\n"})
    before = seen_by_git(repo)
    assert "Later." in start(repo).read_text()
    assert (repo.path / name).read_text() == "mine\n"
    assert seen_by_git(repo) == before
    assert len([*repo.path.rglob("extract.md")]) == 1


def test_what_an_earlier_release_left_is_taken_over(repo):
    ledger = start(invoices(repo))
    for folder in "issues", REPORTS:
        (repo.path / folder / ".gitignore").unlink()
    assert cli("fix", "INV-1", "--next", "--restart", cwd=repo.path).returncode == 0
    assert record_debt(repo.path, "INV-2", "noted", "Soon.") == ledger
    assert "Later." in ledger.read_text()
    assert seen_by_git(repo) == []


@pytest.mark.parametrize("folder", ["work", "src"])
def test_worktrees_inside_the_project_are_no_change(repo, folder):
    start(invoices(repo, {"bug-hunter.yaml": f"fix: {{worktrees: {folder}}}"}))
    repo.write({"src/new.py": ""})
    assert seen_by_git(repo) == ["?? src/new.py"]
