import pytest

from bug_hunter.cli.main import main
from support.reviews import AGENT, BUG, BUGGY, FIXED, LINE, off_by_one

RESOLVED, UNDECIDED = (1, 0), (0, 0)


@pytest.fixture
def reviewed(branch):
    branch.review([off_by_one()])
    return branch


def test_a_fix_counts_once_and_only_when_a_finished_review_has_seen_it(reviewed):
    reviewed.repo.commit({"app.py": FIXED})
    for reviewers in (
        [{"name": AGENT, "status": "failed"}],
        [{"name": "another", "status": "ok"}],
        [{"name": AGENT, "status": "ok", "files": ["old.py"]}],
    ):
        reviewed.review([], reviewers=reviewers)
        assert reviewed.totals == UNDECIDED
    for _ in range(2):
        reviewed.review([])
        assert reviewed.totals == RESOLVED


@pytest.mark.parametrize(
    "files",
    [
        pytest.param({"app.py": f"import os\n{BUGGY}"}, id="overlooked after an edit elsewhere"),
        pytest.param({"app.py": BUGGY.replace(BUG, f"{BUG}  # noqa")}, id="silenced"),
        pytest.param({"app.py": None, "pages.py": BUGGY}, id="moved"),
        pytest.param({"app.py": FIXED, "bug-hunter.yaml": "skip: [app.py]"}, id="skipped"),
    ],
)
def test_going_away_is_not_being_fixed(reviewed, files):
    reviewed.repo.commit(files)
    reviewed.review([])
    assert reviewed.totals == UNDECIDED


def test_an_edit_that_keeps_the_bug_is_no_fix(reviewed):
    reviewed.repo.commit({"app.py": BUGGY.replace("size - 1", "size - 2")})
    reviewed.review([off_by_one(description="`page` is off by one and loses the last orders")])
    assert reviewed.totals == UNDECIDED


def test_another_branch_or_range_resolves_nothing(reviewed):
    repo = reviewed.repo
    repo.git("switch", "-qc", "other", "main")
    repo.commit({"app.py": FIXED})
    reviewed.review([])
    repo.git("switch", "-q", "feature")
    repo.commit({"app.py": (unreviewed := BUGGY.replace("size - 1", "size - 2"))})
    repo.commit({"app.py": f"import os\n{unreviewed}"})
    reviewed.review([], "--base", "HEAD^")
    assert reviewed.totals == UNDECIDED


def test_a_fix_in_a_later_range_counts(reviewed):
    reviewed.repo.commit({"notes.txt": "unrelated"})
    reviewed.repo.commit({"app.py": FIXED})
    reviewed.review([], "--base", "HEAD^")
    assert reviewed.totals == RESOLVED


def test_a_stashed_bug_is_not_fixed(branch):
    branch.repo.write({"app.py": BUGGY.replace("size - 1", "size - 9")})
    branch.review([off_by_one()])
    branch.repo.git("stash")
    branch.review([])
    assert branch.totals == UNDECIDED


def test_rewriting_rejected_code_is_no_acceptance(reviewed):
    main(["decide", "BUG-001", "reject"])
    reviewed.repo.commit({"app.py": FIXED})
    reviewed.review([])
    assert reviewed.totals == (0, 1)


def test_an_analyzer_sees_a_fix_far_from_its_line(branch):
    uses_os = BUGGY.replace(BUG, "    return os.listdir(orders)")
    words = ["review", "--repo", str(branch.repo.path), "--reviewer", "ruff"]
    branch.repo.commit({"app.py": uses_os})
    main(words)
    assert [item["line"] for item in branch.verdict["accepted"]] == [LINE]
    branch.repo.commit({"app.py": f"import os\n{uses_os}"})
    main(words)
    assert branch.totals == RESOLVED


@pytest.mark.parametrize(
    ("text", "totals"), [(FIXED, RESOLVED), (BUGGY.replace("def page", "def cut"), UNDECIDED)]
)
def test_a_bare_list_of_findings_shows_a_fix_once_the_line_is_gone(branch, text, totals):
    branch.review([off_by_one()], reviewers=[])
    branch.repo.commit({"app.py": text})
    branch.review([], reviewers=[])
    assert branch.totals == totals
