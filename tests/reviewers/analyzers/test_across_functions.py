"""What takes more than one function, or more than one file, to see."""

import pytest

from bug_hunter.reviewers.analyzers import ast_grep

RUN = "def run(cursor, sql):\n    cursor.execute(sql)\n"
SHELL = 'const { exec } = require("child_process");\nfunction sh(line) { exec(line); }\n'
GO = "package a\n\nfunc f(n int) int {\n\treturn n + limit\n}\n"


@pytest.mark.parametrize(
    ("name", "before", "added", "rule"),
    [
        ("a.py", RUN, 'def f(c, n): run(c, f"DELETE FROM t WHERE n = {n}")', "py-sql-injection"),
        (
            "a.py",
            RUN,
            'def f(c, n): run(c, sql="DELETE FROM t WHERE n = " + n)',
            "py-sql-injection",
        ),
        ("a.py", RUN, 'def f(c, n): run(c, "DELETE FROM t")', None),
        ("a.py", RUN, 'def f(c, n): c.run(c, f"DELETE FROM t WHERE n = {n}")', None),
        ("a.js", SHELL, "function f(d) { sh(`ls ${d}`); }", "js-command-injection"),
        ("a.js", SHELL, 'function f(d) { sh("ls"); }', None),
    ],
)
def test_a_new_caller_of_a_wrapper_is_blamed(places, name, before, added, rule):
    found = places(ast_grep, {name: before}, {name: f"{before}{added}\n"})
    assert found == ([(name, 3, rule)] if rule else [])


@pytest.mark.parametrize(("argument", "count"), [("name", 1), ("'admin'", 0), ("int(name)", 0)])
def test_a_query_that_a_helper_builds_is_followed(places, argument, count):
    helper = 'def query(n):\n    return f"SELECT a FROM t WHERE n = {n}"\n'
    code = f"{helper}def f(cursor, name):\n    cursor.execute(query({argument}))\n"
    assert places(ast_grep, {}, {"a.py": code}) == [("a.py", 4, "py-sql-injection")] * count


@pytest.mark.parametrize(
    ("sibling", "count"),
    [("const (\n\tfirst, limit = 1, 2\n)", 0), ("func g() { limit := 1; _ = limit }", 1)],
)
def test_a_go_name_may_be_declared_by_its_package(places, sibling, count):
    found = places(ast_grep, {"a/b.go": f"package a\n\n{sibling}\n"}, {"a/a.go": GO})
    assert found == [("a/a.go", 4, "undefined-name")] * count
