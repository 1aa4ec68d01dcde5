import pytest

from bug_hunter.reviewers.analyzers import ast_grep, ruff
from support.analyzing import analyse_files

EVAL = "export const f = (a) => eval(a)"
MARKED = [
    (ruff, "a.py", "print(totl)  # noqa\n"),
    (ruff, "a.py", "print(totl)  # noqa: E501, F821\n"),
    (ruff, "a.py", "# ruff: ignore[undefined-name]\nprint(totl)\n"),
    (ruff, "a.py", "# ruff: noqa: F821\n\nprint(totl)\n"),
    (ruff, "a.py", "# ruff: disable[F821]\n\nprint(totl)\n# ruff: enable[F821]\n"),
    (ast_grep, "a.py", "def f(c, n):\n    c.execute('DELETE FROM ' + n)  # noqa: S608\n"),
    (ast_grep, "a.js", f"// ast-grep-ignore: js-code-injection\n{EVAL}\n"),
    (ast_grep, "a.js", f"{EVAL} // eslint-disable-line no-eval\n"),
]


@pytest.mark.parametrize(("reviewer", "path", "code"), MARKED)
def test_new_marker_counts_only_outside_ci(places, reviewer, path, code):
    assert places(reviewer, {}, {path: code}) == []
    assert len(places(reviewer, {path: ""}, {path: code}, distrust=True)) == 1


def test_markers_for_other_rules_or_lines_silence_nothing():
    code = b"# ruff: disable[F821]\n# ruff: enable[F821]\na  # noqa: E501\nx = 1  # noqa\nb\n"
    assert [f["line"] for f in analyse_files(ruff.Ruff(), {"a.py": code})["findings"]] == [3, 5]


def test_marker_of_the_base_covers_its_own_code_only(places):
    before = {"a.py": "import os\nos.sep  # noqa\n", "a.js": "// ast-grep-ignore\nlet a\n"}
    assert places(ruff, before, {"a.py": "os.sep  # noqa\n"}, distrust=True) == []
    after = {"a.js": f"// ast-grep-ignore\n{EVAL}\nlet a\n"}
    assert places(ast_grep, {}, after, distrust=True) == [("a.js", 2, "js-code-injection")]
