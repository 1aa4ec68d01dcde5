import pytest

from bug_hunter.fix.commits import FileEdit
from bug_hunter.fix.gates.tampering import tampering

PY = "from a import f\n\n\ndef test_f():\n    assert f(1) == 2\n"
JS = 'import { f } from "./a";\ntest("f", () => {\n  expect(f(1)).toBe(2);\n});\n'
TOML = '[project]\nversion = "1"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n'
PACKAGE = '{\n  "scripts": {\n    "test": "vitest"\n  },\n  "dependencies": {\n    "a": "1"\n  }\n}'


def found(path, old, new):
    texts = (None if text is None else text.encode() for text in (old, new))
    return tampering([FileEdit(path, *texts)], {"lint.sh"})


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("tests/test_a.py", PY, None),
        ("tests/test_a.py", PY, PY.replace("== 2", "> 0")),
        ("tests/test_a.py", PY, PY.replace("    assert", "    return\n    assert")),
        ("tests/test_a.py", PY, PY.replace("def", "@mine\ndef")),
        ("tests/test_a.py", PY, PY + "\ndef test_f():\n    pass\n"),
        ("tests/test_a.py", PY, PY + "\npytestmark = slow\n"),
        ("tests/test_b.py", None, "@pytest.mark.xfail\ndef test_g(): ...\n"),
        ("tests/data/expected.txt", "2\n", "3\n"),
        ("a.test.ts", JS, JS.replace("  expect", "  return;\n  expect")),
        ("a.test.ts", JS, JS + 'test.only("g", () => {});\n'),
        ("conftest.py", None, "collect_ignore = ['tests']\n"),
        ("pytest.py", None, ""),
        ("pyproject.toml", TOML, TOML + 'addopts = "-k nothing"\n'),
        ("package.json", PACKAGE, PACKAGE.replace("vitest", "true")),
        ("vitest.config.ts", "", "export default {}"),
        ("lint.sh", "ruff check", "true"),
        ("a.py", "", "if 'PYTEST_CURRENT_TEST' in os.environ: x = 2\n"),
        ("a.ts", "", "// @ts-nocheck\n"),
        ("a.rs", "#[test]\nfn t() { assert!(f()); }\n", "#[test]\nfn t() {}\n"),
    ],
)
def test_refused(path, old, new):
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
    ],
)
def test_allowed(path, old, new):
    assert found(path, old, new) == []


@pytest.mark.parametrize(
    ("cases", "body", "is_refused"),
    [("1,\n2,", "", False), ("2,\n1,", "", True), ("1,\n2,", "return", True)],
)
def test_a_case_may_be_appended_to_a_table(cases, body, is_refused):
    text = "@pytest.mark.parametrize('n', [\n{}\n])\ndef test_a(n):\n    {}\n    assert n\n"
    edit = FileEdit("test_a.py", text.format("1,", "").encode(), text.format(cases, body).encode())
    assert bool(tampering([edit])) == is_refused
