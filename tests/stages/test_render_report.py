import re

import pytest

from bug_hunter.cli.main import main
from bug_hunter.reports.formats import FORMATS
from bug_hunter.stages.render_report import render_report
from support import finding, write_json
from support.reports import CRASHED, debated, report, verdict_of

FOR_PEOPLE = ("markdown", "terminal", "html")


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.parametrize("severity", ["minor", "critical"])
def test_every_format_says_that_a_review_is_incomplete(format_name, severity):
    found, gate = finding(severity=severity), {"fail_on_severity": "critical"}
    text = report(found, reviewers=[CRASHED], format_name=format_name, **gate)
    assert "This review is incomplete" in text
    assert "semgrep: crashed: out of memory" in text
    assert "Gate passed" not in text
    assert "review is incomplete" not in report(found, format_name=format_name, **gate)


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_verdict_of_bug_hunter_is_rendered(format_name, tmp_path):
    token = "ghp_" + "aB3dE5fG7hJ9" * 3
    unnamed = finding(description=f"The loop skips the last order of {token}")
    del unnamed["agent"]
    item = {
        "bucket_id": "BUG-001",
        "file": "app.py",
        "line": 1,
        "primary_type": "logic",
        "type_conflict": True,
        "evidence_count": 1,
        "score": 0.81,
        "consensus_strength": 8.1,
        "findings": [finding(description="Unsure", confidence=0.3), unnamed],
    }
    low = item | {"bucket_id": "BUG-002", "score": 0.2}
    source = write_json(
        tmp_path / "v.json", {"threshold": 0.6, "accepted": [item], "rejected": [low]}
    )
    assert main(["stage", "render_report", str(source), "--format", format_name, "-o", "out"]) == 0
    text = (tmp_path / "out").read_text("utf-8")
    assert "The loop skips the last order" in text
    assert token not in text


@pytest.mark.parametrize("format_name", FOR_PEOPLE)
def test_people_read_of_the_debate_the_check_and_the_cost(format_name):
    check = {"status": "unverified", "reason": "it does not parse"}
    spent = {"calls": 3, "cached": 0, "input_tokens": 1200, "output_tokens": 40, "seconds": 2.0}
    verdict = verdict_of(finding(fix_code="x(", fix_check=check), spent=spent | {"cost": None})
    text = render_report(debated(verdict, "confirmed", "rows can be empty"), None, format_name)
    assert "A debate confirmed it: rows can be empty." in " ".join(text.split())
    assert "guard.py:7" in text
    assert "Not verified: it does not parse." in text
    assert "3 calls, 1,200 tokens in, 40 out, cost unknown" in text


@pytest.mark.parametrize("format_name", FOR_PEOPLE)
def test_a_refuted_finding_is_rejected_though_it_was_a_candidate(format_name):
    verdict = debated(verdict_of(finding()), "refuted", "a guard returns first")
    candidates = {"candidates": [{"bucket_id": "BUG-001", "reason": "borderline_score"}]}
    text = render_report(verdict, candidates, format_name)
    assert re.search("(0 disputed,|besides) 1 rejected", text)
    assert "refuted" in text.lower()
