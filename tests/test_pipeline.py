import json
import shutil
import subprocess
import sys

import pytest

from bug_hunter.cli.main import main
from bug_hunter.core import schemas
from support import ROOT, finding, read_json, script, write_json

BUGGY = 'import subprocess\n\n\ndef ping(host):\n    subprocess.run(f"ping {host}", shell=True)\n'


def review(*words):
    return main(["review", *map(str, words)])


def review_findings(tmp_path, content, *words):
    return review("--raw-findings", write_json(tmp_path / "raw.json", content), *words)


@pytest.fixture
def buggy(repo):
    repo.commit({"app.py": "import subprocess\n", "old.py": "print(undefined_before)\n"})
    repo.write({"app.py": BUGGY})
    return repo


def test_a_review_with_no_setup_finds_the_bug_and_leaves_the_tree_alone(buggy):
    status = buggy.git("status", "--porcelain")
    done = script("run_pipeline", "--ci-mode", cwd=buggy.path)
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["gate"]) == (
        3,
        {"fail_on_severity": "critical", "failed": True},
    )
    assert "app.py:5" in done.stderr
    assert "No model reviewed" in done.stderr
    assert "undefined_before" not in done.stderr
    assert buggy.git("status", "--porcelain") == status
    contracts = {"shuffled": "passes", "raw_findings": "findings", "validated_findings": "findings"}
    contracts |= {"buckets": "buckets", "debate": "debate_candidates", "verdict": "verdict"}
    for key, schema in contracts.items():
        assert schemas.problems(read_json(buggy.path / summary["artifacts"][key]), schema) == []


@pytest.mark.parametrize(
    ("content", "flags", "status"),
    [
        ([], ["--ci-mode"], 0),
        ([finding(severity="critical")], [], 0),
        ([finding(severity="critical")], ["--ci-mode", "--fail-on-severity", "none"], 3),
        ([finding()], ["--ci-mode"], 0),
        ([finding()], ["--fail-on-severity", "minor"], 3),
        ([finding(line="?")], [], 0),
        ([finding(line="?")], ["--fail-on-severity", "major"], 4),
        ([finding(line="?"), finding()], ["--fail-on-severity", "major"], 3),
        ([finding(line="?")], ["--ci-mode"], 2),
        ({"findings": [], "reviewers": [{"name": "x", "status": "timeout"}]}, [], 4),
        ({"findings": [], "schema_version": "2.0"}, [], 2),
    ],
)
def test_exit_status(tmp_path, content, flags, status):
    assert review_findings(tmp_path, content, *flags) == status


def test_an_outvoted_critical_keeps_a_gated_run_from_passing(tmp_path):
    panel = [{"name": name, "remit": ["logic"], "files": ["app.py"]} for name in "abcdef"]
    content = {"reviewers": panel, "findings": [finding(agent="a", severity="critical")]}
    assert review_findings(tmp_path, content, "--ci-mode") == 4


def test_findings_about_another_change_are_not_green(buggy, tmp_path):
    assert (
        review_findings(tmp_path, [finding(file="no.py")], "--ci-mode", "--repo", buggy.path) == 4
    )


def test_a_diff_file_needs_no_findings_and_no_repository(buggy, tmp_path):
    buggy.write({"new.py": BUGGY})
    buggy.git("add", "new.py")
    (tmp_path / "x.diff").write_bytes(buggy.git("diff", "--cached"))
    assert review("--diff-file", "x.diff", "--ci-mode") == 3


def test_a_diff_whose_code_could_not_be_read_is_not_green(buggy, tmp_path):
    buggy.commit({"app.py": "\n" * 20 + "x = 1\n"})
    buggy.write({"app.py": "\n" * 20 + BUGGY})
    (tmp_path / "x.diff").write_bytes(buggy.git("diff"))
    assert review("--diff-file", "x.diff", "--ci-mode") == 4


def test_an_earlier_run_is_cleared_but_inputs_and_learning_are_kept(buggy, tmp_path):
    assert review("--repo", buggy.path) == 0
    out = tmp_path / "artifacts"
    write_json(out / "weight_suggestion.json", {"ruff": 3})
    source = write_json(out / "raw_findings.validated.json", [finding()])
    assert review("--raw-findings", source) == 0
    assert read_json(source) == [finding()]
    assert not (out / "redacted.diff").exists()
    assert review("--raw-findings", "missing.json") == 2
    assert not (out / "verdict.json").exists()
    assert (out / "weight_suggestion.json").exists()


