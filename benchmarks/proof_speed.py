"""What one proof costs, apart from the model and the tests.

It takes the first proven finding of a saved verdict, and has a script hand in the same test again.
A review without --prove, and the time inside the sandbox, are taken off the whole.

example:
  proof_speed.py ~/src/attrs artifacts/verdict.json --base main
"""

import json
import shlex
import time
from argparse import ArgumentParser
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from bug_hunter.cli.main import main as bug_hunter
from bug_hunter.core import processes
from bug_hunter.core.contracts import is_proven


def own_seconds(words: list[str]) -> float:
    run, confined = processes.run, list[float]()

    def timed(command: processes.Command, **options: Any) -> processes.Finished:
        began = time.monotonic()
        done = run(command, **options)
        if Path(command[0]).name in ("bwrap", "sandbox-exec"):
            confined.append(time.monotonic() - began)
        return done

    began = time.monotonic()
    with patch.object(processes, "run", timed), redirect_stdout(StringIO()):
        bug_hunter(words)
    return time.monotonic() - began - sum(confined)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("project")
    parser.add_argument("verdict", type=Path)
    parser.add_argument("--base", required=True)
    args = parser.parse_args()
    item = next(filter(is_proven, json.loads(args.verdict.read_text())["accepted"]))
    proof = item["proof"]
    reply = {key: proof[key] for key in ("tests", "evidence", "build") if key in proof}
    with TemporaryDirectory() as name, redirect_stderr(StringIO()):
        folder = Path(name)
        (folder / "findings.json").write_text(json.dumps(item["findings"][:1]))
        (folder / "reply.json").write_text(json.dumps(reply))
        (folder / "edits.diff").write_text(proof["test_patch"] + proof.get("draft_fix", ""))
        script = 'git apply "$0/edits.diff" && cat "$0/reply.json"'
        words = ["review", "--repo", args.project, "--base", args.base, "--debate", "none"]
        words += ["--raw-findings", f"{name}/findings.json", "--out-dir", f"{name}/out"]
        prover = [
            "--prove",
            "--no-cache",
            "--prover",
            f"command:sh -c '{script}' {shlex.quote(name)}",
        ]
        plain = min(own_seconds(words) for _ in range(2))
        proving = own_seconds([*words, *prover])
        again = json.loads((folder / "out/verdict.json").read_text())["accepted"]
    if not any(map(is_proven, again)):
        raise SystemExit("the test proved nothing this time")
    print(f"{proving - plain:.2f} s for the proof, and {plain:.2f} s for the review")


if __name__ == "__main__":
    main()
