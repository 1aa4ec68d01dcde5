"""Sound files that only look broken, and markers that must not hide real code."""

import pytest

from bug_hunter.reviewers.analyzers import ast_grep, ruff
from support.analyzing import analyse_files

DATABRICKS = "# Databricks notebook source\n"
QT = '<?xml version="1.0"?>\n<!DOCTYPE TS>\n<TS><source>1) Open :(</source></TS>\n'
VIDEO = "G@\x11\x10".ljust(188, "\0") * 3
SOUND = {
    "cells.py": "# %%\n%matplotlib inline\n!pip install 'a\nfiles = !ls\nlen?\ndisplay(files)\n",
    "shell.py": "#%%\n%%bash\nfor f in *; do echo it's; done\n# %%\n%%time\nx = 1\nx == 1\n",
    "nested.py": "# In[1]:\nfor n in range(3):\n    !echo {n} \\\n  more\nawait n\nget_ipython()\n",
    "captured.py": "# %%\n%%capture out\nprint(1)\n# %%\nout.show()\n",
    "operators.py": "# %%\na = 1\nb = (a\n     %a\n     != a)\nc = a \\\n    %a\n",
    "light.py": "# ---\n# jupyter:\n#   jupytext:\n# ---\n%load_ext autoreload\ndisplay(1)\n",
    "job.py": f"{DATABRICKS}display(spark.table(dbutils.widgets.get('t')))\n",
    "{{cookiecutter.name}}/a.py": "import {{ cookiecutter.name }}\nx = {{ cookiecutter.x }}\n",
    "gen/a.py": "{% if a %}\ndef f(): ...\n{% else %}\ndef f(): ...\n{% endif %}\n",
    "templates/a.py": "class ${name}View:\n    size = <%= size %>\n",
    "templates/a.js": "<% if (a) { %>\nrun(\n<% } else { %>\nstart(\n<% } %>\n1)\n",
    "flow.js": "/**\n * @flow\n */\nexport const f = (a: {| b: ?T |}) => /\\(/.test(a)\n",
    "A.vue": '<template>(</template>\n<script setup generic="T extends A<B>">\nref(1)\n</script>\n',
    "A.svelte": "<script>\n$: b = $store\n</script>\n{#if b}:({/if}\n",
    "app_de.ts": QT,
    "tiles.tsx": '<?xml version="1.0"?>\n<tileset name="(a"/>\n',
    "clip.ts": VIDEO,
}
SHELL = "import os\ndef ping(host):\n    {}os.system('ping ' + host)\n"
QUERY = "export function f(db, n) { db.query('SELECT a FROM t WHERE n = ' + n) }\n"


@pytest.mark.parametrize("reviewer", [ruff, ast_grep])
def test_sound_files_give_no_finding_and_none_is_missed(review, reviewer):
    result = review(reviewer, {}, SOUND, distrust=True)
    assert result["findings"] == []
    assert "missed" not in result["reviewers"][0]


def test_bugs_are_found_behind_every_marker():
    files = {
        "magic.py": ("# %%\n%matplotlib inline\n" + SHELL.format(""), 5, "S605"),
        "timed.py": ("# %%\n" + SHELL.format("%time "), 4, "S605"),
        "operand.py": ("# %%\nimport os\ndef f(a):\n    os.system('ls %s'\n%a)\n", 4, "S605"),
        "after.py": ("# %%\n%%bash\nls\n# %%\nprint(totl)\n", 5, "F821"),
        "job.py": (f"{DATABRICKS}print(sprak)\n", 2, "F821"),
        "broken.py": ("# %%\n%time\ndef f(:\n", 3, "syntax-error"),
        "plain.py": ("import os\n%matplotlib inline\n", 2, "syntax-error"),
        "quoted.py": ("a = '''\n{% b %}\n'''\ndef f(:\n", 4, "syntax-error"),
        "templates/plain.py": ("def f(:\n", 1, "syntax-error"),
        "templates/a.py": ("{% if a %}\n" + SHELL.format(""), 4, "S605"),
        "flow.js": (f"// @flow\ntype A = {{| a: ?string |}};\n{QUERY}", 3, "js-sql-injection"),
        "merge.js": ("// @flow\n<<<<<<< a\nf()\n=======\ng()\n>>>>>>> b\n", 2, "syntax-error"),
        "late.js": ("f(1\n// @flow\n", 1, "syntax-error"),
        "A.vue": (f"<template>\n</template><script>\n{QUERY}</script>", 3, "js-sql-injection"),
        "cast.ts": (f"<TS>1;\n{QUERY}// </TS>", 2, "js-sql-injection"),
    }
    texts = {path: text.encode() for path, (text, *_) in files.items()}
    tools = (ruff.Ruff(), ast_grep.AstGrep())
    found = [f for tool in tools for f in analyse_files(tool, texts)["findings"]]
    accepted = {(f["file"], f["line"], f["rule"]) for f in found if f["confidence"] > 0.7}
    assert accepted == {(path, *place) for path, (_, *place) in files.items()}


def test_in_ci_a_module_is_not_excused_by_a_new_marker(places):
    after = {"a.py": f"{DATABRICKS}x = spark\n"}
    assert places(ruff, {"a.py": "x = 1\n"}, after, distrust=True) == [("a.py", 2, "F821")]


def test_no_fix_is_made_of_a_stand_in():
    [finding] = analyse_files(ruff.Ruff(), {"a.py": b"# %%\n%time a = str() is 'a'\n"})["findings"]
    assert "fix_replaces_lines" not in finding


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
def test_line_endings_make_no_difference(ending):
    texts = {path: text for path, text in SOUND.items() if path.endswith(".py")}
    texts["bug.py"] = "# %%\n%time\n" + SHELL.format("")
    texts["twice.py"] = "# a comment\ndef f(): ...\ndef f(): ...\n"
    files = {path: text.replace("\n", ending).encode() for path, text in texts.items()}
    result = analyse_files(ruff.Ruff(), files)
    found = [(f["file"], f["rule"]) for f in result["findings"]]
    assert found == [("bug.py", "S605"), ("twice.py", "F811")]
    assert "missed" not in result["reviewers"][0]
