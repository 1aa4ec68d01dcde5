import pytest

from bug_hunter.graph import load_graph
from bug_hunter.testing.reproduction import flaw_in, flaw_in_failure, uses_mocks
from bug_hunter.testing.results import Frame, TestResult

PRODUCT = {
    "a.py": "def double(n):\n    return n + 2\n",
    "a.js": "export const double = (n) => n + 2;\n",
    "go.mod": "module a\n",
    "a.go": "package a\n\nconst Limit = 3\n\nfunc Double(n int) int { return n + 2 }\n",
    "Cargo.toml": '[package]\nname = "a"\n',
    "src/lib.rs": "pub fn double(n: i32) -> i32 { n + 2 }\n#[test]\nfn u() { panic!() }\n",
}
IMPORT = 'import { double } from "./a.js";\n'
JS = 'test("t", () => {{\n  expect({}).toBe(6);\n}});\n'
GO = 'package a\nfunc TestT(t *testing.T) {{\n if {} != 6 {{ t.Fatal("no") }}\n}}\n'
RUST = "#[test]\nfn t() {{\n assert_eq!({}, 6);\n}}\n"
READING = 'test("other", () => {\n  readFileSync("./a.js");\n});\n'


@pytest.mark.parametrize(
    ("file", "text", "kind"),
    [
        ("a.test.js", IMPORT + JS.format("double(3)"), None),
        ("a.test.js", IMPORT + JS.format("double(3)") + READING, None),
        ("a.test.js", IMPORT + JS.format("double(vi.fn()())"), None),
        ("a.test.js", IMPORT + JS.format('double(readFileSync("three.txt"))'), None),
        ("a.test.js", IMPORT + JS.format('readFileSync("./a.js").length'), "reads_source"),
        ("a.test.js", "\n" + JS.format("5"), "no_project_code"),
        ("a.test.js", "\n" + JS.format('readFileSync("./a.js").indexOf("*")'), "reads_source"),
        ("a.test.js", IMPORT + JS.format("double(3)") + 'vi.mock("./a.js");', "only_mocks"),
        ("a_test.go", GO.format("Double(3)"), None),
        ("a_test.go", GO.format("Limit"), None),
        ("a_test.go", GO.format("5"), "no_project_code"),
        ("a_test.go", GO.format('len(os.ReadFile("a.go"))'), "reads_source"),
        ("tests/t.rs", RUST.format("a::double(3)"), None),
        ("tests/t.rs", RUST.format("5"), "no_project_code"),
        ("tests/t.rs", RUST.format('include_str!("../src/lib.rs").len()'), "reads_source"),
        ("test_a.py", "import a\ndef test_t():\n assert patch('a.double')() == 6\n", "only_mocks"),
    ],
)
def test_what_a_test_runs(repo, file, text, kind):
    repo.write(PRODUCT | {file: text})
    traced = {file: {3}} if file.endswith(".py") else {}
    failure = TestResult(f"{file}::t", "failed", "assert", [Frame(file, 3, "")], file, traced)
    graph = load_graph(repo.path)
    flaw = flaw_in(failure, graph)
    assert (flaw and flaw.kind) == kind
    assert uses_mocks(failure, graph) == ("vi." in text or "patch" in text)


@pytest.mark.parametrize(
    ("message", "place", "flaw"),
    [
        ("NameError: name 'tripl' is not defined", ("test_a.py", 1), ("made_up_name", "tripl")),
        ("NameError: name 'tripl' is not defined", ("a.py", 2), None),
        ("TypeError: (0 , a.half) is not a function", ("a.test.js", 1), ("made_up_name", "half")),
        ("./a_test.go:3:5: undefined: Half", ("a_test.go", 3), ("made_up_name", "Half")),
        ("error[E0425]: cannot find function `half`", ("src/lib.rs", 3), ("made_up_name", "half")),
        ("error[E0061]: this function takes 1", ("src/lib.rs", 3), ("made_up_argument", "")),
        ("ModuleNotFoundError: No module named 'b'", ("test_a.py", 1), ("not_loaded", "")),
        ("cannot load such file -- cart (LoadError)", ("a_spec.rb", 1), ("not_loaded", "")),
        ("uninitialized constant Shop::Till", ("a_spec.rb", 1), ("made_up_name", "Till")),
        ("Call to undefined method Shop\\Cart::sum()", ("tests/A.php", 1), ("made_up_name", "sum")),
        ('Error: Class "Shop\\Till" not found', ("tests/A.php", 1), ("made_up_name", "Till")),
        ("KeyError: 'x'", ("a.py", 2), None),
        ("AssertionError: expected a SyntaxError", ("a.test.js", 1), None),
    ],
)
def test_how_a_test_failed(repo, message, place, flaw):
    repo.write(PRODUCT)
    failure = TestResult("t", "failed", message, [Frame(*place, "")])
    assert flaw_in_failure(failure, load_graph(repo.path), "It should raise ValueError.") == flaw


def test_a_hang_counts_although_the_runner_cannot_name_its_test(repo):
    repo.write(PRODUCT)
    hang = TestResult("a.test.js", "failed", "it did not end", file="a.test.js", cause="hang")
    assert flaw_in_failure(hang, load_graph(repo.path)) is None


def test_an_assertion_may_have_a_message_of_its_own(repo):
    repo.write(PRODUCT)
    said = "out.js: expected no SyntaxError"
    failure = TestResult("a.test.js::t", "failed", said, output=f"AssertionError: {said}")
    assert flaw_in_failure(failure, load_graph(repo.path)) is None
