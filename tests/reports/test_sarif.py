"""Set SARIF_SCHEMA to a copy of the OASIS schema to check every log against it as well."""

import gzip
import json
import os
from pathlib import Path
from random import Random

import jsonschema
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.findings.scanners import scans_in
from bug_hunter.reports import sarif
from bug_hunter.stages.render_report import render_report
from support import finding, read_json
from support.reports import CRASHED, VERIFIED, many, verdict_of


def log_of(verdict):
    """The log, checked against the rules that GitHub documents."""
    log = json.loads(render_report(verdict, None, "sarif"))
    if schema := os.environ.get("SARIF_SCHEMA"):
        jsonschema.Draft4Validator(read_json(Path(schema))).validate(log)
    assert log["version"] == "2.1.0"
    assert log["$schema"].endswith("2.1.0.json")
    [run] = log["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert sorted(rule["id"] for rule in rules) == sorted({r["ruleId"] for r in run["results"]})
    for rule in rules:
        assert len(rule["id"]) <= 255
        for key in ("shortDescription", "fullDescription", "help"):
            assert 0 < len(rule[key]["text"]) <= 1024
    for result in run["results"]:
        place = result["locations"][0]["physicalLocation"]
        assert result["level"] in ("error", "warning", "note")
        assert result["message"]["text"]
        assert result["partialFingerprints"]["bugHunter/v1"]
        assert "primaryLocationLineHash" not in result["partialFingerprints"]  # upload-sarif's
        assert 1 <= place["region"]["startLine"] <= place["region"]["endLine"]
        assert place["artifactLocation"]["uri"].isascii()
        assert not set(place["artifactLocation"]["uri"]) & set(" #?:\\")
    return log


@given(st.text(min_size=1), st.integers(1, 9))
def test_any_path_reads_back(name, end_line):
    fields = {"fix_code": "x", "fix_replaces_lines": True, "fix_check": VERIFIED}
    odd = finding(file=f"src/{name}", rule=name * 300, line=5, end_line=end_line, **fields)
    [read] = scans_in(log_of(verdict_of(odd)))[0].results
    assert (read.places[0].path, read.places[0].lines.start) == (f"src/{name}", 5)


def test_an_incomplete_review_is_a_failed_run_and_a_failed_gate_is_not():
    def succeeded(verdict):
        return scans_in(log_of(verdict))[0].succeeded

    assert not succeeded(verdict_of(reviewers=[CRASHED]))
    assert succeeded(verdict_of(finding(), fail_on_severity="major"))


def test_a_rule_has_a_security_severity_only_if_all_its_findings_share_it():
    def properties(*severities):
        findings = [
            finding(type="security", severity=severity, line=50 * n)
            for n, severity in enumerate(severities, 1)
        ]
        return log_of(verdict_of(*findings))["runs"][0]["tool"]["driver"]["rules"][0]["properties"]

    assert float(properties("critical", "critical")["security-severity"]) > 9
    assert "security-severity" not in properties("critical", "minor")


def test_text_is_neither_a_link_nor_a_placeholder():
    [result] = log_of(verdict_of(finding(description="f[k](0) and {0}, a[1]")))["runs"][0][
        "results"
    ]
    assert result["message"]["text"].startswith(r"f\[k\](0) and {{0}}, a[1]")


def test_the_least_important_results_give_way_to_the_limits(monkeypatch):
    verdict = many(40)
    monkeypatch.setattr(sarif, "MOST_RESULTS", 30)
    [run] = log_of(verdict)["runs"]
    assert run["results"][-1]["properties"]["id"] == "BUG-030"
    assert (
        "10 findings" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]
    )

    for n, item in enumerate(verdict["accepted"]):
        item["findings"] = [finding(description=Random(n).randbytes(500).hex())]
    monkeypatch.setattr(sarif, "MOST_GZIPPED_BYTES", 9000)
    text = render_report(verdict, None, "sarif")
    assert len(gzip.compress(text.encode())) < 9000
    assert "BUG-001" in text
