import os
import re

import pytest

from bug_hunter.core import worker


def test_endless_call_is_ended_and_the_next_one_is_served():
    with pytest.raises(worker.GaveUpError):
        worker.call(re.findall, "(a+)+b", "a" * 99, seconds=0.1)
    assert worker.call(re.findall, "a+", "aab", seconds=9) == ["aa"]


def test_one_other_process_serves_the_calls():
    first, second = (worker.call(os.getpid, seconds=9) for _ in range(2))
    assert first == second != os.getpid()
