"""What a hook adds to the start of Python, in a project with a recorded failure.

usage: hook_speed.py PROJECT

Give it a copy of a large project in which `bug-hunter scan` has just recorded a failing test.
Each run is a new session, so that a hook with something to say does say it.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from bug_hunter.integrations.hooks.leads import find_project
from bug_hunter.integrations.invocation import hook_command, shell_line

RUNS = 30


class Run(NamedTuple):
    wall: float
    cpu: float
    reply_bytes: int


def events(root: Path) -> dict[str, dict[str, object]]:
    project = find_project(root)
    leads = project.leads() if project else []
    if not leads:
        sys.exit(f"no failure is recorded in {root}, so the hooks would have nothing to do")
    lead = leads[0]
    file = lead["symptoms"][0]["file"] if lead["symptoms"] else next(iter(lead["files"]))
    failed = {"tool_input": {"command": "pytest"}, "error": f"FAILED {lead['tests'][0]}"}
    return {
        "session start": {"hook_event_name": "SessionStart"},
        "opening a symptom": {"hook_event_name": "PreToolUse", "tool_input": {"file_path": file}},
        "failed tests": {"hook_event_name": "PostToolUseFailure", **failed},
        "another command": {"hook_event_name": "PostToolUse", "tool_input": {"command": "ls"}},
    }


def run_once(command: str, event: dict[str, object], root: Path) -> Run:
    given = json.dumps({**event, "session_id": str(uuid4()), "cwd": str(root)}).encode()
    cpu, wall = children_cpu(), time.perf_counter()
    reply = subprocess.check_output(command, shell=True, input=given)
    return Run(time.perf_counter() - wall, children_cpu() - cpu, len(reply.strip()))


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    root = parser.parse_args().project.resolve()
    alone = f"{shell_line([sys.executable, '-I', '-S', '-c', 'pass'])} || exit 0"
    for name, event in events(root).items():
        # In turns, so that both meet the same load.
        pairs = [
            (run_once(hook_command(), event, root), run_once(alone, event, root))
            for _ in range(RUNS)
        ]
        wall = statistics.median(hook.wall - floor.wall for hook, floor in pairs) * 1000
        cpu = statistics.median(hook.cpu - floor.cpu for hook, floor in pairs) * 1000
        reply = pairs[-1][0].reply_bytes
        print(f"{name:<18} adds {wall:4.1f} ms ({cpu:4.1f} ms of CPU), replies {reply} bytes")


if __name__ == "__main__":
    main()
