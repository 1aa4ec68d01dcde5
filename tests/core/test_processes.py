import signal
import sys

import pytest

from bug_hunter.core.locks import locked
from bug_hunter.core.processes import TooMuchOutputError, interruptible, run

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


@pytest.mark.parametrize(
    "code", ["print('x' * 2000)", "import time; print('x' * 2000); time.sleep(600)"]
)
def test_output_past_its_limit_is_an_error(tmp_path, code):
    with pytest.raises(TooMuchOutputError):
        run([sys.executable, "-uc", code], cwd=tmp_path, timeout=None, max_output=1000)


def test_a_watcher_sees_whole_lines_and_can_end_the_program(tmp_path):
    def watch(lines):
        if lines:
            raise LookupError(lines)

    code = "import time; print('one\\ntw', end=''); time.sleep(600)"
    with pytest.raises(LookupError, match=r"^b'one'$"):
        run([sys.executable, "-uc", code], cwd=tmp_path, timeout=None, watch=watch)


def test_a_request_to_end_is_an_interrupt_only_meanwhile():
    with interruptible():
        assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGTERM)
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_signal_that_is_ignored_stays_ignored():
    before = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        with interruptible():
            assert signal.getsignal(signal.SIGTERM) == signal.SIG_IGN
    finally:
        signal.signal(signal.SIGTERM, before)
