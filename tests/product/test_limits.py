"""Small inputs need little memory, and input past a limit is refused rather than chewed on."""

import subprocess
import sys

import pytest

from bug_hunter.cli.main import main
from bug_hunter.reviewers.analyzers.source import MAX_DEPTH, Source

CAPPED = """
import resource, sys
from bug_hunter.cli.main import main
resource.setrlimit(resource.RLIMIT_DATA, (300 << 20,) * 2)
sys.exit(main(sys.argv[1:]))
"""
DIFF = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this cap")
@pytest.mark.parametrize(
    ("source", "status", "said"),
    [("small.diff", 0, "+x = 2"), ("-", 0, "+x = 2"), ("/dev/zero", 4, "out of memory")],
)
def test_under_a_cap_on_memory(source, status, said, tmp_path):
    (tmp_path / "small.diff").write_text(DIFF)
    command = [sys.executable, "-P", "-c", CAPPED, "stage", "redact", source]
    done = subprocess.run(command, input=DIFF, capture_output=True, text=True, check=False)
    assert done.returncode == status
    assert said in done.stdout + done.stderr


def test_code_that_is_nested_too_deeply_is_not_read_and_not_green(repo, capsys):
    assert Source("a.js", b"x = " + b"a + " * (MAX_DEPTH - 10) + b"1").is_within_limits
    assert Source("a.js", b"x = a + 1\n" * MAX_DEPTH).is_within_limits
    repo.commit({"a.js": "x = " + "a + " * MAX_DEPTH + "1\n"})
    assert main(["review", "--repo", str(repo.path), "--ci-mode", "--reviewer", "ast-grep"]) == 4
    assert "nested too deeply" in " ".join(capsys.readouterr().err.split())


def test_an_output_folder_that_cannot_be_written_names_the_flag(tmp_path, capsys):
    (tmp_path / "small.diff").write_text(DIFF)
    assert main(["review", "--diff-file", "small.diff", "--out-dir", "small.diff/out"]) == 2
    assert "--out-dir" in capsys.readouterr().err
