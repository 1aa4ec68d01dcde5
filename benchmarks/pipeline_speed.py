"""Time `run_pipeline.py` on generated inputs, beside a peer that takes the same flags."""

import argparse
import difflib
import json
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterator
from itertools import count, cycle
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from bug_hunter.core.contracts import FINDING_TYPES, PERSONAS, SEVERITIES
from timing import measure

OURS = [sys.executable, str(Path(__file__).resolve().parent.parent / "scripts" / "run_pipeline.py")]
LIBRARY = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))
CLAIMS = (
    "{0} may be None when {1} is empty, so {2} raises",
    "the lock on {0} is released before {1} is updated, and {2} races with it",
    "{0} is interpolated into the query in {1} without escaping {2}",
    "{0} is recomputed for every {1}, which is quadratic in {2}",
    "the handle {0} is not closed when {1} fails in {2}",
)
PREFIXES = ("", "Bug: ", "It looks like ", "On the error path, ")
WORDS = ["user", "order", "cache", "row", "path", "queue", "limit", "session", "index", "buffer"]


def findings(total: int, files: int, lines: int) -> Iterator[dict[str, object]]:
    """Bugs that one to three personas report, in similar words and a line or two apart."""
    random, made = Random(1), 0
    while made < total:
        names = ["_".join(random.sample(WORDS, 3)) for _ in range(3)]
        claim, kind = random.choice(CLAIMS).format(*names), random.choice(FINDING_TYPES)
        file, line = f"src/module{random.randrange(files)}.py", random.randint(1, lines)
        for persona in random.sample(PERSONAS, min(total - made, random.randint(1, 3))):
            made += 1
            yield {
                "file": file,
                "line": min(lines, line + random.randrange(3)),
                "type": kind,
                "severity": random.choice(SEVERITIES),
                "description": random.choice(PREFIXES) + claim,
                "confidence": round(random.uniform(0.4, 1), 2),
                "fix_code": random.choice(["", f"check({names[0]})"]),
                "agent": persona.name,
            }


def with_findings(folder: Path, total: int, files: int, lines: int = 400) -> list[str]:
    target = folder / "findings.json"
    target.write_text(json.dumps(list(findings(total, files, lines))))
    return ["--raw-findings", str(target)]


def library_diff(path: Path) -> str:
    """The hunks of a real module in which some lines were added and some removed."""
    random, lines = Random(path.name), path.read_text("utf-8").splitlines(keepends=True)
    old, new = ([line for line in lines if random.random() > 0.04] for _ in range(2))
    return "".join(list(difflib.unified_diff(old, new))[2:])


def with_large_diff(folder: Path, size: int = 50_000_000) -> list[str]:
    target, bodies = folder / "large.diff", list(filter(None, map(library_diff, LIBRARY)))
    with target.open("w", encoding="utf-8") as stream:
        for number, body in zip(count(), cycle(bodies)):
            name = f"src/module{number}.py"
            stream.write(f"diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n{body}")
            if stream.tell() >= size:
                break
    return ["--diff-file", str(target), *with_findings(folder, 5, 2)]


def with_minified_line(folder: Path) -> list[str]:
    target, line = folder / "minified.diff", "function(a,b){return a.token=b.key||null};" * 120_000
    target.write_text(f"--- a/app.js\n+++ b/app.js\n@@ -1 +1 @@\n-{line}\n+{line}1\n")
    return ["--diff-file", str(target), *with_findings(folder, 5, 2)]


def with_repository(folder: Path) -> list[str]:
    """The standard library's top-level modules, of which ten gain 50 lines."""
    (repo := folder / "repo").mkdir()
    for path in LIBRARY:
        (repo / path.name).write_bytes(path.read_bytes())
    author = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for words in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "base"]):
        subprocess.run(["git", *words], cwd=repo, check=True)
    addition = "".join(
        f"\n\ndef step{n}(rows):\n    total = sum(rows)\n    return total / {n + 1}\n"
        for n in range(10)
    )
    for path in Random(1).sample(LIBRARY, 10):
        (repo / path.name).write_bytes(path.read_bytes() + addition.encode())
    return ["--repo", str(repo)]


CASES: dict[str, Callable[[Path], list[str]]] = {
    "5 findings, no repository": lambda folder: with_findings(folder, 5, 2),
    "10,000 findings in 500 files": lambda folder: with_findings(folder, 10_000, 500),
    "3,000 findings on one line": lambda folder: with_findings(folder, 3_000, 1, 1),
    "50 MB diff, 4 passes": with_large_diff,
    "two minified lines of 5 MB": with_minified_line,
    "500-line change, built-in reviewers": with_repository,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="COMMAND", help="such as 'python3 DIR/run_pipeline.py'")
    parser.add_argument("--only", default="", metavar="TEXT", help="cases whose name has this")
    args = parser.parse_args()
    print("| Input | bug-hunter | Peer | Peer's time / ours |\n| --- | --- | --- | --- |")
    for name in (name for name in CASES if args.only in name):
        with TemporaryDirectory() as scratch:
            flags = [*CASES[name](folder := Path(scratch)), "--out-dir"]
            ours, columns = measure([*OURS, *flags, "ours"], folder), "| |"
            if args.peer and "--raw-findings" in flags:  # the peer has no reviewers of its own
                peer = measure([*shlex.split(args.peer), *flags, "peer"], folder)
                columns = f"{peer} | {peer.seconds / ours.seconds:.1f} |"
            print(f"| {name} | {ours} | {columns}", flush=True)


if __name__ == "__main__":
    main()
