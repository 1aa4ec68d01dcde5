import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bug_hunter.change.collect import change_from_diff
from bug_hunter.core.config import Config
from bug_hunter.core.errors import IncompleteError
from bug_hunter.reviewers.analyzers import ast_grep, ruff, running
from bug_hunter.reviewers.request import ReviewRequest
from support.analyzing import analyse_files

SHELL = "import os\ndef ping(host):\n    os.system('ping ' + host)\n"
OTHER = "def trace(host):\n    os.system('trace ' + host)\n"


def test_removed_import_is_blamed_on_the_untouched_use(places):
    before = {"a.py": "import os\n\nprint(os.sep)\n", "a.js": "import a from 'a'\n\na()\n"}
    assert places(ruff, before, {"a.py": "\nprint(os.sep)\n"}) == [("a.py", 2, "F821")]
    assert places(ast_grep, {}, {"a.js": "\na()\n"}) == [("a.js", 2, "js-undefined-name")]


def test_changed_assignment_is_blamed_on_the_untouched_call(places):
    code = "def f(c, n):\n    q = {}\n    c.execute(q)\n"
    before, after = code.format("'SELECT a FROM t'"), code.format("'SELECT a FROM t WHERE ' + n")
    assert places(ast_grep, {"a.py": before}, {"a.py": after}) == [("a.py", 3, "py-sql-injection")]


@pytest.mark.parametrize(
    "after",
    [
        {"a.py": f"# A comment\n\n{SHELL}"},
        {"a.py": SHELL.replace("    os", "    if host:\n        os")},
        {"a.py": SHELL.replace("'ping ' + host", '\n        "ping " + host,\n    ')},
        {"a.py": SHELL.replace("\n", "\r\n")},
        {"a.py": None, "b.py": SHELL},
        {"a.py": "x = 1\n", "b.py": SHELL},
    ],
    ids=["moved", "indented", "formatted", "crlf", "renamed", "other file"],
)
def test_old_bug_is_not_the_changes(places, after):
    assert places(ruff, {"a.py": SHELL}, after) == []


def test_new_bug_beside_an_old_one_and_a_copy_of_it_are_reported(places):
    after = SHELL + OTHER + "def again(host):\n    os.system('ping ' + host)\n"
    assert places(ruff, {"a.py": SHELL}, {"a.py": after}) == [("a.py", n, "S605") for n in (5, 7)]


def test_file_made_unparsable_is_one_finding_and_not_reviewed(review):
    result = review(ruff, {"a.py": SHELL}, {"a.py": f"{SHELL}def (:\n)(\n", "b.py": "x = 1\n"})
    assert [(f["rule"], f["severity"]) for f in result["findings"]] == [
        ("syntax-error", "critical")
    ]
    assert result["reviewers"][0]["files"] == ["b.py"]


def test_file_that_was_unparsable_is_judged_on_added_lines_only(places):
    assert places(ruff, {"a.py": f"{SHELL}(\n"}, {"a.py": f"{SHELL}(\n\n"}) == []
    assert places(ruff, {}, {"a.py": SHELL + OTHER}) == [("a.py", 5, "S605")]


def test_minified_file_and_file_without_a_checkout_are_missed(review):
    record = review(ast_grep, {}, {"a.js": "f();" * 5000})["reviewers"][0]
    assert (record["files"], record["missed"]) == ([], ["a.js"])

    change = change_from_diff(b"--- a/a.py\n+++ b/a.py\n@@ -5 +5 @@\n-a\n+b\n", "a.diff", None)
    record = ruff.review(ReviewRequest(change, Config()))["reviewers"][0]
    assert (record["files"], record["missed"]) == ([], ["a.py"])


def test_tool_is_needed_only_when_a_file_is_for_it(review, monkeypatch, tmp_path):
    monkeypatch.setattr(running, "find_tool", lambda name: str(tmp_path / name))
    assert review(ruff, {}, {"a.go": "package a\n"})["reviewers"][0]["status"] == "ok"
    with pytest.raises(IncompleteError, match="ruff could not run"):
        review(ruff, {}, {"a.py": SHELL})


def test_tools_are_found_without_path_and_outside_the_scripts_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(running.sysconfig, "get_path", lambda name: str(tmp_path))
    assert analyse_files(ruff.Ruff(), {"a.py": SHELL.encode()})["findings"]


