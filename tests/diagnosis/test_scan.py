import sqlite3
import sys
import time
import zlib

import pytest

from bug_hunter.diagnosis.briefing_format import LIKELY
from bug_hunter.diagnosis.curvature import CurvatureMap
from bug_hunter.diagnosis.intake import remember_run
from bug_hunter.diagnosis.localize.ranking import localize
from bug_hunter.diagnosis.refresh import open_memory
from bug_hunter.graph import load_graph
from bug_hunter.memory.events import DAY
from bug_hunter.memory.store import store_path
from bug_hunter.testing.results import Frame, TestResult, TestRun
from support import Repo
from support.memory import (
    BROKEN_TAX,
    CART,
    RATE,
    SHOP,
    TAX,
    TEST_TOTAL,
    TESTS,
    break_and_fix,
    node,
    report,
    run,
    scanned,
)

TOKEN = "ghp_" + "Zq81mVd03KxYw7LpR2aB9cT4uN6eH5sJfG0o"


@pytest.fixture
def shop(repo):
    repo.commit(SHOP)
    return repo


def rules(result, identifier):
    return [advice["rule"] for advice in node(result, identifier)["advice"]]


def record(root, *results):
    with open_memory(load_graph(root), create=True) as memory:
        remember_run(memory, TestRun(str(time.time_ns()), time.time(), results))
    return scanned(root)


def traced(outcome):
    lines = {"tests/test_cart.py": {6}, "shop/cart.py": {5, 9}, "shop/tax.py": {2, 3, 4}}
    frames = [Frame("tests/test_cart.py", 6, "test_total")]
    return TestResult(TEST_TOTAL, outcome, "assert", frames, "tests/test_cart.py", lines)


def test_a_project_without_failures_never_trips_the_gate(shop):
    result = scanned(shop.path, fail_above=0.0)
    assert result["gate"]["failed"] is False
    assert (result["high_risk"], result["singularities"]) == (0, [])
    assert len(result["nodes"]) == result["total_nodes"]
    assert not store_path(shop.path).exists()


def test_with_no_history_the_order_is_that_of_the_suspects(shop):
    failing = TestRun("1", time.time(), [traced("failed")])
    expected = [suspect.node_id for suspect in localize(failing, load_graph(shop.path))]
    nodes = record(shop.path, *failing.results)["nodes"][: len(expected)]
    assert [each["id"] for each in nodes] == expected
    assert len({each["curvature"] for each in nodes}) == len(expected) > 2


def test_a_test_of_unknown_code_is_no_likely_cause(repo):
    repo.commit({"src/Cart.php": "<?php\n", "tests/CartTest.php": "<?php\n"})
    failure = TestResult("CartTest::testTotal", "failed", "not 3", [], "tests/CartTest.php")
    (suspect,) = localize(TestRun("1", time.time(), [failure]), load_graph(repo.path))
    assert suspect.confidence < LIKELY
    assert "may be anywhere" in suspect.reasons[0]


def test_a_real_run_names_what_changed_since_it_was_green(shop):
    command = [
        sys.executable,
        "-B",
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "-p",
        "no:hypothesispytest",
    ]
    run(shop.path, "passed")
    shop.write({"shop/tax.py": BROKEN_TAX})
    result = scanned(shop.path, command=command, fail_above=0.85)
    first = result["nodes"][0]
    assert (first["id"], first["is_singularity"], result["gate"]["failed"]) == (RATE, True, True)
    assert (first["failures"], first["downstream_failures"]) == (0, 1)
    evidence = first["evidence"]
    assert evidence["path"] == [TEST_TOTAL, "shop/cart.py::total", "shop/cart.py::gross", RATE]
    assert evidence["changed_since_pass"]["nodes"] == [RATE]
    assert "+    return percent / 10" in evidence["changed_since_pass"]["diff"]


def test_a_guess_without_a_trace_fails_the_gate_but_is_no_singularity(shop):
    run(shop.path, "failed")
    result = scanned(shop.path, fail_above=0.85)
    assert (result["gate"]["failed"], result["singularities"]) == (True, [])
    assert 0 < result["nodes"][0]["confidence"] < LIKELY
    assert sum(each["confidence"] for each in result["nodes"]) < 1


