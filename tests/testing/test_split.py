import pytest

from bug_hunter.testing.split import FileEdit, Splitter, inline_test_lines

FILES = ["conftest.py", "app/main.go", "apptest/run.go", "apptest/adapt/adapt_test.go"]
CODE = "use std::fmt;\n\npub fn double(n: i32) -> i32 {{\n    {}\n}}\n"
TESTS = "\n// Why.\n#[cfg(all(test, unix))]\nmod tests {{\n    #[test]\n    fn t() {{ {} }}\n}}\n"
BUG, FIX = CODE.format("n + 2"), CODE.format("n * 2")
OLD, NEW = TESTS.format("old()"), TESTS.format("new()")


@pytest.mark.parametrize(
    ("path", "is_for_tests"),
    [
        ("tests/data/a.txt", True),
        ("src/snapshots/a__b.snap", True),
        ("apptest/adapt/cases/one.txt", True),
        ("apptest/settings.json", False),
        ("app/page.html", False),
        ("CHANGELOG.md", False),
        ("docs/guide.md", False),
    ],
)
def test_data_belongs_to_the_code_around_it(path, is_for_tests):
    parts = Splitter(FILES).split([FileEdit(path, None, b"x")])
    assert (len(parts.tests), len(parts.product)) == (is_for_tests, not is_for_tests)


def inside(text):
    return f"mod inner {{\n{text}}}\n"


@pytest.mark.parametrize(
    ("old", "new", "between"),
    [
        (BUG + OLD, FIX + NEW, BUG + NEW),
        (BUG, FIX + NEW, BUG + NEW),
        (BUG + OLD, FIX, BUG),
        (BUG, BUG + NEW, BUG + NEW),
        (BUG + OLD, FIX + OLD, BUG + OLD),
        (inside(BUG), inside(FIX + NEW), inside(BUG + NEW)),
        (BUG, "#[cfg(not(test))]\n" + FIX, BUG),
        (BUG, BUG + '#[cfg(feature = "test")]\nfn f() {}\n', BUG),
    ],
)
def test_a_rust_file_is_split_at_its_inline_tests(old, new, between):
    old, new, between = old.encode(), new.encode(), between.encode()
    parts = Splitter([]).split([FileEdit("src/lib.rs", old, new)])
    assert parts.tests == [("src/lib.rs", old, between)] * (old != between)
    assert parts.product == [("src/lib.rs", between, new)] * (between != new)


def test_the_lines_of_inline_tests():
    assert inline_test_lines("src/lib.rs", (BUG + OLD).encode()) == [range(7, 13)]
