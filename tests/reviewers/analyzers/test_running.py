"""One bad file is missed, and the others are reviewed."""

import re
import threading
from concurrent.futures import wait
from functools import partial
from os import getpid

import pytest

from bug_hunter.core.errors import IncompleteError
from bug_hunter.reviewers.analyzers import ruff, running, time_limit
from bug_hunter.reviewers.analyzers.checks import CHECKS
from support.analyzing import analyse_files

BUG = b"print(totl)\n"
LARGE = BUG + b"x = 1\n" * running.MAX_IN_PROCESS_BYTES


def install_ruff(monkeypatch, tmp_path, script):
    program = tmp_path / "ruff"
    program.write_text(f'#!/bin/sh\n{script}\nexec "{running.find_tool("ruff")}" "$@"\n')
    program.chmod(0o755)
    monkeypatch.setattr(running, "find_tool", lambda name: str(program))


def test_file_that_crashes_the_tool_is_missed(monkeypatch, tmp_path):
    install_ruff(monkeypatch, tmp_path, "grep -rq poison code && kill -KILL $$")
    files = {f"{n}.py": BUG for n in range(20)} | {"7.py": b"poison = 1\n"}
    result = analyse_files(ruff.Ruff(), files)
    assert (len(result["findings"]), result["reviewers"][0]["missed"]) == (19, ["7.py"])


def test_file_that_stalls_the_tool_is_missed(monkeypatch, tmp_path):
    install_ruff(monkeypatch, tmp_path, "grep -rq poison code && sleep 600")
    monkeypatch.setattr(running, "TOOL_BASE_SECONDS", 2)
    assert analyse_files(ruff.Ruff(), {"a.py": b"poison"})["reviewers"][0]["missed"] == ["a.py"]


def test_tool_that_fails_without_any_file_is_the_error(monkeypatch, tmp_path):
    install_ruff(monkeypatch, tmp_path, "echo bad rule >&2; exit 8")
    with pytest.raises(IncompleteError, match="status 8: bad rule"):
        analyse_files(ruff.Ruff(), {"a.py": BUG})


def test_file_on_which_our_checks_run_out_of_time_is_missed(monkeypatch):
    files = {"large.py": LARGE, "small.py": BUG}
    assert len(analyse_files(ruff.Ruff(), files)["findings"]) == 2
    monkeypatch.setattr(running, "BASE_SECONDS", 0.001)
    monkeypatch.setattr(running, "SECONDS_PER_BYTE", 0)
    record = analyse_files(ruff.Ruff(), files)["reviewers"][0]
    assert (record["files"], record["missed"]) == (["small.py"], ["large.py"])


def test_file_on_which_a_check_fails_is_missed(monkeypatch):
    monkeypatch.setitem(CHECKS, "runtime_name", lambda hit: 1 / 0)
    record = analyse_files(ruff.Ruff(), {"a.py": BUG, "b.py": b"a = 1 is 1\n"})["reviewers"][0]
    assert (record["files"], record["missed"]) == (["b.py"], ["a.py"])


def test_small_file_that_would_stall_our_checks_is_missed(monkeypatch):
    helpers = "".join(f"def f{n}(a):\n    return 'x ' + f{n + 1}(a + a)\n" for n in range(28))
    code = f"import os\n{helpers}def f28(a):\n    return 'x ' + a\n"
    code += "def run(a):\n    os.system(f0(a))\n"
    monkeypatch.setattr(time_limit, "MAIN_THREAD_SECONDS", 0.2)
    monkeypatch.setattr(running, "BASE_SECONDS", 1)
    files = {"slow.py": code.encode(), "small.py": BUG}
    record = analyse_files(ruff.Ruff(), files)["reviewers"][0]
    assert (record["files"], record["missed"]) == (["small.py"], ["slow.py"])


def limited(job):
    return time_limit.call_within(0.2, job, is_small=True)


def test_threads_hand_small_jobs_to_the_main_thread_which_can_stop_a_pattern(monkeypatch):
    monkeypatch.setattr(time_limit, "MAIN_THREAD_SECONDS", 0.1)
    monkeypatch.setattr(time_limit, "_HANDOVER_SECONDS", 60)
    runaway = partial(re.fullmatch, r"(a+)+b", "a" * 64)
    with time_limit.side_by_side(limited, [runaway, threading.current_thread]) as results:
        pass
    assert [each.result() for each in results] == [None, threading.main_thread()]


def test_job_goes_to_a_worker_while_the_main_thread_is_busy(monkeypatch):
    monkeypatch.setattr(time_limit, "_HANDOVER_SECONDS", 0.01)
    with time_limit.side_by_side(limited, [getpid]) as results:
        wait(results)
    assert results[0].result() not in (None, getpid())
