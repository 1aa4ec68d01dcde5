import sys

import pytest

from bug_hunter.change.collect import collect_change
from bug_hunter.core.config import Config
from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.reviewers.request import ReviewRequest
from bug_hunter.reviewers.tests import review

pytestmark = pytest.mark.clients  # many runs of pytest

PRICES = "def tax(x):\n    return x * 2\n\n\ndef label():\n    return 'a'\n"
TESTS = """from shop.prices import tax

def test_tax():
    assert tax(2) == 4

def test_broken_before():
    assert False
"""


@pytest.fixture
def shop(repo, monkeypatch):
    repo.commit({"lib/shop/__init__.py": "", "lib/shop/prices.py": PRICES, "test_shop.py": TESTS})
    monkeypatch.setenv("PYTHONPATH", str(repo.path / "lib"))  # as an editable install would
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return repo


def findings(repo, trust_config=True):
    config = Config(test_command=f"{sys.executable} -m pytest")
    request = ReviewRequest(collect_change(repo.path), config, trust_config=trust_config)
    return review(request)["findings"]


def test_a_new_failure_is_put_on_the_edit_that_causes_it(shop):
    shop.write(
        {"lib/shop/prices.py": "# Prices.\n" + PRICES.replace("* 2", "* 3").replace("'a'", "'b'")}
    )
    status = shop.git("status", "--porcelain")
    (found,) = findings(shop)
    assert (found["file"], found["line"], found["proven"]) == ("lib/shop/prices.py", 3, True)
    assert "test_shop.py::test_tax" in found["description"]
    assert "test_broken_before" not in found["description"]
    assert shop.git("status", "--porcelain") == status


def test_a_broken_import_and_a_new_failing_test(shop):
    shop.write({"lib/shop/prices.py": PRICES.replace("def tax", "def vat")})
    shop.write({"test_new.py": "def test_new():\n    assert 1 == 2\n"})
    places = [(each["rule"], each["file"], each["line"]) for each in findings(shop)]
    assert places == [
        ("new-failure", "lib/shop/prices.py", 1),
        ("new-test-fails", "test_new.py", 2),
    ]


def test_a_suite_that_cannot_run_is_not_a_pass(shop):
    shop.commit({"conftest.py": "import not_installed\n"})
    shop.write({"lib/shop/prices.py": PRICES + "\n"})
    with pytest.raises(IncompleteError, match="not_installed"):
        findings(shop)


def test_a_change_that_keeps_pytest_from_starting_is_a_finding(shop):
    shop.commit({"conftest.py": "import shop.prices\n"})
    shop.write({"lib/shop/prices.py": PRICES + "1 / 0\n"})
    (found,) = findings(shop)
    assert (found["file"], found["line"]) == ("lib/shop/prices.py", 7)
    assert "ZeroDivisionError" in found["description"]


def test_an_editable_install_that_works_through_a_finder(shop, tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(f"""\
import importlib.machinery, sys
class _EditableFinder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name == "shop":
            return importlib.machinery.PathFinder.find_spec(name, [{str(shop.path / "lib")!r}])
sys.meta_path.append(_EditableFinder)
""")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    shop.write({"lib/shop/prices.py": PRICES.replace("* 2", "* 3")})
    assert [(each["file"], each["line"]) for each in findings(shop)] == [("lib/shop/prices.py", 2)]


def test_the_configured_command_needs_approval(shop):
    with pytest.raises(InputError, match="approve"):
        findings(shop, trust_config=False)


def test_a_suite_that_is_all_skipped_is_not_a_pass(shop):
    shop.commit({"test_shop.py": f"import pytest\npytestmark = pytest.mark.skip\n{TESTS}"})
    shop.write({"lib/shop/prices.py": PRICES.replace("* 2", "* 3")})
    with pytest.raises(IncompleteError, match="skipped"):
        findings(shop)
