"""Every rule against its examples, with the real tools. One run serves a whole language."""

import re
from functools import cache
from pathlib import Path

import pytest
import yaml

from bug_hunter.core.config import Config
from bug_hunter.core.contracts import FINDING_TYPES, SEVERITIES
from bug_hunter.languages import LANGUAGES
from bug_hunter.reviewers import hub_rules
from bug_hunter.reviewers.analyzers.ast_grep import AstGrep, built_in_rules
from bug_hunter.reviewers.analyzers.checks import CHECKS
from bug_hunter.reviewers.analyzers.hits import Rule, rule_from, rule_table
from bug_hunter.reviewers.analyzers.ruff import Ruff
from bug_hunter.reviewers.analyzers.source import SUFFIXES
from support import ROOT
from support.analyzing import analyse_files

FAMILIES = ("python", "javascript", "go", "rust", "java")


@cache
def examples(language):
    family = LANGUAGES[language].family
    text = (Path(__file__).with_name("examples") / f"{family}.yml").read_text(encoding="utf-8")
    return yaml.safe_load(text)


def example_files(language, rule, kind):
    codes = enumerate(examples(language)[rule][kind])
    return {f"src/{rule}/{kind}{n}{SUFFIXES[language][0]}": f"{code}\n" for n, code in codes}


@cache
def accepted(language):
    files = {
        path: code.encode()
        for rule in examples(language)
        for kind in ("invalid", "valid")
        for path, code in example_files(language, rule, kind).items()
    }
    findings = [f for tool in (Ruff(), AstGrep()) for f in analyse_files(tool, files)["findings"]]
    return [f for f in findings if f["confidence"] >= Config().threshold]


@cache
def ast_grep_rules(family):
    documents = yaml.safe_load_all(built_in_rules(family))
    return {document["id"].partition("@")[0]: document["metadata"] for document in documents}


def all_rules():
    own = [rule_from(*pair) for family in FAMILIES for pair in ast_grep_rules(family).items()]
    return [*own, *rule_table("ruff-rules").values(), *rule_table("general").values()]


@pytest.mark.parametrize(
    ("language", "rule"), [(language, rule) for language in SUFFIXES for rule in examples(language)]
)
def test_rule_reports_each_invalid_example_once_and_no_valid_one(language, rule):
    files = example_files(language, rule, "invalid") | example_files(language, rule, "valid")
    found = [f for f in accepted(language) if f["rule"] == rule and f["file"] in files]

    assert [files[f["file"]] for f in found] == [c for p, c in files.items() if "/invalid" in p]
    assert not [f for f in found if re.search(r"``|\{(code|detail)\}|\$[A-Z]{2}", f["description"])]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_rule_of_ours_has_both_kinds_of_example(family):
    for rule, metadata in ast_grep_rules(family).items():
        assert examples(family)[rule]["invalid"] and examples(family)[rule]["valid"]
        assert set(metadata) <= set(Rule.__dataclass_fields__), rule


def test_every_rule_is_graded_and_every_check_is_used():
    for rule in all_rules():
        assert rule.type in FINDING_TYPES and rule.severity in SEVERITIES, rule.id
        assert 0 < rule.confidence < 1 and rule.tests in ("", "skip", "doubt", "same"), rule.id
    assert {rule.check for rule in all_rules()} == {"", *CHECKS}


def test_the_manual_names_every_rule():
    manual = set(
        re.findall(r"[\w-]+", (ROOT / "references/REFERENCE.md").read_text(encoding="utf-8"))
    )
    assert [rule.id for rule in all_rules() if rule.id not in manual] == []


def test_the_hub_s_list_of_rules_is_up_to_date():
    stored = hub_rules.SCHEMA_FILE.read_text(encoding="utf-8")
    assert stored == hub_rules.updated_schema(), f"run python -m {hub_rules.__name__}"


def test_a_new_rule_joins_the_hub_s_list(monkeypatch):
    monkeypatch.setattr("bug_hunter.reviewers.analyzers.ruff.rule_ids", lambda: ["X100"])
    assert '"ruff/X100"' in hub_rules.updated_schema()
