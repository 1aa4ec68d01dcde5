import sys

from bug_hunter.core.locks import locked
from bug_hunter.core.processes import run

HOLD = """
import sqlite3, time
holder = sqlite3.connect("lock")
holder.execute("BEGIN EXCLUSIVE")
print("held", flush=True)
time.sleep(600)
"""
PARENT = f"""
import subprocess, sys
print(subprocess.Popen([sys.executable, "-c", {HOLD!r}], stdout=subprocess.PIPE).stdout.readline())
"""


def test_a_child_left_behind_is_ended(tmp_path):
    done = run([sys.executable, "-c", PARENT], cwd=tmp_path, timeout=60)
    with locked(tmp_path / "lock"):  # would wait for the child
        assert (done.status, "held" in done.stdout) == (0, True)


def test_a_hang_has_no_status(tmp_path):
    command = [sys.executable, "-c", "import time; time.sleep(600)"]
    assert run(command, cwd=tmp_path, timeout=0.05).status is None
