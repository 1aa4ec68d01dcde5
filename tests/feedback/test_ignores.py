import pytest

from bug_hunter.change.collect import change_from_diff
from bug_hunter.feedback.ignores import Ignores
from support.reviews import BUG, BUGGY, off_by_one

IGNORED = BUGGY.replace(BUG, f"{BUG}  # bug-hunter: ignore pages overlap by design")


@pytest.mark.parametrize(
    ("above", "line", "reason"),
    [
        ("", "x = 1  # bug-hunter: ignore it's fine", "it's fine"),
        ("", "x = 'a'; // Bug-Hunter: IGNORE -- it is fine\r", "it is fine"),
        ("  /* bug-hunter: ignore: fine */", "x", "fine"),
        ("<!-- bug-hunter: ignore fine -->", "<a>", "fine"),
        ("-- bug-hunter: ignore fine", "SELECT 1", "fine"),
        ("; bug-hunter: ignore fine", "(x)", "fine"),
        ("' bug-hunter: ignore fine", "Dim x", "fine"),
        ("", "x  # bug-hunter: ignore[slices] fine", "fine"),
        ("", "x  # bug-hunter: ignore[security] fine", None),
        ("", "x  # bug-hunter: ignore", None),
        ("", "x  /* bug-hunter: ignore */ call()", None),
        ("", "x = '# bug-hunter: ignore fine'", None),
        ("y = 2  # bug-hunter: ignore fine", "x = 1", None),
    ],
)
def test_a_comment_needs_a_reason_and_its_place(above, line, reason):
    diff = f"--- /dev/null\n+++ b/app.py\n@@ -0,0 +1,2 @@\n+{above}\n+{line}\n".encode()
    item = {"file": "app.py", "types": ["logic"], "findings": [off_by_one(line=2, rule="slices")]}
    ignore = Ignores(change_from_diff(diff, "diff", None)).on(item)
    assert (ignore and ignore.reason) == reason


def test_one_that_the_change_adds_is_shown_and_opens_no_ci_gate(branch):
    branch.repo.commit({"app.py": IGNORED})
    assert branch.review([off_by_one()], "--fail-on-severity", "critical") == 0
    assert (branch.outcomes, branch.totals) == (["dismissed"], (0, 1))
    assert "pages overlap by design" in branch.verdict["notes"][0]

    assert branch.review([off_by_one()], "--ci-mode") == 3  # though the memory has it now
    assert "does not count in CI" in branch.verdict["notes"][0]
    branch.repo.commit({"app.py": BUGGY})
    branch.review([off_by_one()])
    assert branch.outcomes == ["accepted"]


def test_one_that_the_base_has_holds_in_ci(branch):
    base = branch.repo.commit({"app.py": IGNORED})
    branch.repo.commit({"app.py": f"{IGNORED}\nMORE = 1\n"})
    assert branch.review([off_by_one()], "--ci-mode", "--base", base) == 0
    assert branch.outcomes == ["dismissed"]


def test_a_comment_does_not_cover_another_rules_line_in_its_bucket():
    diff = b"--- /dev/null\n+++ b/app.py\n@@ -0,0 +1,2 @@\n+a  # bug-hunter: ignore fine\n+b\n"
    findings = [off_by_one(line=1, rule="one"), off_by_one(line=2, rule="other")]
    item = {"file": "app.py", "types": ["logic"], "findings": findings}
    assert Ignores(change_from_diff(diff, "diff", None)).on(item) is None


def test_a_narrowed_comment_does_not_cover_a_critical_bug_of_another_type():
    diff = b"--- /dev/null\n+++ b/app.py\n@@ -0,0 +1 @@\n+a  # bug-hunter: ignore[logic] fine\n"
    findings = [off_by_one(line=1), off_by_one(line=1, type="security")]
    item = {"file": "app.py", "types": ["logic", "security"], "findings": findings}
    assert Ignores(change_from_diff(diff, "diff", None)).on(item) is None