def test_awkward_names_and_encodings_give_the_same_finding():
    code = SHELL.encode()
    files = dict.fromkeys([".hid/a.py", "build/é b.py", "venv/A.PY", "../a.py", "a.pyw"], code)
    files |= {
        "bom.py": b"\xef\xbb\xbf" + code.replace(b"\n", b"\r\n"),
        "latin.py": code.replace(b"ping ", b"\xe9 "),
        "run": code.replace(b"import", b"#!/usr/bin/env python3\rimport"),
    }
    found = analyse_files(ruff.Ruff(), files)["findings"]
    assert [(f["file"], f["line"]) for f in found] == [(path, 3) for path in sorted(files)]


def test_security_rules_spare_tests_and_logic_rules_do_not():
    code = f"{SHELL}print(totl)\n".encode()
    files = dict.fromkeys(["app.py", "scripts/a.py", "tests/a.py"], code)
    found = analyse_files(ruff.Ruff(), files)["findings"]
    assert {f["file"]: f["severity"] for f in found if f["rule"] == "S605"} == {
        "app.py": "critical",
        "scripts/a.py": "major",
    }
    assert [f["file"] for f in found if f["rule"] == "F821"] == list(files)


@pytest.mark.parametrize(
    ("analyzer", "path", "code"),
    [
        (ruff.Ruff(), "a.py", "é = 1\ndef f(é, s=[]):\n    '''Doc.'''\n    s.append(é)\n"),
        (ruff.Ruff(), "a.py", "def f(é):\n    return é is 'é'"),
        (ast_grep.AstGrep(), "a.ts", "let é = 1\nif (é = 2) {\n  é++\n}\n"),
        (ast_grep.AstGrep(), "a.go", "package a\nfunc f() {\n\tm.Lock()\n\tdefer m.Lock()\n}\n"),
    ],
)
def test_exact_fix_replaces_its_lines_and_mends_the_bug(analyzer, path, code):
    [finding] = analyse_files(analyzer, {path: code.encode()})["findings"]
    assert finding["fix_replaces_lines"]
    lines = code.split("\n")
    lines[finding["line"] - 1 : finding["end_line"]] = [finding["fix_code"]]
    result = analyse_files(analyzer, {path: "\n".join(lines).encode()})
    assert (result["findings"], result["reviewers"][0]["files"]) == ([], [path])


def test_long_chains_of_assignments_end():
    steps = "    if n:\n        q = q + q + ' '\n" * 300
    code = f"def f(c, n):\n    q = 'SELECT a FROM t WHERE n = ' + n\n{steps}    c.execute(q)\n"
    code += "def g(c, n):\n    c.execute('SELECT a FROM t WHERE n = ' + n" + " + 'a'" * 2000 + ")\n"
    assert len(analyse_files(ast_grep.AstGrep(), {"a.py": code.encode()})["findings"]) == 2


PIECES = [
    *"(){}[]\n\r\0'\"`é:=+,. ",
    "def f(a):",
    "eval(a)",
    "db.query(",
    "import os",
    "os.system(",
]


@settings(max_examples=5)
@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join), min_size=20, max_size=20))
def test_any_text_gives_findings_on_lines_that_exist(texts):
    files = {f"{n}{end}": t.encode() for n, t in enumerate(texts) for end in (".py", ".js")}
    for analyzer in (ruff.Ruff(), ast_grep.AstGrep()):
        for finding in analyse_files(analyzer, files)["findings"]:
            assert 1 <= finding["line"] <= files[finding["file"]].count(b"\n") + 1


def test_a_nul_does_not_hide_a_source_file(places, review):
    code = '// \0\nexport function f(db, n) { db.query("SELECT a FROM t WHERE n = " + n); }\n'
    assert places(ast_grep, {}, {"a.js": code}) == [("a.js", 2, "js-sql-injection")]
    padded = {"b.js": code.replace("\0", "\0" * 99), "logo.png": "\0" * 9}
    assert review(ast_grep, {}, padded, distrust=True)["reviewers"][0]["missed"] == ["b.js"]


