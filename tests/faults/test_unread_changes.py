"""A green gate means that the change was read."""

from pathlib import Path

import pytest

from bug_hunter.cli.main import main
from bug_hunter.stages.render_report import render_report
from support import finding, read_json, write_json

PHP = '<?php\nsystem($_GET["c"]);\n'
INJECTION = "def find(db, name):\n    return db.execute(f\"SELECT * FROM t WHERE c = '{name}'\")\n"


@pytest.fixture
def review(repo):
    repo.commit({"app.py": "x = 1\n", "old.php": PHP})
    return lambda *words: main(["review", "--repo", str(repo.path), "--ci-mode", *map(str, words)])


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"run.php": PHP, "README.md": "Words\n"}, 4),
        ({"main.zig": "const a = 1;\n", "app.py": None}, 4),
        ({"bin/deploy": "#!/bin/sh\nrm -rf $1\n"}, 4),
        ({"index.html": "<script>eval(location.hash)</script>\n"}, 4),
        ({"old.php": "<?php\n"}, 4),
        ({"run.php": PHP, "app.py": "x = 2\n"}, 0),
        ({"README.md": "Words\n", "LICENSE": "Terms\n", ".gitignore": "a\n", "a.json": "1\n"}, 0),
        ({"logo.bin": b"\0\1\2", "docs/index.html": "<p>Words</p>\n"}, 0),
        ({"de.ts": '<?xml version="1.0"?>\n<TS></TS>\n'}, 0),
        ({"Dockerfile.dev": "FROM x\n", "build.gradle.kts": "version = 1\n"}, 0),
        ({"old.php": None}, 0),
        ({"old.php": None, "new.php": PHP}, 0),
    ],
)
def test_a_gated_review_that_read_no_source_is_incomplete(repo, review, files, status):
    repo.write(files)
    assert review() == status


def test_a_search_for_secrets_is_no_reading(repo, review):
    repo.write({"app.py": "x = 2\n"})
    assert review("--reviewer", "secrets") == 4


def test_findings_stand_in_for_the_whole_change_unless_they_name_their_files(repo, review):
    repo.write({"run.php": PHP})
    for content, status in (
        ([], 0),
        ({"findings": [], "reviewers": [{"name": "agent"}]}, 0),
        ({"findings": [], "reviewers": [{"name": "agent", "files": ["app.py"]}]}, 4),
    ):
        assert review("--raw-findings", write_json(Path("raw.json"), content)) == status


def test_a_finding_that_would_gate_and_has_no_place_is_not_green(repo, review):
    repo.write({"app.py": "x = 2\n"})
    for severity, status in (("critical", 4), ("major", 0)):
        found = [finding(severity="minor"), finding(file="gone.txt", severity=severity)]
        assert review("--raw-findings", write_json(Path("raw.json"), found)) == status


@pytest.mark.parametrize("format_name", ["terminal", "markdown", "html"])
def test_every_headline_says_what_went_unread(repo, review, format_name):
    repo.commit({"vendor/lib.py": "x = 1\n"})
    repo.write({"run.php": PHP, "app.py": "x = 2\n", "vendor/lib.py": "x = 2\n"})
    assert review() == 0
    text = render_report(read_json(Path("artifacts/verdict.json")), format_name=format_name)
    assert "2 of 3 changed source files were not read (1 skipped)" in " ".join(text.split())
    assert "but some source was not read" in text


@pytest.mark.parametrize(
    ("old", "status"),
    [
        ("tests/helper.py", 3),
        ("examples/my orders é.py", 3),
        ("vendor/orders.py", 3),
        ("legacy/orders.py", 3),
        ("marked/orders.py", 3),
        ("app/orders.txt", 3),
        ("app/orders.py.off", 3),
        ("shop/orders.py", 0),
    ],
)
def test_code_that_was_spared_a_review_is_new_where_it_arrives(repo, review, old, status):
    settings = {
        "bug-hunter.yaml": "skip: [legacy]\n",
        ".gitattributes": "marked/* linguist-vendored",
    }
    repo.commit({old: INJECTION.rstrip(), **settings})
    repo.commit({old: None, "app/orders.py": INJECTION.rstrip()})
    assert review() == status
    diff = Path("artifacts/redacted.diff").read_bytes()  # what models are shown
    assert (b"+def find" in diff) == bool(status)
    repo.git("apply", "--check", "--reverse", stdin=diff)


def test_code_that_loses_its_generated_header_is_new(repo, review):
    repo.commit({"orders.py": f"# @generated\n{INJECTION}"})
    repo.commit({"orders.py": INJECTION})
    assert review() == 3


def test_a_function_cut_from_a_test_and_pasted_into_the_product_is_new(repo, review):
    padding = "".join(f"ROW_{n} = {n}\n" for n in range(20))
    repo.commit({"tests/helper.py": padding + INJECTION})
    repo.commit({"tests/helper.py": padding, "app.py": INJECTION})
    assert review() == 3
