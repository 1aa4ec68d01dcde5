"""Which runner a command or a test file gets."""

import pytest

from bug_hunter.testing.runners import configured_suite, suites_for

FILES = {
    "package.json": '{"devDependencies": {"vitest": "*"}}',
    "web/package.json": '{"devDependencies": {"jest": "*"}}',
    "web/n.test.js": 'require("node:test")',
    "svc/go.mod": "module svc",
    "Cargo.toml": "",
    "lib/package.json": '{"devDependencies": {"vitest": "*"}}',
    "own/package.json": '{"devDependencies": {"vitest": "*"}}',
    "own/vitest.config.ts": "",
    "unittests/taptests.py": "class Tap:\n    def test_empty(self): pass",
    "run_tests.py": "import unittest",
    "conftest.py": "",
}


@pytest.mark.parametrize(
    ("path", "command", "expected"),
    [
        ("tests/test_a.py", "", ("pytest", ".")),
        ("tests/test_a.py", "make test", ("pytest", ".")),
        ("tests/test_a.py", "python manage.py test", ("django", ".")),
        ("tests/test_a.py", "pytest --junitxml={junit}", ("junit", ".")),
        ("a.test.js", "pytest", ("vitest", ".")),
        ("web/a.test.js", "npm test", ("jest", "web")),
        ("lib/a.test.js", "", ("vitest", ".")),
        ("own/a.test.js", "", ("vitest", "own")),
        ("unittests/taptests.py", "", ("pytest", ".")),
        ("web/n.test.js", "", ("node", "web")),
        ("svc/x/a_test.go", "", ("go", "svc")),
        ("tests/a.rs", "npm test", ("cargo", ".")),
        ("tests/a.rs", "make test", ("status", ".")),
        ("tests/a.sh", "make test", ("status", ".")),
        ("tests/a.json", "make test", None),
        ("tests/fixtures/tool", "jest && tsc", None),
        ("tests/a.bats", "jest && bats tests", ("status", ".")),
        ("src/a.py", "pytest", None),
    ],
)
def test_the_runner_of_a_file(repo, path, command, expected):
    repo.write(FILES)
    configured = [configured_suite(command, "", 60, ())] if command else []
    found = suites_for(repo.path, [path], configured)
    assert next(((suite.runner, suite.home) for suite in found), None) == expected
