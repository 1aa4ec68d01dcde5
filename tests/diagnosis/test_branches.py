"""A test's outcome counts for the code that it ran on, and for what grew out of that code."""

import pytest

from support.memory import BROKEN_TAX, RATE, SHOP, TAX, run, scanned

FILE = "shop/tax.py"
MENDED = {FILE: TAX.replace("/ 100", "* 0.01")}
BROKEN = {FILE: BROKEN_TAX}


@pytest.fixture
def shop(repo):
    repo.commit(SHOP)
    return repo


def state(root):
    """Whether `scan --ci` fails, and how many fixes and flakes are on record."""
    result = scanned(root, fail_above=0.85)
    assert result["gate"]["failed"] == bool(result["failing_tests"])
    return result["gate"]["failed"], result["total_fixes_recorded"], len(result["flaky_tests"])


def git(repo, *commands):
    for command in commands:
        repo.git(*command.split())


def fail_on_feature(shop):
    git(shop, "checkout -qb feature")
    shop.commit(BROKEN)
    run(shop.path, "failed")


def move_main(shop):
    git(shop, "checkout -q main")
    shop.commit({"shop/other.py": "def other():\n    return 1\n"})


@pytest.mark.parametrize(
    ("away", "back"),
    [
        ("checkout -q main", "checkout -q feature"),
        ("checkout -q HEAD~1", "checkout -q feature"),
        ("checkout -qb other main", "checkout -q feature"),
        ("reset -q --hard HEAD~1", "reset -q --hard ORIG_HEAD"),
    ],
)
def test_a_green_run_on_other_commits_is_no_fix(shop, away, back):
    fail_on_feature(shop)
    git(shop, away)
    assert state(shop.path) == (False, 0, 0)
    run(shop.path, "passed")
    git(shop, back)
    assert state(shop.path) == (True, 0, 0)


@pytest.mark.parametrize("is_abandoned", [True, False])
def test_a_branch_that_has_moved_on_has_not_fixed_another(shop, is_abandoned):
    fail_on_feature(shop)
    move_main(shop)
    if is_abandoned:
        git(shop, "branch -D feature")
    run(shop.path, "passed")
    assert state(shop.path) == (False, 0, 0)


@pytest.mark.parametrize(
    ("away", "back"),
    [
        (["stash -q"], "stash pop -q"),
        (["checkout -qb wip", "commit -qam wip", "checkout -q main"], "checkout -q wip"),
    ],
)
def test_edits_that_are_put_aside_are_not_fixed(shop, away, back):
    shop.write(BROKEN)
    run(shop.path, "failed")
    git(shop, *away)
    run(shop.path, "passed")
    assert state(shop.path) == (False, 0, 0)
    git(shop, back)
    assert state(shop.path) == (True, 0, 0)


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_green_run_in_another_worktree_is_no_fix(shop, tmp_path, is_committed):
    git(shop, f"worktree add -q --detach {tmp_path / 'other'}")
    (shop.commit if is_committed else shop.write)(BROKEN)
    run(shop.path, "failed")
    run(tmp_path / "other", "passed")
    assert state(tmp_path / "other") == (False, 0, 0)
    assert state(shop.path) == (True, 0, 0)


@pytest.mark.parametrize(
    "commands",
    [
        ["commit -qam fix"],
        ["commit -qa --amend -m fix"],
        ["reset -q HEAD~1"],
        ["commit -qam fix", "rebase -q main"],
        ["commit -qam fix", "checkout -q main", "merge -q --no-edit feature"],
        ["commit -qa --amend -m fix", "checkout -q main", "merge -q --no-edit feature"],
        ["commit -qam fix", "checkout -q main", "merge -q --squash feature", "commit -qm all"],
        ["commit -qam fix", "rebase -q main", "checkout -qB main", "branch -D feature"],
    ],
)
def test_a_real_fix_is_credited_however_it_arrives(shop, commands):
    fail_on_feature(shop)
    move_main(shop)
    git(shop, "checkout -q feature")
    shop.write(MENDED)
    git(shop, *commands)
    assert run(shop.path, "passed")["last_run"]["fixed"] == [{"node": RATE, "tests": 1}]
    assert state(shop.path) == (False, 1, 0)


@pytest.mark.parametrize("merge", [["merge -q fix"], ["merge -q --squash fix", "commit -qm all"]])
def test_a_fix_on_a_branch_reaches_main_when_it_is_merged(shop, merge):
    shop.commit(BROKEN)
    run(shop.path, "failed")
    git(shop, "checkout -qb fix")
    shop.write(MENDED)
    run(shop.path, "passed")
    git(shop, "commit -qam fix")
    assert state(shop.path) == (False, 1, 0)
    git(shop, "checkout -q main")
    assert state(shop.path) == (True, 1, 0)
    git(shop, *merge, "branch -D fix")
    assert state(shop.path) == (False, 1, 0)
    run(shop.path, "passed")
    assert state(shop.path) == (False, 1, 0)


def test_two_branches_fail_one_test_and_each_is_fixed_by_itself(shop):
    fail_on_feature(shop)
    git(shop, "checkout -qb second main")
    shop.commit({FILE: TAX.replace("20", "21")})
    run(shop.path, "failed")
    shop.commit(MENDED)
    run(shop.path, "passed")
    assert state(shop.path) == (False, 1, 0)
    git(shop, "checkout -q feature")
    assert state(shop.path) == (True, 1, 0)
