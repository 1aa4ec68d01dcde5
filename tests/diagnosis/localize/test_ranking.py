import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.diagnosis.localize.ranking import localize
from bug_hunter.graph import load_graph
from bug_hunter.testing.recording import record
from bug_hunter.testing.results import Frame, TestResult, TestRun
from support import Repo

SHOP = """\
from functools import lru_cache

def clean(text):
    return text.strip()

def discount(quantity):
    if quantity > 10:
        return 2
    return 0

def price(item, quantity):
    clean(item)
    return 5 * quantity - discount(quantity)

class Label:
    def __init__(self, text, shout=False):
        self.text = clean(text)

def label(text, shout=False):
    return Label(text, shout).text

@lru_cache
def rates():
    return {"eu": 19}

def tax(region):
    return rates()[clean(region)]
"""
TESTS = """\
import pytest
from shop import *

@pytest.mark.parametrize("quantity, expected", [(1, 5), (9, 45), (10, 48), (11, 53)])
def test_order(quantity, expected):
    assert price("a", quantity) == expected

def test_plain():
    assert label(" a") == "a"

def test_loud():
    assert label("a", shout=True) == "A"

def test_rates():
    assert tax("eu") == 20

def test_rates_again():
    assert tax("eu") > 19
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("shop"))
    repo.write({"shop.py": SHOP, "test_shop.py": TESTS})
    return load_graph(repo.path)


@pytest.fixture(scope="module")
def suspects(shop):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        patch.setenv("BUG_HUNTER_TRACE_SECONDS", "60")
        run = record(shop.root, [sys.executable, "-m", "pytest"])
    return {suspect.node_id.partition("::")[2]: suspect for suspect in localize(run, shop)}


def test_each_unrelated_fault_gets_a_leading_suspect(suspects):
    leading = {name for name, suspect in suspects.items() if suspect.score >= 0.9}
    assert leading - {"rates", "tax"} == {"discount", "Label.__init__"}
    assert len(leading) == 3
    assert suspects["rates"].score > suspects["clean"].score
    assert not any(name.startswith("test") for name in suspects)


def test_a_suspect_lists_only_the_tests_that_it_explains(suspects):
    assert suspects["discount"].tests == ["test_shop.py::test_order[10-48]"]


def test_an_ignored_argument_is_a_reason(suspects):
    assert any("`shout`, which it ignores" in why for why in suspects["Label.__init__"].reasons)


def test_a_memoised_function_belongs_to_every_test_that_uses_it(suspects):
    assert len(suspects["rates"].tests) == 2


def failed(name, *frames, message=""):
    return TestResult(f"test_shop.py::{name}", "failed", message, frames, "test_shop.py")


def ranked(graph, *results):
    return localize(TestRun("run", 0, results), graph)


def test_without_a_trace_the_innermost_frame_leads(shop):
    frames = [Frame("test_shop.py", 6, ""), Frame("shop.py", 13, ""), Frame("shop.py", 8, "")]
    first = ranked(shop, failed("test_order[1]", *frames))[0]
    assert (first.node_id, first.line) == ("shop.py::discount", 8)


def test_passing_tests_relieve_what_they_ran(shop):
    def ran(name, outcome, *lines):
        return TestResult(name, outcome, file="test_shop.py", lines={"shop.py": set(lines)})

    order = ranked(
        shop, ran("a", "failed", 4, 7, 12), ran("b", "passed", 4, 12), ran("c", "passed", 4)
    )
    assert [s.node_id for s in order] == ["shop.py::discount", "shop.py::price", "shop.py::clean"]


def test_a_test_file_that_cannot_be_imported_is_its_own_cause(shop):
    frame = Frame("test_shop.py", 1, "<module>")
    result = TestResult("test_shop.py", "failed", "SyntaxError", [frame], "test_shop.py")
    assert [suspect.node_id for suspect in ranked(shop, result)] == ["test_shop.py"]


FRAMES = st.builds(Frame, st.sampled_from(["shop.py", "gone.py"]), st.integers(0, 40), st.just("f"))
FAILURES = st.dictionaries(
    st.sampled_from(["test_plain", "test_loud", "test_rates", "gone"]), st.lists(FRAMES, max_size=3)
)


@given(FAILURES)
def test_scores_fall_strictly_and_each_node_comes_once(shop, failures):
    order = ranked(shop, *(failed(name, *frames) for name, frames in failures.items()))
    scores = [suspect.score for suspect in order]
    assert scores == sorted(set(scores), reverse=True)
    assert all(0 < score < 1 for score in scores)
    assert len({suspect.node_id for suspect in order}) == len(order) >= bool(failures)


CHAIN = """\
def deepest(n):
    {}

def middle(n):
    return 10 + deepest(n)

def report(n):
    return [middle(n)]
"""


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("return n - 2", "It ran in 1 of 1 failing tests."),
        ("return {}.get(n)", "It returned the kind of value that the error is about."),
        ("return 40", "It ran in 1 of 1 failing tests."),
    ],
)
def test_one_failing_test_is_enough_to_look_past_what_it_calls(repo, monkeypatch, fault, reason):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("BUG_HUNTER_TRACE_SECONDS", "60")
    test = "from chain import report\ndef test_report():\n    assert report(5) == [17]\n"
    repo.write({"chain.py": CHAIN.format(fault), "test_chain.py": test})
    first = localize(record(repo.path, [sys.executable, "-m", "pytest"]), load_graph(repo.path))[0]
    assert first.node_id == "chain.py::deepest"
    assert reason in first.reasons


@pytest.mark.parametrize(
    ("function", "message", "cause"),
    [
        ("<module>", "ImportError: cannot import name 'x' from 'json' (/lib)", "test_shop.py"),
        ("<module>", "ImportError: cannot import name 'x' from 'shop' (shop.py)", "shop.py"),
        ("test_plain", "ModuleNotFoundError: No module named 'numpy'", "test_shop.py::test_plain"),
        ("test_plain", "NameError: name 'lable' is not defined", "test_shop.py::test_plain"),
    ],
)
def test_an_error_that_names_its_cause_blames_nothing_else(shop, function, message, cause):
    frame = Frame("test_shop.py", 2 if function == "<module>" else 9, function)
    order = ranked(shop, failed("test_plain", frame, message=message))
    assert [suspect.node_id for suspect in order] == [cause]


def test_the_helpers_of_a_test_use_up_none_of_its_steps(repo):
    calls = "".join(f"def f{n}():\n    f{n + 1}()\n" for n in range(1, 6))
    test = "from shop import f1\ndef helper():\n    f1()\ndef test_it():\n    helper()\n"
    repo.write({"shop.py": calls, "test_shop.py": test})
    order = ranked(load_graph(repo.path), failed("test_it"))
    assert [suspect.node_id for suspect in order] == [f"shop.py::f{n}" for n in range(1, 5)]


def test_a_file_that_lacks_a_package_is_its_own_cause_without_a_traceback(repo):
    repo.write({"index.js": "export const a = 1\n", "a.test.js": "import './index.js'\n"})
    result = TestResult("a.test.js", "failed", "Cannot find package 'zod'", file="a.test.js")
    assert [each.node_id for each in ranked(load_graph(repo.path), result)] == ["a.test.js"]
