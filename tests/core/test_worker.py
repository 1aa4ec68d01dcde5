import os
import re
import subprocess
import sys

import pytest

from bug_hunter.core import worker


def test_endless_call_is_ended_and_the_next_one_is_served():
    with pytest.raises(worker.GaveUpError):
        worker.call(re.findall, "(a+)+b", "a" * 99, seconds=0.1)
    assert worker.call(re.findall, "a+", "aab", seconds=9) == ["aa"]


def test_one_other_process_serves_the_calls():
    first, second = (worker.call(os.getpid, seconds=9) for _ in range(2))
    assert first == second != os.getpid()


FORKING = """
import os, re, sys, threading
from bug_hunter.core import worker
from bug_hunter.core.terminal import progress

held = open(sys.executable, "rb")
with progress("working"):
    assert worker.call(eval, "hasattr(__import__('__main__'), 'held')", seconds=9), "no fork"
assert not worker.call(os.path.exists, f"/proc/self/fd/{held.fileno()}", seconds=9)
try:
    worker.call(re.findall, "(a+)+b", "a" * 99, seconds=0.1)
except worker.GaveUpError as error:
    print(error)
worker.fork_early()
try:
    worker.call(__import__, "no_such_grammar", seconds=9)
except worker.IncompleteError as error:
    print(error)
threading.Thread(target=threading.Event().wait, daemon=True).start()
worker.fork_early()
assert not worker.call(eval, "hasattr(__import__('__main__'), 'held')", seconds=9), "a fork"
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_a_fork_is_bounded_holds_no_files_and_is_not_made_beside_threads():
    done = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    timed_out, broken = done.stdout.splitlines()
    assert "CPU time" in timed_out
    assert "no_such_grammar" in broken
