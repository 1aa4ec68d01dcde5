import os
import time

import pytest
from tests.support.memory import BROKEN_TAX, RATE, SHOP, TAX, report, scanned

HALF_FIXED_TAX = TAX.replace("/ 100", "/ 50")


@pytest.fixture
def shop(repo):
    repo.commit({**SHOP, "shop/tax.py": BROKEN_TAX})
    return repo


def later(path, minutes):
    os.utime(path, (time.time() + 60 * minutes,) * 2)
    return path


def written(shop, outcome, minute):
    path = report(shop.path.parent / f"{minute}.xml", outcome)
    path.write_text(path.read_text("utf-8").replace("<testsuite>", '<testsuite time="1">'), "utf-8")
    return later(path, minute)


def edit(shop, text, minute):
    shop.write({"shop/tax.py": text})
    later(shop.path / "shop/tax.py", minute)


def test_a_pass_from_before_an_edit_is_no_fix(shop):
    scanned(shop.path, junit=[written(shop, "failed", 1)])
    green = written(shop, "passed", 2)
    edit(shop, HALF_FIXED_TAX, 3)

    result = scanned(shop.path, junit=[green], fail_above=0.5)

    assert (result["total_fixes_recorded"], result["flaky_tests"]) == (0, [])
    assert result["gate"]["failed"]
    assert "shop/tax.py" in result["notes"][-1]

    edit(shop, TAX, 4)
    result = scanned(shop.path, junit=[written(shop, "passed", 5)])
    assert (result["last_run"]["fixed"], result["notes"]) == ([{"node": RATE, "tests": 1}], [])


def test_a_failure_that_is_scanned_after_its_fix_is_not_taken_for_a_flake(shop):
    red = written(shop, "failed", 1)
    edit(shop, TAX, 2)
    assert scanned(shop.path, junit=[red])["failing_tests"] == 1

    result = scanned(shop.path, junit=[written(shop, "passed", 3)])

    assert (result["last_run"]["fixed"], result["flaky_tests"]) == (
        [{"node": RATE, "tests": 1}],
        [],
    )


def test_a_fresh_checkout_of_an_older_commit_is_no_edit(shop):
    scanned(shop.path, junit=[written(shop, "failed", 1)])
    shop.commit({"shop/tax.py": TAX})
    green = written(shop, "passed", 2)
    later(shop.path / "shop/tax.py", 3)

    assert scanned(shop.path, junit=[green])["total_fixes_recorded"] == 1


def test_a_leftover_report_of_other_tests_does_not_hide_a_fix(shop):
    scanned(shop.path, junit=[written(shop, "failed", 1)])
    leftover = shop.path.parent / "other.xml"
    leftover.write_text('<testsuite time="1"><testcase name="other"/></testsuite>', "utf-8")
    edit(shop, TAX, 2)

    result = scanned(shop.path, junit=[later(leftover, 1), written(shop, "passed", 3)])

    assert result["total_fixes_recorded"] == 1
