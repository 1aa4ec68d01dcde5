"""The example web app, with no config, under the real tsc, ESLint and Chromium."""

import shutil

import pytest

from bug_hunter.fix.browser import validate
from bug_hunter.fix.checks import new_failures, run_check
from bug_hunter.fix.config import load_fix_config
from bug_hunter.fix.sources import fetch_issue
from support.web_shop import FIX, SCENARIO, edit, web_shop

pytestmark = pytest.mark.clients
WRONG_TYPE = 'export const {}: number = "one";\n'
UNUSED = "function {}() {{ const spare = 1; }}\n"


@pytest.fixture
def shop(tmp_path):
    return web_shop(tmp_path / "shop").path


def test_the_scenario_fails_on_the_bug_and_passes_with_the_fix(shop, tmp_path):
    config = load_fix_config(shop)
    assert "$9.00" in fetch_issue("WEB-1", config, tmp_path).expected
    before = validate([SCENARIO], config, shop, tmp_path / "before")
    assert before.status == "failed"
    assert before.reason.endswith("should contain '$9.00', but it is '$4.50'")
    edit(shop, *FIX)
    after = validate([SCENARIO], config, shop, tmp_path / "after")
    assert (after.status, after.scenarios[0].console_errors) == ("passed", [])


def test_the_checks_pass_and_eslint_may_warn(shop):
    results = [run_check(check, shop) for check in load_fix_config(shop).quality_checks]
    assert [(each.name, each.status) for each in results] == [
        ("typescript", "passed"),
        ("eslint", "passed"),
    ]
    assert "no-console" in results[1].output


@pytest.mark.parametrize(("kind", "fault"), [("typescript", WRONG_TYPE), ("eslint", UNUSED)])
def test_an_old_error_that_moved_is_excused_and_its_new_twin_is_not(shop, tmp_path, kind, fault):
    [check] = load_fix_config(shop).checks_of(kind)
    old = f"export {fault.removeprefix('export ')}".format("old")
    (shop / "src/extra.ts").write_text(old)
    base = run_check(check, shop)
    assert base.status == "failed"
    worktree = shutil.copytree(shop, tmp_path / "other place", symlinks=True)
    (worktree / "src/extra.ts").write_text(f"\n\nconsole.log(1);\n{old}")
    assert new_failures(base, run_check(check, worktree)) == []
    (worktree / "src/extra.ts").write_text(old + old.replace("old", "fresh"))
    [blamed] = new_failures(base, run_check(check, worktree))
    assert blamed.startswith(("src/extra.ts(2,", "src/extra.ts:2:"))


def test_a_tool_without_its_settings_could_not_run(shop):
    checks = load_fix_config(shop).quality_checks
    (shop / "tsconfig.json").unlink()
    (shop / "eslint.config.js").write_text('import "a-plugin-that-is-not-installed";\n')
    assert [run_check(check, shop).status for check in checks] == ["error", "error"]
