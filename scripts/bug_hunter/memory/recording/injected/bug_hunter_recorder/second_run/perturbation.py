"""Changing the likeliest causes a little, to see which of them decides a failure.

The trials run in a forked, confined process. Code is replaced in that process's memory only.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import select
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from . import guard
from .clock import clock
from .trials import Trials

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..channel import Event
    from .contrast import Contrast
    from .runner import Runner

MAX_FUNCTIONS = 40


def perturb(
    runner: Runner, contrast: Contrast, root: Path, scratch: Path, until: float
) -> Iterator[Event]:
    """An event for each trial. A child that crashes or is spoilt is replaced by a fresh one."""
    here, copy = Path.cwd(), scratch / "project"
    if not guard.NATIVE_CLIENTS.isdisjoint(sys.modules):
        return
    if not guard.copy_project(root, copy, (clock() + until) / 2):
        return
    folder = copy / here.relative_to(root) if root in here.parents else copy
    trials = Trials(runner, contrast)
    gc.freeze()  # A collection in a child would copy every page.
    waiting = contrast.likeliest()[:MAX_FUNCTIONS]
    while waiting and clock() < until:
        begun = {waiting[0]}
        for event in _in_child(trials.run(waiting, until), scratch, folder, until):
            if event["kind"] == "begun":
                begun.update(event["functions"])
            else:
                yield event
        waiting = [index for index in waiting if index not in begun]


def _in_child(work: Iterator[Event], scratch: Path, folder: Path, until: float) -> list[Event]:
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            guard.confine(scratch, folder, keep=writing)
            for event in work:
                os.write(writing, json.dumps(event).encode() + b"\n")
        finally:
            os._exit(0)
    os.close(writing)
    output = b""
    try:
        while select.select([reading], [], [], max(until - clock(), 0))[0]:
            chunk = os.read(reading, 1 << 16)
            if not chunk:
                break
            output += chunk
    finally:
        with contextlib.suppress(ProcessLookupError, ChildProcessError):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
        os.close(reading)
    return [json.loads(line) for line in output.split(b"\n")[:-1]]
