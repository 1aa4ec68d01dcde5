"""A scanner's report joins the reviewers, and gates on what the change touched."""

from pathlib import Path

import pytest

from bug_hunter.cli.main import main
from bug_hunter.findings.reading import RawFindings, understand
from support import read_json, write_json

INJECTION = "def find(db, name):\n    return db.execute(f\"SELECT * FROM t WHERE c = '{name}'\")\n"
OLD = "a = 1\nb = 2\nc = 3\n"


def at(uri, line=4, **more):
    region = {"region": {"startLine": line}} if line else {}
    return {"physicalLocation": {"artifactLocation": {"uri": uri, **more}, **region}}


def result(*locations, **more):
    return {"ruleId": "X", "message": {"text": "Unsafe call"}, "locations": locations, **more}


def error(*locations, **more):
    return result(*locations, level="error", **more)


def sarif(*results, name="Scanner", rules=(), **more):
    tool = {"driver": {"name": name, "rules": rules}}
    return {"version": "2.1.0", "runs": [{"tool": tool, "results": results, **more}]}


@pytest.fixture
def review(repo, tmp_path, monkeypatch):
    """Line 4 of api/src/app.py is new. web/src/app.py has one too, which is old."""
    others = {"web/src/app.py": f"{OLD}d = 4\n", "api/src/only.py": OLD}
    repo.commit({"api/src/app.py": OLD, **others})
    repo.write({"api/src/app.py": f"{OLD}d = 4\n"})

    def run(report, *words, folder="."):
        monkeypatch.chdir(repo.path / folder)
        given = ["--raw-findings", write_json(tmp_path / "report.json", report)]
        words = (*given, "--out-dir", tmp_path / "out", "--fail-on-severity", "major", *words)
        return main(["review", *map(str, words)])

    return run


def test_the_built_in_reviewers_still_run(repo, review):
    repo.write({"find.py": INJECTION})
    assert review(sarif()) == 3
    assert review({"source": {"name": "vet"}, "diagnostics": []}) == 3
    assert review([], "--base", "HEAD") == 0


def test_outside_a_repository_a_report_is_all_there_is():
    report = write_json(Path("report.sarif"), sarif(error(at("app.py"))))
    assert main(["review", "--raw-findings", str(report), "--fail-on-severity", "major"]) == 3


def flow_from(location):
    return [{"threadFlows": [{"locations": [{"location": location}]}]}]


@pytest.mark.parametrize(
    ("found", "status"),
    [
        (error(at("api/src/app.py")), 3),
        (error(at("api/src/app.py", 1)), 0),
        (error(at("web/src/app.py")), 0),
        (error(at("api/src/app.py", None)), 3),
        (error(at("web/src/app.py"), codeFlows=flow_from(at("api/src/app.py"))), 3),
        (error(at("file:///builds/shop/api/src/app.py")), 3),
        (error(at("src/app.py")), 4),
        (error(at("web/src/app.py", 99)), 4),
        (error(at("library/alpine")), 4),
        (error(), 4),
        (result(at("gone.py")), 0),
    ],
)
def test_only_what_the_change_touched_gates_and_nothing_is_lost(review, found, status):
    assert review(sarif(found), "--strict-validation") == status


def test_what_was_left_out_is_counted(review, tmp_path, capsys):
    assert review(sarif(error(at("web/src/app.py")))) == 0
    assert "Left out: 1 finding of Scanner" in capsys.readouterr().err
    assert read_json(tmp_path / "out/verdict.json")["accepted"] == []


def test_a_path_is_read_from_the_folder_that_was_scanned(review):
    found = error(at("src/app.py"))
    assert (review(sarif(found), folder="api"), review(sarif(found), folder="web")) == (3, 0)
    assert review(sarif(found, result(at("src/only.py", 1)))) == 3
    for folder, status in (("api", 3), ("web", 0)):
        bases = {"PART": {"uri": f"{folder}/", "uriBaseId": "TOP"}, "TOP": {"uri": "file:///ci/"}}
        based = error(at("src/app.py", uriBaseId="PART"))
        assert review(sarif(based, originalUriBaseIds=bases)) == status


def test_in_ci_mode_a_change_cannot_silence_its_own_finding(review):
    report = sarif(error(at("api/src/app.py"), suppressions=[{"kind": "inSource"}]))
    assert (review(report), review(report, "--ci-mode")) == (0, 3)


def test_a_scanner_reads_only_its_own_languages(repo, review):
    repo.commit()
    repo.write({"run.php": "<?php\necho 1;\n"})
    assert review(sarif(name="Bandit")) == 4
    assert review(sarif(name="Semgrep OSS", rules=[{"id": "php.lang.security.exec"}])) == 0
    assert review(sarif(artifacts=[{"location": {"uri": "run.php"}}])) == 0


def graded(name, level, **properties):
    rule = {"id": "X", "defaultConfiguration": {"level": level}, "properties": properties}
    return sarif(result(at("a.py")), name=name, rules=[rule])


def semgrep_json(severity):
    span = {"start": {"line": 1}, "end": {"line": 1}}
    match = {"check_id": "X", "path": "a.py", "extra": {"message": "eval", "severity": severity}}
    return {"results": [match | span], "errors": [], "paths": {"scanned": ["a.py"]}}


@pytest.mark.parametrize(
    ("report", "severity"),
    [
        (graded("Semgrep OSS", "error"), "critical"),
        (graded("Semgrep OSS", "error", **{"security-severity": "High"}), "major"),
        (graded("Semgrep OSS", "warning", **{"security-severity": "CRITICAL"}), "critical"),
        (graded("Semgrep OSS", "warning", tags=["HIGH CONFIDENCE"]), "minor"),
        (semgrep_json("CRITICAL"), "critical"),
        (semgrep_json("ERROR"), "major"),
        (graded("CodeQL", "error", **{"security-severity": "8.8"}), "major"),
        (graded("Trivy", "error", tags=["CRITICAL"], **{"security-severity": "7.5"}), "critical"),
        (graded("gosec", "error", tags=["security", "HIGH"]), "major"),
        (graded("Bandit", "warning", issue_severity="MEDIUM"), "major"),
        ({"message": "eval", "severity": "CRITICAL", "location": {"path": "a.py"}}, "critical"),
    ],
)
def test_severities_are_kept(report, severity):
    (found,) = understand([RawFindings("report", [report], [])])["findings"]
    assert found["severity"] == severity
