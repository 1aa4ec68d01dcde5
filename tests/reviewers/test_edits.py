import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.findings.edits import Edit, with_edits
from bug_hunter.reviewers.debate.fixes import is_rewrite

LINES = [
    "def average(items):",
    "    count = len(items)",
    "    mean = total(items) / count",
    "    return round(mean, 2)",
]


@pytest.mark.parametrize(
    ("fix", "expected"),
    [
        ("mean = total(items) / max(count, 1)", True),
        ("if not count:\n    return 0\nmean = total(items) / count", True),
        pytest.param("if not count:\n    return 0", False, id="a guard for above"),
        pytest.param("count = len(items) or 1", False, id="another line"),
        pytest.param("count = len(items) or 1\nmean = total(items) / count", False, id="more"),
        pytest.param("mean = total(items) / (count or 1)\nreturn round(mean, 2)", False),
        pytest.param("mean = total(...) / max(count, 1)", False, id="a sketch"),
    ],
)
def test_only_a_new_wording_of_the_line_may_replace_it(fix, expected):
    assert is_rewrite(LINES, 3, 3, fix) == expected


def test_a_line_of_the_range_that_the_fix_lacks_is_not_dropped():
    assert not is_rewrite(LINES, 2, 3, "mean = total(items) / max(count, 1)")


@given(
    st.lists(st.text("ab ", min_size=1), min_size=1),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["\n", "\r\n"]),
    st.data(),
)
def test_a_fix_changes_only_its_lines(lines, mark, ending, data):
    def saved(rows):
        return (mark + "".join(row + ending for row in rows)).encode()

    line = data.draw(st.integers(1, len(lines)))
    fixed = with_edits(saved(lines), [Edit(line, line, "x\ny\n")])
    assert fixed == saved([*lines[: line - 1], "x", "y", *lines[line:]])
