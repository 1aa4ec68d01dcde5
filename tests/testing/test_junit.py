"""The files in reports/ are what each runner wrote for a toy project, with fewer foreign frames."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.core.errors import InputError
from bug_hunter.testing.junit import read_junit
from bug_hunter.testing.stack_traces import ProjectFiles, project_frames

REPORTS = Path(__file__).parent / "reports"
JAVA, JAVA_TEST = "src/main/java/com/shop/Cart.java", "src/test/java/com/shop/CartTest.java"
FILES = ProjectFiles(
    Path("/home/shop"),
    [
        *("shop/price.py", "tests/test_p.py", "tests/test_bad.py"),
        *("src/price.js", "test/price.test.js", "src/cart.ts", "test/cart.spec.ts"),
        *("test/broken.spec.ts", "cart/cart.go", "cart/cart_test.go", "till/cart_test.go"),
        *("testing.go", "src/lib.rs", "my app/(shop)/page.tsx", JAVA, JAVA_TEST),
        *("lib/cart.rb", "src/Cart.php"),
    ],
)


def read(path):
    return {result.id: result for result in read_junit([path], FILES).results}


def places(frames):
    return [f"{frame.file}:{frame.line}" for frame in frames]


@pytest.mark.parametrize(
    ("runner", "test", "frames", "message"),
    [
        (
            "pytest",
            "tests/test_p.py::TestP::test_t[Z.x]",
            ["tests/test_p.py:6", "shop/price.py:8"],
            "ValueError: no",
        ),
        ("pytest", "tests/test_bad.py", ["tests/test_bad.py:1"], "ModuleNotFoundError"),
        ("jest", "price rate of unknown", ["test/price.test.js:4", "src/price.js:2"], "TypeError"),
        (
            "vitest",
            "test/cart.spec.ts::cart > sums",
            ["test/cart.spec.ts:4", "src/cart.ts:3"],
            "Cannot read",
        ),
        ("vitest", "test/broken.spec.ts", ["test/broken.spec.ts:1"], "Cannot find module"),
        (
            "gotestsum",
            "example.com/shop/cart::TestFirst",
            ["cart/cart_test.go:14", "cart/cart.go:6"],
            "panic: runtime error",
        ),
        (
            "gotestsum",
            "example.com/shop/cart::TestTotal/empty_cart",
            ["cart/cart_test.go:9"],
            "cart_test.go:9: got 1",
        ),
        ("nextest", "shop::tests::empty", ["src/lib.rs:7", "src/lib.rs:2"], "index out of bounds"),
        (
            "junit5",
            "com.shop.CartTest::empty()",
            [f"{JAVA_TEST}:4", f"{JAVA}:5", f"{JAVA}:4", f"{JAVA}:7"],
            "no items",
        ),
    ],
)
def test_real_reports(runner, test, frames, message):
    result = read(REPORTS / f"{runner}.xml")[test]
    assert (result.outcome, places(result.frames)) == ("failed", frames)
    assert result.message.startswith(message)


def test_passes_and_skips():
    results = read(REPORTS / "jest.xml")
    assert results["price rate of A"].outcome == "passed"
    assert results["price later"].outcome == "skipped"


def test_a_go_test_does_not_fail_again_for_its_subtest():
    assert "example.com/shop/cart::TestTotal" not in read(REPORTS / "gotestsum.xml")


@pytest.mark.parametrize(
    ("trace", "expected"),
    [
        ('  File "C:\\ci\\shop\\price.py", line 3, in rate', ["shop/price.py:3"]),
        ("/venv/lib/python3.11/site-packages/shop/price.py:3: in rate", ["shop/price.py:3"]),
        ("    at Page (/ci/my app/(shop)/page.tsx:7:1)", ["my app/(shop)/page.tsx:7"]),
        ("    at file:///ci/my%20app/(shop)/page.tsx:7:1", ["my app/(shop)/page.tsx:7"]),
        ("    at f (/ci/node_modules/x/src/price.js:1:1)", []),
        ("    cart_test.go:9: in which of two packages?", []),
        ("        \tError Trace:\t/ci/till/cart_test.go:12", ["till/cart_test.go:12"]),
        ("# ./lib/cart.rb:3:in `total'", ["lib/cart.rb:3"]),
        ("Failed asserting that 1 is 3.\n\n/ci/src/Cart.php:9\n", ["src/Cart.php:9"]),
    ],
)
def test_paths_of_other_machines(trace, expected):
    assert places(project_frames(trace, FILES)) == expected


@given(st.text(alphabet=' \t\n:()/\\.19"❯atFilepyjsgo', max_size=80))
def test_any_text_is_a_trace_without_project_frames(text):
    assert project_frames(text, FILES) == []


def write(tmp_path, cases, name="r.xml"):
    (tmp_path / name).write_text(f"<testsuite>{cases}</testsuite>", encoding="utf-8")
    return tmp_path / name


def test_a_pass_on_retry_is_flaky(tmp_path):
    go = '<testcase classname="x/cart" name="TestA">'
    cases = f"""<testcase name="a"><flakyFailure/></testcase>
        {go}<failure>cart_test.go:9: no</failure></testcase>{go}</testcase>
        <testcase name="twin"><failure/></testcase><testcase name="twin"/>"""
    outcomes = {test: result.outcome for test, result in read(write(tmp_path, cases)).items()}
    assert outcomes == {"a": "flaky", "x/cart::TestA": "flaky", "twin": "failed"}


def test_a_failure_in_any_report_stands(tmp_path):
    failed = write(tmp_path, '<testcase name="a"><error/></testcase>', "1.xml")
    passed = write(tmp_path, '<testcase name="a"/>', "2.xml")
    for reports in [failed, passed], [passed, failed]:
        assert [result.outcome for result in read_junit(reports, FILES).results] == ["failed"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(tmp_path, encoding):
    text = (REPORTS / "vitest.xml").read_text("utf-8")
    (tmp_path / "r.xml").write_text(text, encoding, newline="\r\n")
    assert read(tmp_path / "r.xml") == read(REPORTS / "vitest.xml")


@pytest.mark.parametrize("content", ["", "<testsuite><testcase", "<coverage/>"])
def test_what_is_no_report_is_refused_by_name(tmp_path, content):
    (tmp_path / "bad.xml").write_text(content)
    with pytest.raises(InputError, match=r"bad\.xml"):
        read(tmp_path / "bad.xml")


def test_a_report_without_tests_is_not_a_green_run(tmp_path):
    assert "no test cases" in read_junit([write(tmp_path, "")], FILES).problem


def test_code_that_could_not_be_built_or_loaded_says_so(tmp_path):
    (tmp_path / "report.xml").write_text("""<testsuite>
<testcase name="TestMain">
<failure message="Failed">FAIL\tshop/cart [build failed]</failure></testcase>
<testcase name="load">
<failure message="Missing">  File: /home/shop/src/cart.ts:1:30</failure></testcase>
</testsuite>""")
    results = read(tmp_path / "report.xml")
    assert results["TestMain"].message == "shop/cart [build failed]"
    assert places(results["load"].frames) == ["src/cart.ts:1"]
