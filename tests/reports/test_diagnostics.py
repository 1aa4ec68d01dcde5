"""The formats for machines: what they share, and what is each one's own."""

import json

import pytest

from bug_hunter.findings.scanners import scans_in
from bug_hunter.stages.render_report import render_report
from support import finding
from support.reports import CRASHED, VERIFIED, many, report

FIX = {"line": 4, "end_line": 5, "fix_code": "    return a\n", "fix_replaces_lines": True}


def parsed(format_name, *findings, **context):
    return json.loads(report(*findings, format_name=format_name, **context))


def test_a_checked_fix_is_an_edit_of_whole_lines():
    checked = finding(**FIX, fix_check=VERIFIED)
    [diagnostic] = parsed("rdjson", checked)["diagnostics"]
    lines = {"start": {"line": 4}, "end": {"line": 5}}
    assert diagnostic["location"]["range"] == lines
    assert diagnostic["suggestions"] == [{"range": lines, "text": "    return a"}]
    [result] = parsed("sarif", checked)["runs"][0]["results"]
    assert result["fixes"][0]["artifactChanges"][0]["replacements"] == [
        {
            "deletedRegion": {"startLine": 4, "endLine": 5},
            "insertedContent": {"text": "    return a"},
        }
    ]


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"fix_check": {"status": "unverified", "reason": "it does not parse"}},
        {"fix_check": VERIFIED, "fix_replaces_lines": False},
        {"fix_check": VERIFIED, "fix_code": 'return a("[REDACTED]")'},
    ],
)
def test_any_other_fix_is_only_told(fields):
    unchecked = finding(**FIX | fields)
    [diagnostic] = parsed("rdjson", unchecked)["diagnostics"]
    assert "return a" in diagnostic["message"]
    assert "suggestions" not in diagnostic
    assert "fixes" not in parsed("sarif", unchecked)["runs"][0]["results"][0]


def test_only_accepted_findings_are_told_and_what_fails_the_gate_is_an_error():
    findings = [finding(), finding(line=50, severity="minor"), finding(line=90, confidence=0.6)]

    def levels(**gate):
        return [each["severity"] for each in parsed("rdjson", *findings, **gate)["diagnostics"]]

    assert levels() == ["WARNING", "INFO"]
    assert levels(fail_on_severity="major") == ["ERROR", "INFO"]


def test_rdjson_reads_back():
    [read] = scans_in(parsed("rdjson", finding(line=7, type="security")))[0].results
    assert (read.places, read.finding["type"]) == ([("app.py", range(7, 8))], "security")


def test_gitlab_issues_stay_apart_and_keep_their_fingerprint_when_lines_move():
    first, second = parsed("gitlab", finding(file="./a.py"), finding(file="./a.py", line=60))
    assert first["fingerprint"] != second.pop("fingerprint")
    assert second == {
        "description": "The loop skips the last order",
        "check_name": "logic",
        "severity": "major",
        "location": {"path": "a.py", "lines": {"begin": 60}},
    }
    [before], [after] = (parsed("gitlab", finding(line=line)) for line in (3, 30))
    assert before["fingerprint"] == after["fingerprint"]


def test_gitlab_sees_each_incomplete_review_as_a_new_blocker():
    [one], [other] = (parsed("gitlab", reviewers=[CRASHED], review_id=name) for name in "ab")
    assert one["severity"] == "blocker"
    assert one["fingerprint"] != other["fingerprint"]


def test_an_annotation_is_one_escaped_line():
    odd = finding(file="a,b:c%\n.py", description="100% wrong", fix_code="a\r\n::error::b")
    [line] = report(odd, format_name="github").splitlines()
    assert line.startswith(
        "::warning file=a%2Cb%3Ac%25%0A.py,line=1,endLine=1,title=BUG-001 major logic::100%25 wrong"
    )
    assert "a%0A::error::b" in line


@pytest.mark.parametrize(
    ("severity", "count", "left_out"), [("critical", 9, 0), ("critical", 25, 16), ("minor", 11, 2)]
)
def test_annotations_keep_within_ten_of_a_level_and_count_the_rest(severity, count, left_out):
    text = render_report(many(count, severity=severity) | {"reviewers": [CRASHED]}, None, "github")
    assert text.startswith("::error title=bug-hunter%3A incomplete review::")
    assert max(text.count("::error "), text.count("::notice ")) == 10
    assert text.count(" file=") == count - left_out
    assert (f"no room for {left_out} more" in text) == bool(left_out)