@pytest.mark.parametrize("distrust", [False, True])
def test_a_new_ts_ignore_counts_only_outside_ci(review, distrust):
    code = {"a.ts": "// @ts-ignore\nexport const a = missing;\n"}
    found = review(ast_grep, {}, code, distrust=distrust)["findings"]
    assert [f["confidence"] for f in found] == [0.9] * distrust


@pytest.mark.parametrize("origin", ["tests/a.py", "scripts/a.py"])
def test_bug_pasted_into_the_product_from_a_lenient_place_is_new(places, origin):
    before = {origin: SHELL, "a.py": "x = 1\n"}
    assert places(ruff, before, {origin: "y = 2\n", "a.py": SHELL}) == [("a.py", 3, "S605")]


def test_request_input_is_critical_in_a_folder_of_scripts():
    code = b"import os\ndef ping(request):\n    os.system('ping ' + request.args['host'])\n"
    [finding] = analyse_files(ruff.Ruff(), {"scripts/web.py": code})["findings"]
    assert finding["severity"] == "critical"


def test_only_the_test_module_of_a_rust_file_is_relaxed_and_the_record_says_so(review):
    bug = 'fn f(n: &str) { Command::new("sh").arg("-c").arg(format!("ls {}", n)); }\n'
    code = f"#[cfg(test)]\nmod a {{}}\n{bug}#[cfg(test)]\nmod b {{\n{bug}}}\n"
    result = review(ast_grep, {}, {"src/a.rs": code, "src/b.rs": "", "tests/c.rs": bug})
    assert [(f["file"], f["line"]) for f in result["findings"]] == [("src/a.rs", 3)]
    assert result["reviewers"][0]["relaxed"] == ["src/a.rs", "tests/c.rs"]


def test_names_that_the_bundler_injects_are_not_undefined(places):
    config = "import path from 'path'\nconst define = { BUILD_ID: 1 }\nf(`import h from 'h'`)\n"
    after = {"a.js": "export const a = [BUILD_ID, h,\n  path]\n"}
    assert places(ast_grep, {"vite.config.js": config}, after) == [("a.js", 2, "js-undefined-name")]


def test_deliberate_python_is_not_accepted():
    forward = "class A:\n    b: B\nclass B: ...\n"
    files = {
        "test/perf/row.py": "def contains(row):\n    1 in row\n",
        "test/a.py": "def f(a):\n    with a.expect_deprecated():\n        a == 1\n",
        "test/test_py314.py": forward,
        "test/b.py": "def f(a):\n    with a.raises():\n        a(lambda: B())\n",
        "forward.py": forward,
        "perf/limits.py": "def f(a):\n    a.size == 1\n",
    }
    found = analyse_files(ruff.Ruff(), {path: text.encode() for path, text in files.items()})
    accepted = [f["file"] for f in found["findings"] if f["confidence"] > 0.6]
    assert accepted == ["forward.py", "perf/limits.py"]


def test_module_that_still_does_not_parse_is_missed(review):
    before = dict.fromkeys(["a.py", "tests/a.py"], "print 'a'\n")
    result = review(ruff, before, dict.fromkeys(before, f"print 'a'\n{SHELL}"))
    assert result["reviewers"][0]["missed"] == ["a.py"]


def test_submodule_may_be_exported_without_an_import(places):
    after = {"p/__init__.py": "__all__ = [\n'filters',\n'gone']\n"}
    assert places(ruff, {"p/filters.py": "x = 1\n"}, after) == [("p/__init__.py", 3, "F822")]


def test_an_assigned_getattr_may_provide_any_export(places):
    code = "from lazy import attach\n__all__ = ['later']\n__getattr__ = attach(__name__)\n"
    assert places(ruff, {}, {"p/__init__.py": code}) == []


def test_input_of_a_test_need_not_run(review):
    after = {"tests/data/a.py": "f(x)\n", "tests/fixtures/db.py": "import pytest\nf()\n"}
    accepted = [f["file"] for f in review(ruff, {}, after)["findings"] if f["confidence"] > 0.5]
    assert accepted == ["tests/fixtures/db.py"]


def test_await_before_brackets_is_no_name(places):
    code = "export async function f(a) {\n  return await (await a()).text()\n}\nawait (f)(1)\n"
    assert places(ast_grep, {}, {"a.js": code}) == []
