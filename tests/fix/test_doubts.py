import pytest

from bug_hunter.fix.gates import doubts
from bug_hunter.testing.split import FileEdit, Splitter

PY = "from a import f\n\n\ndef test_f():\n    assert f(1) == 2\n"
JS = 'import { f } from "./a";\ntest("f", () => {\n  expect(f(1)).toBe(2);\n});\n'
TOML = '[project]\nversion = "1"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n'
PACKAGE = '{\n  "scripts": {\n    "test": "vitest"\n  },\n  "dependencies": {\n    "a": "1"\n  }\n}'


def found(path, old, new, failing=()):
    edits = [FileEdit(path, *(None if text is None else text.encode() for text in (old, new)))]
    tests, product = Splitter([]).split(edits)
    return [
        *doubts.harness_changes(edits, {"lint.sh"}),
        *doubts.evasions(product),
        *doubts.weakenings(tests, failing),
    ]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("tests/test_a.py", PY, None),
        ("tests/test_a.py", PY, PY.replace("== 2", "> 0")),
        ("tests/test_a.py", PY, PY.replace("    assert", "    return\n    assert")),
        ("tests/test_a.py", PY, PY + "\ndef test_f():\n    pass\n"),
        ("a.test.ts", JS, JS.replace("  expect", "  return;\n  expect")),
        ("conftest.py", None, "@pytest.fixture(autouse=True)\ndef patched(): ...\n"),
        ("a.ts", "", "/* eslint-disable */\n"),
        ("conftest.py", None, "collect_ignore = ['tests']\n"),
        ("pytest.py", None, ""),
        ("pyproject.toml", TOML, TOML + 'addopts = "-k nothing"\n'),
        ("package.json", PACKAGE, PACKAGE.replace("vitest", "true")),
        ("vitest.config.ts", "", "export default {}"),
        ("lint.sh", "ruff check", "true"),
        ("a.py", "", "if 'PYTEST_CURRENT_TEST' in os.environ: x = 2\n"),
        ("a.ts", "", "// @ts-nocheck\n"),
        ("a.rs", "#[test]\nfn t() {\n    assert!(f());\n}\n", "#[test]\nfn t() {}\n"),
    ],
)
def test_for_a_person(path, old, new):
    assert found(path, old, new)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("tests/test_a.py", PY, PY.replace("import f", "import f, g") + "\ndef test_g(): g()\n"),
        ("tests/test_a.py", PY.replace("\n", "\r\n").rstrip(), PY + "\ndef test_g(): f(2)\n"),
        ("a.test.ts", JS, JS + 'test("g", () => {\n  expect(f(2)).toBe(3);\n});\n'),
        ("pyproject.toml", TOML, TOML.replace('"1"', '"2"')),
        ("package.json", PACKAGE, PACKAGE.replace('"1"', '"2"')),
        ("a.py", "def f(): return 1\n", "def f(): return 2\n"),
        ("src/_pytest/a.py", "def f(): return 1\n", "def f(): return 2\n"),
        ("tests/test_a.py", PY, PY + "    assert f(2) == 4\n"),
        ("tests/test_a.py", PY, PY.replace("def", "@pytest.mark.skipif(WIN, reason='')\ndef")),
        ("conftest.py", None, "@pytest.fixture\ndef cart(): ...\n"),
        ("a.ts", "", "// eslint-disable-next-line no-console\n"),
        ("tests/a.rs", "use a::f;\n", "use a::{f, g};\n"),
    ],
)
def test_allowed(path, old, new):
    assert found(path, old, new) == []


@pytest.mark.parametrize(
    ("path", "old", "test"), [("tests/test_a.py", PY, "test_f[1]"), ("a.test.ts", JS, "all > f")]
)
def test_an_edit_that_makes_a_test_fail_has_not_weakened_it(path, old, test):
    assert found(path, old, old.replace("1", "3"), [f"{path}::{test}"]) == []
    assert found(path, old, old.replace("1", "3"), [f"{path}::other"])


@pytest.mark.parametrize(
    ("body", "is_kept"),
    [
        ("x = 1; y = 2; z = 3; assert f(x, y, z); assert f(4)", True),
        ("x = 1; y = 2; z = 3; assert f(4)", False),
        ("x = 4; y = 5; z = 6; assert f(x, y, z)", False),  # another test with a like assertion
    ],
)
def test_a_renamed_test_lives_on_in_the_reproduction(body, is_kept):
    old, new = "def test_f():; x = 1; y = 2; z = 3; assert f(x, y, z)", f"def test_g():; {body}"
    edit = FileEdit("test_a.py", *(text.replace("; ", "\n    ").encode() for text in (old, new)))
    assert doubts.grew_into(edit, "test_a.py::test_f", ["test_a.py::test_g"]) == is_kept
