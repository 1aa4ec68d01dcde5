"""No test passes in the place of another with its title."""

import pytest

from support.memory import BROKEN_TAX, SHOP, TAX, scanned

FAILS = '<failure message="no">shop/tax.py:4: in rate</failure>'


def case(inner="", suite="cart", attributes=""):
    test = f'<testcase classname="adds" name="adds" {attributes}>{inner}</testcase>'
    return f'<testsuite name="{suite}">{test}</testsuite>'


@pytest.fixture
def scan(repo):
    others = ["a/package.json", "b/package.json", "a/x.test.js", "b/x.test.js"]
    repo.commit(SHOP | dict.fromkeys(others, "{}") | {"shop/tax.py": BROKEN_TAX})

    def take_in(cases, report="report.xml"):
        (repo.path / report).write_text(f"<testsuites>{cases}</testsuites>")
        result = scanned(repo.path, junit=[repo.path / report])
        repo.write({"shop/tax.py": TAX})
        return result["failing_tests"], result["total_fixes_recorded"]

    return take_in


@pytest.mark.parametrize(
    ("own", "other"),
    [
        ({"suite": "cart"}, {"suite": "till"}),
        ({"attributes": 'file="a/x.test.js"'}, {"attributes": 'file="b/x.test.js"'}),
    ],
)
@pytest.mark.parametrize("ran_together", [True, False])
def test_in_another_suite_or_file(scan, own, other, ran_together):
    assert scan(case(FAILS, **own) + case(**other) * ran_together) == (1, 0)
    assert scan(case(**other)) == (1, 0)
    assert scan(case("<skipped/>", **own) + case(**other)) == (1, 0)
    assert scan(case(**own)) == (0, 1)


def test_in_another_package(scan):
    scan(case(FAILS), "a/report.xml")
    assert scan(case(), "b/report.xml") == (1, 0)
    assert scan(case(), "a/report.xml") == (0, 1)


def test_twice_in_one_suite(scan):
    assert scan(case(FAILS) + case()) == (1, 0)
    assert scan(case()) == (1, 0)
    assert scan(case("<skipped/>") + case()) == (1, 0)
    assert scan(case() + case()) == (0, 1)


def test_one_is_fixed_while_the_other_still_fails(scan):
    assert scan(case(FAILS) + case(FAILS, "till")) == (2, 0)
    assert scan(case() + case(FAILS, "till")) == (1, 1)


def test_both_fail_in_runs_of_their_own(scan, repo):
    scan(case(FAILS))
    repo.write({"shop/tax.py": BROKEN_TAX})
    assert scan(case(FAILS, "till")) == (2, 0)
    assert scan(case(suite="till")) == (1, 1)
