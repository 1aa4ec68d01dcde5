"""Verdicts to render, and a browser to look at the result."""

import shutil
from contextlib import contextmanager
from itertools import zip_longest

import pytest

from bug_hunter.core.contracts import all_items, with_items
from bug_hunter.stages.render_report import render_report
from bug_hunter.stages.semantic_bucket import semantic_bucket
from bug_hunter.stages.weighted_vote import weighted_vote
from support import finding

BROWSERS = {"chromium": ("chromium", "google-chrome"), "firefox": ("firefox", "firefox-esr")}
VERIFIED = {"status": "verified", "reason": "it applies and parses"}
CRASHED = {"name": "semgrep", "kind": "analyzer", "status": "crashed", "detail": "out of memory"}


def verdict_of(*findings, **context):
    return weighted_vote(semantic_bucket({"findings": list(findings)})) | context


def report(*findings, format_name="markdown", **context):
    return render_report(verdict_of(*findings, **context), None, format_name)


def many(count, **fields):
    """A verdict with this many accepted findings."""
    verdict = verdict_of(finding(**fields))
    item = verdict["accepted"][0]
    verdict["accepted"] = [
        item | {"bucket_id": f"BUG-{n:03}", "fingerprint": f"{n:x}", "line": n}
        for n in range(1, count + 1)
    ]
    return verdict


def debated(verdict, ruling, reason):
    """The verdict after a debate on its first finding."""
    item = verdict["accepted"][0]
    evidence = [{"file": "guard.py", "line": 7, "quote": "if not rows: return"}]
    item["debate"] = {"ruling": ruling, "reason": reason, "evidence": evidence, "backend": "claude"}
    if ruling == "refuted":
        verdict["rejected"].append(verdict["accepted"].pop(0) | {"outcome": "refuted"})
    return verdict


@contextmanager
def launched(name):
    from playwright.sync_api import sync_playwright

    if not (program := next(filter(None, map(shutil.which, BROWSERS[name])), None)):
        pytest.fail(f"{name} is not on PATH", pytrace=False)
    channel = "moz-firefox" if name == "firefox" else None  # Mozilla's build, not Playwright's
    with sync_playwright() as playwright:
        browser = getattr(playwright, name).launch(executable_path=program, channel=channel)
        yield browser
        browser.close()


def is_dark(browser):
    """Each browser shows one colour scheme, since Playwright cannot switch Firefox's."""
    return browser.browser_type.name == "chromium"


@contextmanager
def opened(browser, path, **options):
    """The page, which must ask for nothing else and log no error."""
    scheme = "dark" if is_dark(browser) else "light"
    page, trouble = browser.new_page(color_scheme=scheme, **options), []
    page.set_default_timeout(15_000)
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda line: line.type == "error" and trouble.append(line.text))
    page.on("request", lambda each: each.url.startswith(path.as_uri()) or trouble.append(each.url))
    page.goto(path.as_uri())
    yield page
    page.close()
    assert trouble == []


TEST_PATCH = """\
diff --git a/tests/test_page.py b/tests/test_page.py
new file mode 100644
--- /dev/null
+++ b/tests/test_page.py
@@ -0,0 +1,4 @@
+from app import page
+
+def test_a_page_is_full():
+    assert page([1, 2, 3], 2) == [1, 2]
"""
FIX_PATCH = """\
diff --git a/app.py b/app.py
--- a/app.py
+++ b/app.py
@@ -1,2 +1,2 @@
 def page(rows, size):
-    return rows[: size - 1]
+    return rows[:size]
"""
TESTED_FIX = {"status": "tested", "reason": "no test breaks", "patch": FIX_PATCH + TEST_PATCH}


def proof(outcome="regression", **fields):
    return {
        "outcome": outcome,
        "reason": "it passes without the change, and fails with it",
        "tests": ["tests/test_page.py::test_a_page_is_full"],
        "evidence": "A page of two has one row",
        "backend": "claude",
        "attempts": 1,
        "change": "0",
        "test_patch": TEST_PATCH,
        "command": "pytest tests/test_page.py",
        "head": {"status": "failed", "output": "E   assert [1] == [1, 2]", "runs": 3},
        "base": {"status": "passed", "output": "", "runs": 3},
    } | fields


def with_proofs(verdict, *changes):
    """The verdict with these fields in its items, in the order of their lines."""
    items = sorted(all_items(verdict), key=lambda item: item["line"])
    return with_items(verdict, (a | b for a, b in zip_longest(items, changes, fillvalue={})))
