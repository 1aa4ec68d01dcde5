"""A small shop with a hidden cause, and test runs of it as JUnit reports."""

from xml.sax.saxutils import escape, quoteattr

from bug_hunter.core import schemas
from bug_hunter.diagnosis.scan import ScanRequest, scan

RATE = "shop/tax.py::rate"
TAX = """def rate(country):
    table = {"de": 19, "fr": 20}
    percent = table.get(country, 0)
    return percent / 100


def label(country):
    return country.upper()
"""
BROKEN_TAX = TAX.replace("/ 100", "/ 10")
CART = """from shop.tax import rate


def gross(net, country):
    return net * (1 + rate(country))


def total(prices, country):
    return sum(gross(price, country) for price in prices)
"""
TESTS = """from shop.cart import total
from shop.tax import label


def test_total():
    assert total([100], "fr") == 120


def test_label():
    assert label("fr") == "FR"
"""
SHOP = {
    "shop/__init__.py": "",
    "shop/tax.py": TAX,
    "shop/cart.py": CART,
    "tests/test_cart.py": TESTS,
}
ASSERTION = "tests/test_cart.py:6: AssertionError"
TEST_TOTAL = "tests/test_cart.py::test_total"


def report(path, outcome, message="assert 300 == 120", trace=ASSERTION):
    """A report in which test_label passes and test_total has this outcome."""
    failure = f"<failure message={quoteattr(message)}>{escape(trace)}</failure>"
    inner = {"passed": "", "failed": failure, "skipped": "<skipped/>"}[outcome]
    cases = {"test_label": "", "test_total": inner}
    rows = (
        f'<testcase classname="tests.test_cart" name="{n}">{x}</testcase>' for n, x in cases.items()
    )
    path.write_text(f"<testsuite>{''.join(rows)}</testsuite>", encoding="utf-8")
    return path


def scanned(root, **options):
    result = scan(ScanRequest(root, **options))
    assert schemas.problems(result, "scan") == []
    return result


def run(root, outcome, **details):
    return scanned(root, junit=[report(root.parent / "report.xml", outcome, **details)])


def break_and_fix(repo):
    repo.write({"shop/tax.py": BROKEN_TAX})
    run(repo.path, "failed")
    repo.write({"shop/tax.py": TAX})
    return run(repo.path, "passed")


def node(result, identifier):
    return next(each for each in result["nodes"] if each["id"] == identifier)