def test_an_output_folder_with_the_projects_files_hides_only_artifacts(buggy):
    assert review("--repo", buggy.path, "--out-dir", buggy.path) == 0
    buggy.write({"next.py": ""})
    assert buggy.git("status", "--porcelain") == b" M app.py\n?? next.py\n"


def test_no_secret_reaches_an_artifact_or_the_terminal(repo, tmp_path, capsys):
    secret = "tr0ub4dor" + "-and-3x"
    repo.write({"settings.py": f'DB_PASSWORD = "{secret}"\n'})
    quoting = finding(file="settings.py", description=f"{secret} is weak", note=[secret])
    words = ["--repo", repo.path, "--reviewer", "builtin"]
    review_findings(tmp_path, [quoting, quoting | {"line": "?"}], *words)
    written = [*(tmp_path / "artifacts").iterdir(), *(repo.path / ".bug-hunter").rglob("*")]
    assert not [path for path in written if path.is_file() and secret.encode() in path.read_bytes()]
    shown = capsys.readouterr().err
    assert "is weak" in shown
    assert secret not in shown


def test_learned_weights_are_used_unasked(tmp_path):
    assert review_findings(tmp_path, [finding()], "--fail-on-severity", "major") == 3
    write_json(tmp_path / "d.json", [{"agent": finding()["agent"], "status": "rejected"}] * 60)
    assert main(["stage", "update_resolution_history", "d.json"]) == 0
    assert review_findings(tmp_path, [finding()], "--fail-on-severity", "major") == 0


def test_a_change_cannot_open_its_own_gate(buggy, monkeypatch):
    weights = json.dumps({"ruff": 1, "ast-grep": 1})
    buggy.commit({"bug-hunter.yaml": "threshold: 1\n", "artifacts/weight_suggestion.json": weights})
    monkeypatch.chdir(buggy.path)
    assert review("--fail-on-severity", "critical", "--base", "HEAD^") == 0
    assert review("--ci-mode", "--base", "HEAD^") == 3
    assert read_json(buggy.path / "artifacts/verdict.json")["weights"].get("ruff", 3) == 3


def test_a_planted_link_does_not_choose_where_artifacts_go(buggy, tmp_path, monkeypatch):
    (outside := tmp_path / "outside").mkdir()
    (buggy.path / "artifacts").symlink_to(outside)
    buggy.commit()
    monkeypatch.chdir(buggy.path)
    assert review("--ci-mode") == 2
    assert not list(outside.iterdir())


def test_a_missing_analyzer_makes_the_review_incomplete(buggy, monkeypatch):
    def cannot_start(request):
        raise PermissionError("ruff cannot be started")

    monkeypatch.setattr("bug_hunter.reviewers.analyzers.ruff.review", cannot_start)
    assert review("--repo", buggy.path) == 4


def test_a_script_without_its_libraries_names_the_remedy(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    command = [sys.executable, "-S", "scripts/run_pipeline.py"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, "make setup" in done.stderr) == (2, True)


@pytest.mark.clients  # three million lines
def test_a_change_past_the_limit_is_refused(tmp_path, capsys):
    header = b"--- /dev/null\n+++ b/data.csv\n@@ -0,0 +1,3000001 @@\n"
    (tmp_path / "x.diff").write_bytes(header + b"+\n" * 3_000_001)
    assert review("--diff-file", "x.diff", "--passes", 1) == 2
    assert "3,000,000 changed lines" in capsys.readouterr().err


@pytest.mark.parametrize("earlier_lines", [0, 400], ids=["literal", "delta"])
def test_a_secret_in_utf16_text_is_reported_and_left_out_of_the_diff(repo, tmp_path, earlier_lines):
    before = "".join(f"$step{n} = {n**3}\r\n" for n in range(earlier_lines))
    repo.commit({"deploy.ps1": before.encode("utf-16")})
    token = "gh" + "p_" + "Zr8kQ2vLp9Xw7Tn4Bc6Hd1Jm5Ys3Ga0EuKf2"
    for text, status in ((f"{before}$count = 1\r\n", 4), (f'{before}$t = "{token}"\r\n', 3)):
        repo.write({"deploy.ps1": text.encode("utf-16")})
        assert review("--repo", repo.path, "--ci-mode") == status
        assert ("[REDACTED]" in (tmp_path / "artifacts/redacted.diff").read_text()) == (status == 3)
    (found,) = read_json(tmp_path / "artifacts/verdict.json")["accepted"]
    assert (found["file"], found["line"]) == ("deploy.ps1", earlier_lines + 1)
    repo.commit()
    repo.write({"deploy.ps1": f"{text}$count = 2\r\n".encode("utf-16")})
    assert review("--repo", repo.path, "--ci-mode") == 4  # nobody reads PowerShell
