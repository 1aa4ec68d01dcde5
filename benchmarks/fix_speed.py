"""What `bug-hunter fix` itself costs for one issue, apart from the agent, the tests and the checks.

    python benchmarks/fix_speed.py [PROJECT ...]

A small bug is added to a copy of each project (by default, to an empty one), and a shell script
plays the agent. The time that the script and pytest take is measured, and taken off the whole.
"""

import json
import os
import shlex
import statistics
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import run_once

_RUNS = 3
_FILES = {
    "planted_bug/planted.py": "def double(n):\n    return n + 2\n",
    "planted_bug/test_old.py": "from planted import double\ndef test_old(): assert double(2) == 4",
    "issues/sources/A.json": '{"issue_id": "A", "summary": "double(3) is 5"}',
}
_AGENT = r"""cat >/dev/null; cd planted_bug
case $BUG_HUNTER_TASK in
reproduce) sed 's/(2) == 4/(3) == 6/' test_old.py >test_new.py
    echo '{"evidence": "It is 5.", "reproduce_confidence": 1}';;
analyze) echo '{"root_cause": "planted_bug/planted.py:2", "strategy": "DIRECT"}';;
implement) printf 'def double(n):\n    return n * 2\n' >planted.py; echo '{}';;
*) echo '{}';;
esac
"""


def run_timed(log: str, *command: str) -> int:
    began = time.perf_counter()
    status = subprocess.call(command)
    with Path(log).open("a") as times:
        print(time.perf_counter() - began, file=times)
    return status


def prepare(scratch: Path, project: Path | None) -> tuple[Path, list[str]]:
    repo = scratch / "project"
    subprocess.run(["git", *(["clone", project] if project else ["init"]), "-q", repo], check=True)
    timed = [sys.executable, "-S", str(Path(__file__).resolve()), "--time", str(scratch / "times")]
    tests = shlex.join([*timed, sys.executable, "-m", "pytest", "-c", os.devnull, "planted_bug"])
    (config := scratch / "config.yaml").write_text(
        json.dumps({"quality_checks": {"tests": {"command": tests}}})
    )
    (agent := scratch / "agent.sh").write_text(_AGENT)
    for name, text in _FILES.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text)
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for words in (["add", "--force", *_FILES], [*identity, "commit", "-qm", "Add a bug"]):
        subprocess.run(["git", *words], cwd=repo, check=True)
    fix = [sys.executable, "-P", "-m", "bug_hunter", "fix", "A", "--restart", f"--config={config}"]
    return repo, [*fix, f"--agent=command:{shlex.join([*timed, 'sh', str(agent)])}"]


def report(project: Path | None) -> str:
    with TemporaryDirectory() as folder:
        scratch, overheads = Path(folder).resolve(), []
        os.environ["BUG_HUNTER_HOME"] = str(scratch / "home")
        repo, command = prepare(scratch, project)
        for _ in range(_RUNS + 1):
            (times := scratch / "times").write_text("")
            whole = run_once(command, repo).seconds
            overheads.append(whole - sum(map(float, times.read_text().split())))
        files = subprocess.check_output(["git", "ls-files"], cwd=repo).count(b"\n")
    return (
        f"{project.name if project else 'empty project'} ({files:,} files): "
        f"{statistics.median(overheads[1:]):.2f} s an issue, {overheads[0]:.2f} s for the first"
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", type=Path, metavar="PROJECT")
    for project in parser.parse_args().projects or [None]:
        print(report(project and project.resolve()), flush=True)


if __name__ == "__main__":
    sys.exit(run_timed(*sys.argv[2:])) if sys.argv[1:2] == ["--time"] else main()
