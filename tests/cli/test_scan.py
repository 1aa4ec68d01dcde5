import io
import json
import subprocess
import sys

import pytest

from bug_hunter.cli.main import main
from bug_hunter.memory.recording.spool import is_opted_in
from bug_hunter.memory.store import store_path
from support.memory import BROKEN_TAX, SHOP, break_and_fix, report, run


@pytest.fixture
def shop(repo, monkeypatch):
    repo.commit(SHOP)
    monkeypatch.chdir(repo.path / "shop")
    return repo


def test_the_terminal_view_gives_the_evidence(shop, tmp_path, capsys):
    break_and_fix(shop)
    shop.write({"shop/tax.py": BROKEN_TAX})
    failing = report(tmp_path / "r.xml", "failed", message="wrong \u202etotal")
    assert main(["scan", "--junit", str(failing)]) == 0
    shown = capsys.readouterr().out
    for expected in (
        "1 failed, 1 passed",
        "rate  likely cause, singularity",
        "test_total → total → gross → rate",
        "last fix",
    ):
        assert expected in shown
    assert "\u202e" not in shown


def test_exit_statuses(shop, tmp_path):
    (tmp_path / "empty.xml").write_text("<testsuites/>")
    assert main(["scan", "--ci", "--fail-above", "0"]) == 0
    assert main(["scan", "--ci", "--junit", str(tmp_path / "empty.xml")]) == 4
    assert main(["scan", "--ci", "--junit", str(report(tmp_path / "r.xml", "failed"))]) == 3
    assert main(["scan", "--ci", "--fail-above", "1"]) == 0
    assert main(["scan", "--lang", "cobol"]) == 2
    assert main(["scan", "pytest"]) == 2


def test_status_and_history(shop, capsys):
    break_and_fix(shop)
    assert (main(["status"]), main(["history", "rate"])) == (0, 0)
    shown = capsys.readouterr().out
    assert "2 runs, 1 failure, 1 fixed" in shown
    assert "fix: this change made 1 test pass" in shown


@pytest.mark.parametrize(
    ("words", "typed", "status", "kept"),
    [([], "n\n", 0, True), ([], "", 2, True), ([], "Y\n", 0, False), (["--yes"], "", 0, False)],
)
def test_reset_asks_first(shop, monkeypatch, words, typed, status, kept):
    run(shop.path, "failed")
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    assert (main(["reset", *words]), store_path(shop.path).exists()) == (status, kept)


def test_recording_is_switched_on_and_off(shop):
    for word in "on", "off":
        assert main(["scan", "--record", word]) == 0
        assert is_opted_in(shop.path) == (word == "on")


def test_scan_imports_nothing_that_a_project_might_shadow(shop, tmp_path):
    code = """import json, sys
before = set(sys.modules)
from bug_hunter.cli.main import main
main(sys.argv[1:])
loaded = {name.partition(".")[0] for name in sys.modules.keys() - before}
print(json.dumps(sorted(loaded - sys.stdlib_module_names)), file=sys.stderr)"""
    failing = report(tmp_path / "r.xml", "failed")
    done = subprocess.run(
        [sys.executable, "-c", code, "scan", "--junit", failing], capture_output=True, check=True
    )
    loaded = json.loads(done.stderr.splitlines()[-1])
    ours = {name for name in loaded if not name.startswith("tree_sitter")}
    # One is for redaction, and msgspec takes the other if it is there.
    assert ours - {"hyperscan", "typing_extensions"} == {"bug_hunter", "msgspec"}
