"""What a hook adds to the start of Python, in a project with a recorded failure.

usage: hook_speed.py PROJECT

Give it a copy of a large project in which `bug-hunter scan` has just recorded a failing test.
Each run is a new session, so that a hook with something to say does say it.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from uuid import uuid4

from bug_hunter.integrations.hooks.project import find_project
from bug_hunter.integrations.invocation import hook_command, shell_line

RUNS = 30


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


def timed(command: str, event: dict[str, object], root: Path) -> tuple[float, int]:
    """The median in milliseconds, and the length of the reply."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    seconds = []
    for _ in range(RUNS):
        given = json.dumps({**event, "session_id": str(uuid4()), "cwd": str(root)}).encode()
        began = time.perf_counter()
        reply = subprocess.check_output(command, shell=True, input=given, env=env)
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds) * 1000, len(reply.strip())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    root = parser.parse_args().project.resolve()
    floor, _ = timed(shell_line([sys.executable, "-I", "-S", "-c", "pass"]), {}, root)
    print(f"{'Python alone':<18} {floor:5.1f} ms")
    for name, event in events(root).items():
        took, length = timed(hook_command(), event, root)
        print(f"{name:<18} {took:5.1f} ms, adds {took - floor:4.1f} ms, replies {length} bytes")


if __name__ == "__main__":
    main()
