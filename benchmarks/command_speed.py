"""Time each local command, stage script and MCP tool on a small, a usual and a large project.

A project of N files has ten functions in each, N tests of which a tenth fail, a change of about N
lines, and N / 10 findings.
"""

import argparse
import asyncio
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import mcp

from timing import run_once

SIZES = (50, 500, 5000)
RUNS = 3
SCRIPTS = Path(__file__).resolve().parent.parent / "scripts"
BUG_HUNTER = [sys.executable, "-P", "-m", "bug_hunter"]
# In an order in which each finds its input. The median of three leaves out a cold first run.
COMMANDS = (
    "--version",
    "scan --junit ../junit.xml",
    "scan",
    "status",
    "history pkg/m0.py::step0",
    "prepare --out-dir ../prepared",
    "review",
    "decide BUG-001 accept",
    "metrics",
    "dashboard -o ../dashboard.html",
    "memory export -o ../memory.json",
    "memory import ../memory.json",
    "sync --dry-run",
    "setup --dry-run",
    "collect_diff.py -o ../0.diff",
    "redact.py ../0.diff -o ../1.diff",
    "shuffle_diff.py ../1.diff -o ../2.json",
    "run_reviewers.py ../2.json -o ../3.json",
    "validate_findings.py ../3.json --diff-file ../1.diff -o ../4.json",
    "semantic_bucket.py ../4.json -o ../5.json",
    "debate_picker.py ../5.json",
    "weighted_vote.py ../5.json -o ../6.json",
    "run_debate.py ../6.json",
    "curvature_score.py ../6.json",
    "world_line.py ../6.json",
    "render_report.py ../6.json",
    "update_resolution_history.py ../decisions.json",
    "begin --agent all",
)
TOOLS: dict[str, dict[str, str]] = {
    "review": {},
    "scan": {},
    "history": {"node": "pkg/m0.py::step0"},
}


def module(number: int) -> str:
    """Each module calls the one with half its number."""
    functions = (f"\n\ndef step{n}(x):\n    return up.step{n}(x) + {number}\n" for n in range(10))
    return f"from pkg import m{number // 2} as up\n" + "".join(functions)


def build(folder: Path, size: int) -> Path:
    (package := folder / "project" / "pkg").mkdir(parents=True)
    (package / "__init__.py").touch()
    for number in range(size):
        (package / f"m{number}.py").write_text(module(number))
    tests = (
        f"def test_{n}():\n    from pkg.m{n} import step0\n    step0(1)\n" for n in range(size)
    )
    (package.parent / "test_all.py").write_text("".join(tests))
    author = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for words in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "base"]):
        subprocess.run(["git", *words], cwd=package.parent, check=True)
    addition = "\n\ndef added(x):\n" + "    x += 1\n" * 6 + "    return missing(x)\n"
    for number in range(0, size, 10):
        (package / f"m{number}.py").write_text(module(number) + addition)
    failure = '<failure message="wrong">wrong</failure>'
    cases = (
        f'<testcase classname="test_all" name="test_{n}">{"" if n % 10 else failure}</testcase>'
        for n in range(size)
    )
    (folder / "junit.xml").write_text(f"<testsuite>{''.join(cases)}</testsuite>")
    decisions = [{"agent": "ruff", "status": "accepted"}] * (size // 10)
    (folder / "decisions.json").write_text(json.dumps(decisions))
    return package.parent


def time_commands(project: Path) -> Iterator[tuple[str, float]]:
    for command in COMMANDS:
        name, *words = command.split()
        start = [sys.executable, str(SCRIPTS / name)] if ".py" in name else [*BUG_HUNTER, name]
        seconds = [run_once([*start, *words], project).seconds for _ in range(RUNS)]
        shown = name if ".py" in name else re.sub(r"( -o| --out-dir)? \.\./.*", "", command)
        yield f"`{shown}`", statistics.median(seconds)


async def time_tools(project: Path) -> dict[str, float]:
    server = mcp.StdioServerParameters(
        command=sys.executable, args=[*BUG_HUNTER[1:], "mcp"], cwd=project, env=dict(os.environ)
    )
    times: dict[str, list[float]] = {f"MCP `{name}`": [] for name in TOOLS}
    async with mcp.Client(server) as client:
        for name, arguments in [*TOOLS.items()] * RUNS:
            began = time.perf_counter()
            if (answer := await client.call_tool(name, arguments)).is_error:
                sys.exit(f"{name} failed: {answer.content}")
            times[f"MCP `{name}`"].append(time.perf_counter() - began)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=SIZES, metavar="N")
    sizes, columns = parser.parse_args().sizes, []
    for size in sizes:
        with TemporaryDirectory() as scratch:
            os.environ["BUG_HUNTER_HOME"] = str(Path(scratch, "home"))
            project = build(Path(scratch), size)
            columns.append(dict(time_commands(project)) | asyncio.run(time_tools(project)))
    print("| Seconds |", " | ".join(f"{size:,} files" for size in sizes), "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(f"{column[name]:.2f}" for column in columns), "|")


if __name__ == "__main__":
    main()
