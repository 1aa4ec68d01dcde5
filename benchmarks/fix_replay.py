"""How many of a project's own fixes get through the gates of `bug-hunter fix`.

    python benchmarks/fix_replay.py CLONE 'go test $(dirname "$@" | sed s,^,./,)' --count 40

A tested fix is a commit, not a merge, whose message says "fix" and that changes code and tests. It
is replayable if its tests, run directly, fail on its parent and pass on it. A shell script then
plays the agent: it writes those tests, and later the rest of the commit. The message is the issue.

The shell expands the test command for each fix, with the changed test files as "$@". CLONE has the
project's dependencies installed. It gets other commits checked out and branches added.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from bug_hunter.core import git, processes
from bug_hunter.fix import commits
from bug_hunter.languages import language_of
from bug_hunter.testing.split import Split, Splitter

_NOT_REPLAYABLE = "not replayable"
# A second attempt finds its patch applied, and gives the same answer.
_AGENT = """cat >/dev/null; step=$(dirname "$0")/$BUG_HUNTER_TASK
git apply --reverse --check "$step.patch" 2>/dev/null || git apply "$step.patch" 2>/dev/null
cat "$step.json" 2>/dev/null || echo '{}'
"""


class Fix(NamedTuple):
    commit: str
    parent: str
    message: str
    edits: Split
    cause: str  # the first file of code that it edits


class Outcome(NamedTuple):
    kind: str
    reasons: Sequence[str] = ()


def tested_fixes(clone: Path, revisions: Sequence[str]) -> Iterator[Fix]:
    log = git.git(clone, "log", "-z", "--no-merges", "--format=%H %P%n%B", *revisions, "--")
    for entry in filter(None, log.decode(errors="replace").split("\0")):
        ids, _, message = entry.partition("\n")
        commit, *parents = ids.split()
        if parents and re.search(r"(?i)\b(?:bug)?fix(?:e[sd])?\b", message):
            splitter = Splitter(commits.files_in(clone, parents[0]))
            edits = splitter.split(commits.edits_between(clone, parents[0], commit))
            code = [each.path for each in edits.product if each.old and language_of(each.path)]
            if code and edits.tests:
                yield Fix(commit, parents[0], message, edits, code[0])


def replay(clone: Path, fix: Fix, options: Namespace, scratch: Path) -> Outcome:
    def check_out(commit: str) -> None:
        git.git(clone, "checkout", "--quiet", "--force", "--detach", commit)

    def run_at(commit: str) -> processes.Finished:
        check_out(commit)
        return processes.run(direct, cwd=clone, timeout=options.seconds, env=os.environ)

    def expanded(template: str) -> str:
        changed = [each.path for each in fix.edits.tests if each.new is not None]
        shell = ["sh", "-c", f'echo "{template}"', "sh", *changed]
        return subprocess.check_output(shell, cwd=clone, text=True).replace("\n", " ").strip()

    check_out(fix.commit)
    command, direct = expanded(options.command), expanded(options.direct or options.command)
    tree = commits.tree_with(clone, fix.parent, fix.commit, fix.edits.tests)
    with_tests = commits.commit(clone, tree, fix.parent, "The tests of the fix")
    if (done := run_at(fix.commit)).status != 0:
        ending = f"{done.stdout}{done.stderr}"[-200:]
        return Outcome(_NOT_REPLAYABLE, [f"its tests fail with the fix: {ending}"])
    if run_at(with_tests).status == 0:
        return Outcome(_NOT_REPLAYABLE, ["its tests pass without the fix"])
    check_out(fix.parent)
    write_agent(clone, fix, with_tests, command, scratch)
    return run_fix(clone, fix.commit[:8], options.seconds, scratch)


def write_agent(clone: Path, fix: Fix, with_tests: str, command: str, scratch: Path) -> None:
    name, (summary, _, body) = fix.commit[:8], fix.message.partition("\n")
    hunk = re.search(rb"@@ -(\d+)", git.git(clone, "diff", with_tests, fix.commit, "--", fix.cause))
    length = len((clone / fix.cause).read_bytes().splitlines())
    files = {
        name: {"issue_id": name, "summary": summary, "description": body},
        "config": {
            "issue_source": {"type": "local_json", "sources_dir": str(scratch)},
            "quality_checks": {"tests": {"command": command}},
            "fix": {"worktrees": str(scratch / "worktrees")},
        },
        "reproduce": {"evidence": "The maintainers' tests fail.", "reproduce_confidence": 1},
        "analyze": {
            "root_cause": {"file": fix.cause, "line": min(int(hunk[1]) if hunk else 1, length)},
            "strategy": "DIRECT",
            "files": [each.path for each in fix.edits.product],
        },
    }
    for stem, content in files.items():
        (scratch / f"{stem}.json").write_text(json.dumps(content))
    steps = {"reproduce": (fix.parent, with_tests), "implement": (with_tests, fix.commit)}
    for step, ends in steps.items():
        (scratch / f"{step}.patch").write_bytes(git.git(clone, "diff-tree", "--binary", *ends))
    (scratch / "agent.sh").write_text(_AGENT)


def run_fix(clone: Path, name: str, seconds: float, scratch: Path) -> Outcome:
    """Every question is approved, to see whether the fix then gets to the end."""

    def bug_hunter(*words: str) -> subprocess.CompletedProcess[str]:
        env = os.environ | {"BUG_HUNTER_HOME": str(scratch / "home")}
        command = [sys.executable, "-P", "-m", "bug_hunter", *words]
        return subprocess.run(command, cwd=clone, env=env, capture_output=True, text=True)

    def attempt(*more: str) -> dict[str, Any]:
        agent = shlex.join(["sh", str(scratch / "agent.sh")])
        flags = [f"--agent=command:{agent}", f"--config={scratch / 'config.json'}"]
        done = bug_hunter("fix", name, *flags, f"--timeout={seconds}", *more)
        crashed = {"status": "error", "reasons": [done.stderr[-2000:]]}
        return dict(json.loads(done.stdout)["issues"][0]) if done.stdout else crashed

    row, asked = attempt("--restart"), list[str]()
    while (question := row.get("approval")) and question["reasons"][0] not in asked:
        asked += question["reasons"]
        bug_hunter("approve", name)
        row = attempt()
    if row["status"] == "fixed":
        return Outcome("approval" if asked else "passed", asked)
    kind = f"refused in {row['phase']}" if row["status"] == "checkpoint" else row["status"]
    return Outcome(kind, [*asked, *row["reasons"]])


def main() -> None:
    parser = ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clone", type=Path, help="a clone that holds no work of yours")
    parser.add_argument("command", help="runs the tests")
    parser.add_argument("--direct", help="a narrower command, for the runs without bug-hunter")
    parser.add_argument("--count", type=int, default=40, help="replayable fixes to find")
    parser.add_argument("--start", default="origin/HEAD", help="the newest commit to look at")
    parser.add_argument("--only", nargs="+", metavar="COMMIT", help="replay just these")
    parser.add_argument("--seconds", type=float, default=120, help="after which tests hang")
    options = parser.parse_args()
    clone, tally = options.clone.resolve(), Counter[str]()
    if git.ask(clone, "status", "--porcelain", "--untracked-files=no"):
        parser.error(f"{clone} has uncommitted changes, which would be lost")
    for fix in tested_fixes(
        clone, ["--no-walk", *options.only] if options.only else [options.start]
    ):
        began = time.monotonic()
        with TemporaryDirectory() as folder:
            outcome = replay(clone, fix, options, Path(folder).resolve())
        git.git(clone, "worktree", "prune")
        tally[outcome.kind] += 1
        subject, took = fix.message.partition("\n")[0], time.monotonic() - began
        lines = [f"{fix.commit[:8]} {outcome.kind} ({took:.0f} s): {subject}", *outcome.reasons]
        print("\n    ".join(" ".join(line.split()) for line in lines), flush=True)
        if tally.total() - tally[_NOT_REPLAYABLE] == options.count:
            break
    print(f"== {clone.name}: " + ", ".join(f"{n} {kind}" for kind, n in tally.most_common()))


if __name__ == "__main__":
    main()
