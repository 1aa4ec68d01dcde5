"""`scan` on each runner that is not Python's, with the real program."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from bug_hunter.diagnosis.localize.ranking import localize
from bug_hunter.graph import load_graph
from bug_hunter.testing.recording import record

pytestmark = pytest.mark.clients


def installed(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def outcomes(run):
    return {result.id.rpartition("::")[2]: result.outcome for result in run.results}


def first_suspect(run, repo):
    best = localize(run, load_graph(repo.path))[0]
    return best.node_id, best.line


# The types move each line away from where it is in the code that runs.
PRICES = """\
interface Item {
  price: number;
}

export function discount(sum: number): number {
  if (sum > 100) {
    return sum;
  }
  return 0;
}

export function total(items: Item[]): number {
  const sum = items.reduce((all, item) => all + item.price, 0);
  return sum - discount(sum);
}
"""
CASES = """\
describe("baskets", () => {
  it("small", () => assert.equal(total([{ price: 5 }]), 5));
  it("large", () => assert.equal(total([{ price: 200 }]), 180));
  it("plain", () => assert.ok(!process.env.BUG_HUNTER_RECORDER));
  it.skip("later", () => {});
});
"""
TYPESCRIPT_FOR_JEST = """\
const ts = require("typescript");
const compilerOptions = { module: "commonjs", inlineSourceMap: true, esModuleInterop: true };
exports.process = (text, fileName) => ({
  code: ts.transpileModule(text, { fileName, compilerOptions }).outputText,
});
"""
JAVASCRIPT = {
    "vitest": ("vitest run", 'import { describe, it } from "vitest";'),
    "vitest in threads": ("vitest run --pool=threads", 'import { describe, it } from "vitest";'),
    "jest": ("NODE_OPTIONS=--no-warnings jest", ""),
    "node": ("node --test", 'import { describe, it } from "node:test";'),
}


@pytest.mark.parametrize(("script", "imports"), JAVASCRIPT.values(), ids=JAVASCRIPT)
def test_typescript_is_traced_through_an_npm_script(repo, capfd, script, imports):
    packages = Path(installed("jest")).parent.parent
    can_strip = subprocess.run(
        ["node", "-e", "process.exit(+!process.features.typescript)"], check=False
    )
    if script == "node --test" and can_strip.returncode:
        pytest.skip("this Node does not run TypeScript")
    head = f'{imports}\nimport assert from "node:assert";\nimport {{ total }} from "./prices.ts";\n'
    manifest = {"scripts": {"test": script}, "jest": {"transform": {"ts$": "./transform.cjs"}}}
    repo.write({"prices.ts": PRICES, "prices.test.ts": head + CASES, ".gitignore": "node_modules"})
    repo.write({"package.json": json.dumps(manifest), "transform.cjs": TYPESCRIPT_FOR_JEST})
    repo.write({"broken.test.ts": 'import "./absent.ts";\n'})
    (repo.path / "node_modules").symlink_to(packages)
    run = record(repo.path, ["npm", "test"])
    assert outcomes(run) == {
        **dict.fromkeys(["baskets > small", "baskets > plain"], "passed"),
        **dict.fromkeys(["baskets > large", "broken.test.ts"], "failed"),
        "baskets > later": "skipped",
    }
    assert {each.id: each.cause for each in run.failures}["broken.test.ts"] == "load"
    assert (run.exit_status, run.problem) == (1, "")
    assert first_suspect(run, repo)[0] == "prices.ts::discount"
    unshared = {(fact.subject, fact.detail) for fact in run.traces.facts if not fact.passes}
    assert {(6, 7), (7, 0)} <= unshared
    printed = capfd.readouterr().err
    assert "large" in printed
    assert ".report" not in printed


def test_plain_javascript_is_traced_under_nodes_own_runner(repo):
    installed("node")
    prices = re.sub(r"(?s)interface.*?}|: (?:number|Item\[\])", "", PRICES)
    head = f'{JAVASCRIPT["node"][1]}\nimport assert from "node:assert";\n'
    head += 'import { total } from "./prices.mjs";\n'
    repo.write({"prices.mjs": prices, "prices.test.mjs": head + CASES})
    run = record(repo.path, ["node", "--test"])
    assert [each.id for each in run.failures] == ["prices.test.mjs::baskets > large"]
    assert run.traces.passing
    assert first_suspect(run, repo)[0] == "prices.mjs::discount"


def test_a_failure_alone_in_its_file_is_compared_with_another_file(repo):
    installed("node")
    head = f'{JAVASCRIPT["node"][1]}\nimport {{ half }} from "./half.mjs";\n'
    repo.write({"half.mjs": "export const half = (n) => n.valueOf() / 2;\n"})
    repo.write({"none.test.mjs": head + 'it("none", () => { half(null); });\n'})
    repo.write({"two.test.mjs": head + 'it("two", () => { half(2); });\n'})
    assert record(repo.path, ["node", "--test"]).traces.passing == 1


def test_a_title_with_control_characters_is_traced(repo):
    packages = Path(installed("vitest")).parent.parent
    head = f'{JAVASCRIPT["vitest"][1]}\nimport assert from "node:assert";\n'
    head += 'import { total } from "./prices.ts";\n'
    repo.write({"prices.ts": PRICES, ".gitignore": "node_modules"})
    repo.write({"prices.test.ts": head + CASES.replace("large", r"\0very\nlarge")})
    (repo.path / "node_modules").symlink_to(packages)
    assert len(record(repo.path, ["vitest", "run"]).traces.failures) == 1


SHOP_GO = """\
package shop