def test_the_only_change_since_a_pass_is_the_likely_cause(shop):
    run(shop.path, "passed")
    shop.write({"shop/tax.py": BROKEN_TAX})
    result = run(shop.path, "failed")
    assert node(result, RATE)["confidence"] > 0.9
    assert sum(each["confidence"] for each in result["nodes"]) < 1


def test_a_direct_failure_is_no_singularity(shop):
    result = run(shop.path, "failed", trace="tests/test_cart.py:6: \nshop/tax.py:4: TypeError")
    assert (node(result, RATE)["failures"], node(result, RATE)["level"]) == (1, "high")
    assert RATE not in result["singularities"]


def test_a_fix_is_credited_to_what_changed_and_relieves_it(shop):
    shop.write({"shop/tax.py": BROKEN_TAX})
    run(shop.path, "failed")
    shop.write({"shop/tax.py": TAX.replace("upper", "title")})
    result = run(shop.path, "passed")
    assert [each["id"] for each in result["nodes"] if each["fixes"]] == [RATE]
    assert (result["total_fixes_recorded"], result["high_risk"]) == (1, 0)
    diff = node(result, RATE)["last_fix"]["diff"]
    assert diff[-2:] == ["-    return percent / 10", "+    return percent / 100"]
    assert rules(result, RATE) == ["show_fix"]
    assert run(shop.path, "passed")["total_fixes_recorded"] == 1


def test_a_fault_that_returns_goes_before_other_changes(shop):
    break_and_fix(shop)
    shop.write({"shop/tax.py": BROKEN_TAX, "shop/cart.py": CART.replace("price", "item")})
    first = run(shop.path, "failed")["nodes"][0]
    assert first["id"] == RATE
    assert "before its last fix" in first["evidence"]["reasons"][0]


def test_it_works_without_git(tmp_path):
    shop = Repo(tmp_path / "shop")
    (shop.path / ".git").rename(tmp_path / "gone")
    shop.write(SHOP)
    assert "+    return percent / 100" in node(break_and_fix(shop), RATE)["last_fix"]["diff"]


def test_a_skip_is_no_fix(shop):
    run(shop.path, "failed")
    shop.write({"shop/tax.py": BROKEN_TAX})
    assert run(shop.path, "skipped")["total_fixes_recorded"] == 0


@pytest.mark.parametrize(
    "edit", [{}, {"README.md": "new"}, {"out.json": "{}"}, {"shop/tax.py": f"# note\n{TAX}"}]
)
def test_a_pass_on_the_same_code_is_a_flake(shop, edit):
    run(shop.path, "failed")
    shop.write(edit)
    result = run(shop.path, "passed")
    assert (result["total_fixes_recorded"], result["flaky_tests"]) == (0, [TEST_TOTAL])


def test_a_pass_after_a_change_that_the_test_never_ran_is_a_flake(shop):
    record(shop.path, traced("failed"))
    shop.write({"shop/tax.py": TAX.replace("upper", "title")})
    result = record(shop.path, traced("passed"))
    assert (result["total_fixes_recorded"], result["flaky_tests"]) == (0, [TEST_TOTAL])


def test_a_change_to_tracked_data_can_be_a_fix(shop):
    shop.commit({"rates.json": "1"})
    record(shop.path, traced("failed"))
    shop.write({"rates.json": "2"})
    assert node(record(shop.path, traced("passed")), "rates.json")["fixes"] == 1


def test_a_flaky_test_trips_the_gate_only_once_it_keeps_failing(shop):
    run(shop.path, "failed")
    run(shop.path, "passed")
    failing = [report(shop.path.parent / "r.xml", "failed")]
    gates = [scanned(shop.path, junit=failing, fail_above=0.2)["gate"] for _ in range(3)]
    assert [gate["failed"] for gate in gates] == [False, False, True]


def test_a_file_that_loads_again_is_fixed(shop):
    shop.write({"shop/cart.py": f"import nothing\n{CART}"})
    frames = [Frame("shop/cart.py", 1, "")]
    record(shop.path, TestResult("tests/test_cart.py", "failed", "", frames, "tests/test_cart.py"))
    shop.write({"shop/cart.py": CART})
    result = run(shop.path, "passed")
    assert (result["failing_tests"], node(result, "shop/cart.py")["fixes"]) == (0, 1)


