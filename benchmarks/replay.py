"""Review the past commits of real projects one by one, and list what would have been reported.

    python benchmarks/replay.py ~/src/flask ~/src/caddy --commits 100 --reviewer ruff

Merged commits of a well-kept project hold few bugs, so nearly every line printed is noise to be
read and judged. Each repository is cloned first, and stays as it is.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bug_hunter.change.collect import collect_change
from bug_hunter.change.skipping import configure
from bug_hunter.core import git
from bug_hunter.core.contracts import Finding
from bug_hunter.findings.parameters import NO_FIX_FACTOR
from bug_hunter.reviewers.request import ReviewRequest
from bug_hunter.reviewers.running import choose_reviewers, run_reviewers

ANALYZERS = ("ruff", "ast-grep", "secrets")


class Step(NamedTuple):
    label: str
    checkout: Sequence[str]  # arguments of `git checkout`
    base: str | None


WHOLE_TREE = Step("tree", ("--orphan", "everything-is-new"), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=100, help="first-parent commits of each")
    parser.add_argument("--reviewer", action="append", help="repeatable; default: the analyzers")
    parser.add_argument("--whole-tree", action="store_true", help="review HEAD as one new change")
    parser.add_argument("--all", action="store_true", help="also list findings under the threshold")
    options = parser.parse_args()
    for repository in options.repositories:
        with tempfile.TemporaryDirectory() as folder:
            clone = Path(folder).resolve()
            git.git(clone, "clone", "--quiet", "--shared", str(repository.resolve()), ".")
            steps = [WHOLE_TREE] if options.whole_tree else history(clone, options.commits)
            tally = replay(clone, steps, options.reviewer or ANALYZERS, list_all=options.all)
        print(f"== {repository}: " + ", ".join(f"{n} {what}" for what, n in tally.items()))


def history(clone: Path, count: int) -> Iterator[Step]:
    log = git.git(clone, "rev-list", "--first-parent", "--parents", f"--max-count={count}", "HEAD")
    for commit, *parents in map(str.split, log.decode().splitlines()):
        if parents:
            yield Step(commit[:8], ("--force", "--detach", commit), parents[0])


def replay(
    clone: Path, steps: Iterable[Step], names: Sequence[str], *, list_all: bool
) -> Counter[str]:
    tally = Counter(dict.fromkeys(("changes", "accepted", "critical", "under the threshold"), 0))
    durations = []
    for label, checkout, base in steps:
        try:
            git.git(clone, "checkout", "--quiet", *checkout)
            change = collect_change(clone, base=base)
        except git.GitError as error:  # a partial clone lacks some files
            tally["unreadable commits"] += 1
            print(label, "UNREADABLE", error)
            continue
        request = ReviewRequest(change, configure(change))
        started = time.perf_counter()
        result = run_reviewers(request, choose_reviewers(names))
        durations.append(time.perf_counter() - started)
        tally["changes"] += 1
        for record in result["reviewers"]:
            tally[f"files read by {record['name']}"] += len(record.get("files", ()))
            if record["status"] != "ok":
                tally["failed reviews"] += 1
                print(label, "FAILED", record["name"], record.get("detail"))
        for finding in result["findings"]:
            is_accepted = lone_score(finding) >= request.config.threshold
            tally["accepted" if is_accepted else "under the threshold"] += 1
            tally["critical"] += is_accepted and finding["severity"] == "critical"
            if is_accepted or list_all:
                print(label, "ACCEPTED" if is_accepted else "below", describe(finding), flush=True)
    if durations:
        tally["ms for the median change"] = round(1000 * sorted(durations)[len(durations) // 2])
    return tally


def lone_score(finding: Finding) -> float:
    return finding["confidence"] * (1 if "fix_code" in finding else NO_FIX_FACTOR)


def describe(finding: Finding) -> str:
    place = f"{finding['file']}:{finding['line']}"
    return f"{finding['severity']} {finding.get('rule')} {place} {finding['description']}"


if __name__ == "__main__":
    main()
