"""A project whose test fails in one file because of a bug in another."""

import shutil
import subprocess
import sys

from bug_hunter.memory.recording.spool import opt_in
from support import ROOT
from support.memory import run

CAUSE, SYMPTOM = "shop/rates.py::rate", "shop/cart.py::gross"
RATES = 'def rate(country):\n    return {"fr": 0.2}.get(country)\n'
BROKEN_RATES = RATES.replace("(country)\n", "(country.upper())\n")
CART = """from shop.rates import rate


def gross(net, country):
    return net * (1 + rate(country))


def label(name):
    return name.title()
"""
TESTS = """from shop.cart import gross, label


def test_total():
    assert gross(100, "fr") == 120


def test_label():
    assert label("a") == "A"
"""
PROJECT = {
    ".gitignore": "__pycache__\n.pytest_cache\n.hypothesis\n",
    "shop/__init__.py": "",
    "shop/rates.py": RATES,
    "shop/cart.py": CART,
    "tests/test_cart.py": TESTS,
}


def break_after_a_pass(repo):
    repo.commit(PROJECT)
    run(repo.path, "passed")
    repo.write({"shop/rates.py": BROKEN_RATES})


def record_failure(repo, message="assert 300 == 120"):
    return run(repo.path, "failed", message=message, trace="tests/test_cart.py:5: AssertionError")


def plain_pytest(repo):
    opt_in(repo.path)
    command = [sys.executable, "-m", "pytest", "-q"]
    return subprocess.run(
        command, cwd=repo.path, capture_output=True, text=True, check=False
    ).stdout


def copy_of_repository(target):
    unwanted = shutil.ignore_patterns(".venv", ".git", ".*_cache", ".hypothesis", "__pycache__")
    return shutil.copytree(ROOT, target, ignore=unwanted)