def test_a_deleted_test_stops_pressing_and_is_no_fix(shop):
    run(shop.path, "failed")
    shop.write({"tests/test_cart.py": TESTS.replace("test_total", "unused")})
    result = record(shop.path, TestResult("tests/test_cart.py::test_label", "passed"))
    assert (result["failing_tests"], result["total_fixes_recorded"]) == (0, 0)


def test_other_passing_tests_relieve_what_they_ran(shop):
    before = node(record(shop.path, traced("failed")), RATE)["curvature"]
    other = TestResult("tests/test_tax.py::test_rate", "passed", lines={"shop/tax.py": {4}})
    result = record(shop.path, other)
    assert node(result, RATE)["curvature"] < before
    assert result["failing_tests"] == 1


def test_old_pressure_fades(shop):
    first = run(shop.path, "failed")["nodes"][0]["id"]
    graph, curvatures = load_graph(shop.path), []
    for days in 0, 8, 100:
        with open_memory(graph, now=time.time() + days * DAY) as memory:
            curvatures.append(CurvatureMap(memory).curvature(graph.node(first)))
    assert curvatures[0] > 0.85 > curvatures[1] > 0.3 > curvatures[2]


def test_the_experience_rules_count_runs(shop):
    crash = "tests/test_cart.py:6: \nshop/tax.py:4: TypeError"
    advice = [rules(run(shop.path, "failed", trace=crash), RATE) for _ in range(5)]
    upstream = ["look_upstream"]
    assert advice == [[], [], upstream, upstream, ["ask_a_person", *upstream]]
    shop.write({"shop/tax.py": BROKEN_TAX})
    assert rules(run(shop.path, "passed"), RATE) == ["show_fix"]


def test_a_dated_report_counts_once(shop):
    path = report(shop.path.parent / "r.xml", "failed")
    path.write_text(path.read_text().replace("<testsuite>", '<testsuite timestamp="2027-01-01">'))
    scanned(shop.path, junit=[path])
    again = scanned(shop.path, junit=[path])
    assert (again["total_failures_recorded"], len(again["notes"])) == (1, 1)


def test_failures_that_lead_nowhere_leave_the_gate_undecided(shop):
    record(shop.path, TestResult("smoke", "failed", "timed out"))
    result = scanned(shop.path, fail_above=0.85)
    assert [test["id"] for test in result["unplaced_failures"]] == ["smoke"]
    assert result["incomplete"]


def test_secrets_reach_neither_the_store_nor_the_result(shop):
    shop.write({"shop/tax.py": TAX.replace("/ 100", f'/ len("{TOKEN}")')})
    results = [run(shop.path, "failed", message=f"bad token {TOKEN}", trace="shop/tax.py:4: E")]
    shop.write({"shop/tax.py": TAX})
    results.append(run(shop.path, "passed"))
    results.append(record(shop.path, TestResult(f"test_login[{TOKEN}]", "failed")))
    connection = sqlite3.connect(store_path(shop.path))
    documents = [
        zlib.decompress(row[0]) for row in connection.execute("SELECT packed FROM documents")
    ]
    connection.close()
    everything = repr([results, documents, store_path(shop.path).read_bytes()])
    assert "bad token" in everything
    assert "len(" in everything
    assert TOKEN not in everything


def test_languages_and_top_narrow_the_listing(shop):
    run(shop.path, "failed")
    assert len(scanned(shop.path, top=2, languages=["PY"])["nodes"]) == 2
    assert scanned(shop.path, languages=["go"])["nodes"] == []


def test_a_flaky_test_whose_code_changed_is_taken_seriously(shop):
    run(shop.path, "failed")
    run(shop.path, "passed")
    shop.write({"shop/tax.py": BROKEN_TAX})
    result = run(shop.path, "failed")
    assert result["singularities"][0] == RATE
    assert node(result, RATE)["evidence"]["suspect_line"]["text"] == "return percent / 10"


def test_a_failure_that_leaves_a_report_of_the_same_suite_is_over(shop):
    others = TestResult("tests/test_cart.py::test_label", "passed")
    record(shop.path, others, TestResult("Test suite failed to run", "failed"))
    shop.write({"shop/tax.py": BROKEN_TAX})
    assert record(shop.path, TestResult("another suite", "passed"))["failing_tests"] == 1
    assert record(shop.path, others)["failing_tests"] == 0
