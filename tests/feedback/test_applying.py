from pathlib import Path

import pytest

from bug_hunter.cli.main import main
from support import write_json
from support.reviews import BUG, BUGGY, FIX, FIXED, off_by_one


def saved_on_windows(text):
    return b"\xef\xbb\xbf" + text.rstrip("\n").replace("\n", "\r\n").encode()


def test_only_the_lines_of_the_fix_change_wherever_they_went(branch, capsys):
    app = branch.repo.path / "app.py"
    app.write_bytes(saved_on_windows(BUGGY))
    app.chmod(0o750)
    mode = app.stat().st_mode
    branch.review([off_by_one()])
    app.write_bytes(saved_on_windows(f"import os\n{BUGGY}"))
    assert main(["apply", "BUG-001"]) == 0
    assert (app.read_bytes(), app.stat().st_mode) == (saved_on_windows(f"import os\n{FIXED}"), mode)
    assert branch.totals == (1, 0)
    assert main(["apply", "BUG-001"]) == 2
    assert "is applied already" in capsys.readouterr().err


def test_a_fix_that_adds_a_line_is_not_applied_twice(branch):
    branch.review([off_by_one(fix_code=f"{BUG}\n\n\nPAGED = True")])
    assert [main(["apply", "BUG-001"]) for _ in range(2)] == [0, 2]


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"fix_code": ""}, "no reviewer gave one"),
        ({"fix_replaces_lines": False}, "which lines"),
        ({"fix_code": "    return ("}, "no checked fix"),
        ({"fix_code": f"{FIX} or '[REDACTED]'"}, "redacted"),
    ],
)
def test_an_unchecked_fix_is_refused(branch, capsys, fields, why):
    branch.review([off_by_one(**fields)])
    capsys.readouterr()
    assert main(["apply", "BUG-001"]) == 2
    assert why in capsys.readouterr().err
    assert (branch.repo.path / "app.py").read_text() == BUGGY


def test_changed_surroundings_and_files_outside_are_refused(branch, tmp_path):
    branch.review([off_by_one()])
    branch.repo.write({"app.py": BUGGY.replace("start, size", "start, size=0")})
    assert main(["apply", "BUG-001"]) == 2

    (outside := tmp_path / "outside.py").write_text(BUGGY)
    verdict = branch.verdict
    verdict["accepted"][0]["file"] = "../outside.py"
    write_json(Path("artifacts/verdict.json"), verdict)
    assert main(["apply", "BUG-001"]) == 2
    assert outside.read_text() == BUGGY


def test_a_fix_that_names_no_lines_is_applied_if_it_plainly_rewrites_its_line(branch):
    finding = off_by_one(fix_code=FIX.strip())
    del finding["fix_replaces_lines"]
    branch.review([finding])
    assert main(["apply", "BUG-001"]) == 0
    assert (branch.repo.path / "app.py").read_text() == FIXED
