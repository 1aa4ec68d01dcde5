import time

import pytest

from bug_hunter.cli.main import main
from bug_hunter.core.errors import IncompleteError
from bug_hunter.diagnosis.intake import remember_run
from bug_hunter.diagnosis.refresh import open_memory
from bug_hunter.graph import load_graph
from bug_hunter.memory import database
from bug_hunter.memory.store import open_store
from bug_hunter.testing.results import TestResult, TestRun
from support.memory import BROKEN_TAX, CART, RATE, SHOP, TAX, TEST_TOTAL, node, run, scanned

PASSED = TestResult(TEST_TOTAL, "passed", file="tests/test_cart.py")


@pytest.fixture
def shop(repo):
    repo.commit(SHOP)
    return repo


def remember(shop, result, environment="", command="pytest"):
    with open_memory(load_graph(shop.path), create=True) as memory:
        tests = TestRun(str(time.time_ns()), time.time(), [result], environment=environment)
        remember_run(memory, tests, command)
    return scanned(shop.path)


def test_a_fix_is_credited_to_the_name_that_the_function_has_now(shop):
    shop.write({"shop/tax.py": BROKEN_TAX})
    run(shop.path, "failed")
    shop.write({"shop/tax.py": BROKEN_TAX.replace("rate", "vat")})
    shop.write({"shop/cart.py": CART.replace("rate", "vat")})
    scanned(shop.path)
    shop.write({"shop/tax.py": TAX.replace("rate", "vat")})
    result = run(shop.path, "passed")
    assert result["last_run"]["fixed"] == [{"node": "shop/tax.py::vat", "tests": 1}]
    assert "+    return percent / 100" in node(result, "shop/tax.py::vat")["last_fix"]["diff"]


@pytest.mark.parametrize(
    ("message", "before", "after", "flaky"),
    [
        ("assert 1 == 2", "old", "new", []),
        ("ModuleNotFoundError: No module named 'numpy'", "", "", []),
        ("Cannot find module 'left-pad'", "", "", []),
        ("assert 1 == 2", "same", "same", [TEST_TOTAL]),
    ],
)
def test_a_test_that_other_packages_mend_is_not_flaky(shop, message, before, after, flaky):
    remember(shop, TestResult(TEST_TOTAL, "failed", message, file=PASSED.file), before)
    result = remember(shop, PASSED, after)
    assert result["flaky_tests"] == flaky
    assert (result["failing_tests"], result["total_fixes_recorded"]) == (0, 0)


@pytest.mark.parametrize("is_edited", [True, False])
def test_a_conftest_is_mended_once_the_tests_below_it_run(shop, is_edited):
    shop.write({"tests/conftest.py": "1 / 0\n"})
    remember(shop, TestResult("tests/conftest.py", "failed", "Error", file="tests/conftest.py"))
    shop.write({"tests/conftest.py": "1 / 1\n"} if is_edited else {})
    result = remember(shop, PASSED, command="pytest -W default")
    assert (result["failing_tests"], result["flaky_tests"]) == (0, [])
    assert result["total_fixes_recorded"] == is_edited


def test_an_uncommitted_edit_leads_when_no_pass_is_on_record(shop):
    shop.write({"shop/tax.py": BROKEN_TAX})
    for _ in range(2):
        first = run(shop.path, "failed")["nodes"][0]
        assert (first["id"], first["level"]) == (RATE, "high")
        assert first["confidence"] > 0.5


def test_an_edit_made_after_the_failure_is_not_taken_for_its_cause(shop):
    before = [each["id"] for each in run(shop.path, "failed")["nodes"][:3]]
    shop.write({"shop/tax.py": BROKEN_TAX})
    assert [each["id"] for each in run(shop.path, "failed")["nodes"][:3]] == before


def test_a_run_that_the_store_cannot_take_waits_for_the_next_command(shop, monkeypatch):
    monkeypatch.setattr(database, "_LOCK_WAIT_SECONDS", 0)
    with open_store(shop.path, create=True) as store, store.transaction():
        with pytest.raises(IncompleteError, match="waits in the spool"):
            run(shop.path, "failed")
        assert "still in the spool" in scanned(shop.path)["incomplete"][0]
    assert scanned(shop.path)["total_failures_recorded"] == 1


def test_without_git_a_folder_of_tests_belongs_to_the_project_around_it(
    tmp_path, monkeypatch, capfd
):
    (tmp_path / "tests").mkdir()
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "shop.py").write_text(TAX)
    monkeypatch.chdir(tmp_path / "tests")
    assert main(["scan", "--json"]) == 0
    assert '"shop.py::rate"' in capfd.readouterr().out
