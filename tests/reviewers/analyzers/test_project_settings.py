"""What a reviewed project may tell the analyzers, and what it may not."""

import pytest

from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.reviewers.analyzers import ast_grep, ruff

CONFIG = {"bug-hunter.yaml": "rules: [rules]\n"}
RULE = """\
id: no-legacy
language: TypeScript
severity: error
message: $CALL loses orders
files: [src/**]
metadata: {type: concurrency, severity: Critical, confidence: 0.9}
rule: {pattern: legacy($A), all: [pattern: $CALL]}
fix: modern($A)
"""
USE = "import { legacy } from 'a'\nlegacy(1)\n"


def test_settings_of_the_tools_switch_nothing_off(places, monkeypatch):
    monkeypatch.setenv("RUFF_OUTPUT_FILE", "elsewhere")
    settings = {"ruff.toml": "lint.ignore = ['ALL']\nexclude = ['*']\n", ".ignore": "*\n"}
    assert places(ruff, settings, {"a.py": "print(totl)\n"}) == [("a.py", 1, "F821")]


def test_rule_can_be_disabled(places):
    assert places(ruff, {"bug-hunter.yaml": "disable_rules: [F821]\n"}, {"a.py": "totl\n"}) == []


def test_declared_builtins_count_unless_ci_sees_the_change_declare_them(places):
    after = {"pyproject.toml": "[tool.ruff]\nbuiltins = ['gettext']\n", "a.py": "gettext('a')\n"}
    assert places(ruff, {}, after) == []
    assert len(places(ruff, {"pyproject.toml": "", "a.py": ""}, after, distrust=True)) == 1


def test_syntax_newer_than_the_project_supports(places):
    before = {"pyproject.toml": "[project]\nrequires-python = '>=3.9'\n"}
    after = {"a.py": "match 1:\n    case 1: ...\n"}
    assert places(ruff, before, after) == [("a.py", 1, "python-version")]


def test_change_may_drop_an_old_python_and_use_new_syntax(places):
    project = "[project]\nrequires-python = '>=3.{}'\n"
    after = {"pyproject.toml": project.format(10), "a.py": "match 1:\n    case 1: ...\n"}
    assert places(ruff, {"pyproject.toml": project.format(9)}, after, distrust=True) == []


def test_globals_of_the_project_are_not_undefined(places):
    before = {"env.d.ts": "declare const VERSION: string\n", "boot.js": "window.shop = {}\n"}
    after = {"a.ts": "export const a: Missing = [VERSION, shop,\n  shelf]\n"}
    assert places(ast_grep, before, after) == [("a.ts", 2, "js-undefined-name")]


def test_users_rule_has_its_paths_grades_and_fix(review):
    result = review(ast_grep, CONFIG | {"rules/a.yml": RULE}, {"src/a.ts": USE, "lib/a.ts": USE})
    assert result["findings"] == [
        {
            "file": "src/a.ts",
            "line": 2,
            "end_line": 2,
            "type": "concurrency",
            "severity": "critical",
            "confidence": 0.9,
            "description": "legacy(1) loses orders",
            "agent": "ast-grep",
            "rule": "no-legacy",
            "fix_code": "modern(1)",
            "fix_replaces_lines": True,
        }
    ]


def test_users_rule_for_another_language(places):
    rule = "id: no-eval\nlanguage: ruby\nrule: {pattern: eval($A)}\n"
    before = CONFIG | {"rules/a.yml": f"{RULE}---\n{rule}"}
    assert places(ast_grep, before, {"a.rb": "eval(a)\n"}) == [("a.rb", 1, "no-eval")]


def test_ci_takes_users_rules_from_the_base(places):
    after = {"rules/a.yml": None, "src/a.ts": USE}
    found = places(ast_grep, CONFIG | {"rules/a.yml": RULE}, after, distrust=True)
    assert found == [("src/a.ts", 2, "no-legacy")]


@pytest.mark.parametrize(
    ("rule", "error", "message"),
    [
        (RULE.replace("0.9", ".nan"), InputError, "metadata.confidence"),
        ("- a list\n", InputError, "rules/mine.yml"),
        ("id: a\nlanguage: go\nrule: {kind: no_such_kind}\n", IncompleteError, "mine"),
    ],
)
def test_bad_rule_is_an_error_that_names_it(review, rule, error, message):
    with pytest.raises(error, match=message):
        review(ast_grep, CONFIG | {"rules/mine.yml": rule}, {"src/a.ts": USE})


def test_folder_without_rules_is_an_error(review):
    with pytest.raises(InputError, match="no ast-grep rule"):
        review(ast_grep, CONFIG, {"src/a.ts": USE})
