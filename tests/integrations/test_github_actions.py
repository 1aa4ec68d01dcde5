import json

import pytest

from bug_hunter.integrations.github_actions import MOST_SUMMARY_BYTES, announce
from support import cli, finding, write_json
from support.reports import many


@pytest.fixture
def summary(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    return tmp_path / "summary.md"


def test_ci_mode_annotates_unasked_and_stdout_stays_one_line(summary, tmp_path):
    found = finding(severity="critical", description="::notice::not ours ##[warning]nor this")
    done = cli("review", "--ci-mode", "--raw-findings", write_json(tmp_path / "f.json", [found]))
    assert done.returncode == 3
    [line] = done.stdout.splitlines()
    assert json.loads(line)["gate"]["failed"]
    [command] = [s for s in done.stderr.splitlines() if s.strip().startswith("::") or "##[" in s]
    assert command.startswith("::error file=app.py,line=1,")
    assert "Gate failed" in summary.read_text("utf-8")


def test_nothing_happens_elsewhere(summary, monkeypatch, capsys):
    monkeypatch.delenv("GITHUB_ACTIONS")
    announce(many(1))
    assert capsys.readouterr().err == ""
    assert not summary.exists()


def test_the_summary_is_added_to_and_stays_within_its_limit(summary):
    earlier = "x" * (MOST_SUMMARY_BYTES - 20_000)
    summary.write_text(earlier)
    announce(many(200, description="é" * 300))
    assert summary.stat().st_size <= MOST_SUMMARY_BYTES
    assert summary.read_text("utf-8").startswith(f"{earlier}\n\n# Bug Hunter Report")


def test_a_summary_that_cannot_be_written_is_said_and_stops_nothing(summary, capsys):
    summary.mkdir()
    announce(many(1))
    assert "The step summary was not written" in capsys.readouterr().err