func discount(sum int) int {
	if sum > 100 {
		return sum
	}
	return 0
}

func Total(sum int) int { return sum - discount(sum) }
"""
TEST_GO = """\
package shop

import ("fmt"; "testing")

func TestQuiet(t *testing.T) { t.Log("hidden"); fmt.Println("printed"); Total(1) }

func TestLater(t *testing.T) { t.Skip() }

func TestBaskets(t *testing.T) {
	for _, row := range [][2]int{{5, 5}, {200, 180}} {
		t.Run(fmt.Sprint("of (", row[0], ")"), func(t *testing.T) {
			if got := Total(row[0]); got != row[1] {
				t.Errorf("got %d\\nwant %d", got, row[1])
			}
		})
	}
}
"""


def without_times(text):
    return re.sub(r"\d+\.\d+s", "", text)


@pytest.mark.parametrize("flags", ["", "-v"])
def test_go_is_traced_through_a_script_and_prints_as_usual(repo, capfd, flags):
    installed("go")
    repo.write({"go.mod": "module example.com/m\ngo 1.20\n", "none/none.go": "package none\n"})
    repo.write({"shop/shop.go": SHOP_GO, "shop/shop_test.go": TEST_GO})
    repo.write({"ok/ok_test.go": 'package ok\nimport "testing"\nfunc TestOk(*testing.T) {}\n'})
    command = ["sh", "-c", f"go version >/dev/null && go test -count=1 {flags} ./..."]
    plain = subprocess.run(command, cwd=repo.path, capture_output=True, text=True, check=False)
    run = record(repo.path, command)
    printed = capfd.readouterr().err.partition("bug-hunter: ")[0]
    assert without_times(printed) == without_times(plain.stdout)
    assert (run.exit_status, run.problem) == (plain.returncode, "")
    assert outcomes(run).items() >= {("TestLater", "skipped"), ("TestOk", "passed")}
    (traced,) = run.traces.failures
    assert traced.test == "example.com/m/shop::TestBaskets/of_(200)"
    assert first_suspect(run, repo)[0] == "shop/shop.go::discount"


def test_a_go_test_that_panics_is_traced(repo):
    installed("go")
    tests = "func TestA(t *testing.T) { Total(200) }\nfunc TestB(t *testing.T) { Total(1) }\n"
    repo.write(
        {
            "go.mod": "module m\ngo 1.20\n",
            "shop_test.go": f'package shop\nimport "testing"\n{tests}',
        }
    )
    repo.write({"shop.go": SHOP_GO.replace("return sum\n", "return 1 / (sum - 200)\n")})
    run = record(repo.path, ["go", "test"])
    assert outcomes(run) == {"TestA": "failed"}
    assert ([each.test for each in run.traces.failures], run.traces.passing) == (["m::TestA"], 1)


def test_a_go_subtest_that_panics_stands_for_its_parent(repo):
    installed("go")
    repo.write({"go.mod": "module m\ngo 1.20\n", "shop_test.go": TEST_GO})
    repo.write({"shop.go": SHOP_GO.replace("return sum\n", "return 1 / (sum - 200)\n")})
    first = localize(record(repo.path, ["go", "test"]), load_graph(repo.path))[0]
    assert (first.node_id, first.line, first.is_traced) == ("shop.go::discount", 5, True)
    assert first.tests == ["m::TestBaskets/of_(200)", "m::TestBaskets"]


ROWS_GO = "for _, row := range [][2]int{{5, 5}, {6, 6}, {0, 0}, {200, 180}, {-1, -1}} {\n%s\n}"
CHECK_GO = "if total(row[0]) != row[1] { t.Error(row) }"
TABLES_GO = {
    "a table": ROWS_GO % CHECK_GO,
    "a table that panics": ROWS_GO % CHECK_GO.replace("t.Error(", "t.Log(row); panic("),
    "checks in a row": "\n".join(
        f"if total({given}) != {wanted} {{ t.Fail() }}"
        for given, wanted in [(5, 5), (6, 6), (0, 0), (200, 180), (-1, -1)]
    ),
    "a table in a helper package": "testutil.Check(t, total)",
}


@pytest.mark.parametrize("body", TABLES_GO.values(), ids=TABLES_GO)
def test_the_rows_that_a_go_test_got_past_count_as_passing(repo, body):
    installed("go")
    odd = "func odd(n int) int {\n\tif n <= 0 {\n\t\treturn n\n\t}\n\treturn n\n}\n"
    helper = f"func Check(t *testing.T, total func(int) int) {{\n{TABLES_GO['a table']}\n}}\n"
    imports = 'import "testing"\n' + 'import "m/testutil"\n' * ("testutil" in body)
    test = f"func TestAll(t *testing.T) {{\ntotal := Total\n{body}\n}}\n"
    repo.write({"go.mod": "module m\ngo 1.20\n", "shop_test.go": f"package shop\n{imports}{test}"})
    repo.write({"shop.go": SHOP_GO.replace("return sum -", "return odd(sum) -") + odd})
    repo.write({"testutil/check.go": f'package testutil\nimport "testing"\n{helper}'})
    run = record(repo.path, ["go", "test", "."])
    assert run.traces.passing >= 2
    assert {function.file for function in run.traces.functions} == {"shop.go"}
    unshared = {run.traces.functions[f.function].line for f in run.traces.facts if not f.passes}
    assert unshared == {3}
    assert first_suspect(run, repo)[0] == "shop.go::discount"


def test_cargo_gives_a_result_for_each_test(repo, capfd):
    installed("cargo")
    source = "#[test]\nfn good() {}\n#[test]\nfn bad() { assert_eq!(1, 2); }\n"
    manifest = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
    repo.write({"Cargo.toml": manifest, "src/lib.rs": source})
    run = record(repo.path, ["cargo", "test", "--offline"])
    assert outcomes(run) == {"good": "passed", "bad": "failed"}
    assert (run.exit_status, run.failures[0].frames[-1][:2]) == (101, ("src/lib.rs", 4))
    printed = capfd.readouterr().err
    assert "test good ... ok" in printed
    assert '"reason"' not in printed
