#!/usr/bin/env python3
"""Run the whole pipeline on a throwaway repository with real bugs."""

import secrets
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bug_hunter.core.errors import ExitCode
from bug_hunter.core.git import git
from bug_hunter.core.terminal import Terminal

CHECKOUT = Path(__file__).resolve().parent.parent
EXAMPLES = CHECKOUT / "references" / "examples"
OUT = CHECKOUT / "artifacts" / "demo"


def build_shop(repo: Path) -> None:
    git(repo, "init", "--quiet")
    git(repo, "apply", "--index", str(EXAMPLES / "shop.diff"))
    author = ("-c", "user.name=demo", "-c", "user.email=demo@example.invalid")
    git(repo, *author, "commit", "--quiet", "--no-gpg-sign", "--message", "Open the shop")
    git(repo, "apply", str(EXAMPLES / "shop_change.diff"))
    key = "_".join(["sk", "live", secrets.token_hex(16)])
    (repo / "shop" / "settings.py").write_text(f'PAYMENT_KEY = "{key}"\n')


def step(title: str, repo: Path, words: list[str | Path], expected: ExitCode) -> None:
    terminal = Terminal(sys.stdout)
    print(f"\n{terminal.wrap(title, 'bold', 'cyan')}")
    print(terminal.paint(f"$ bug-hunter {shlex.join(map(str, words))}\n", "dim"), flush=True)
    status = subprocess.call([sys.executable, "-m", "bug_hunter", *words], cwd=repo)
    if status != expected:
        sys.exit(f"The demo expected exit status {expected.value}, and got {status}.")


def main() -> None:
    with TemporaryDirectory() as scratch:
        build_shop(repo := Path(scratch))
        findings = ["--raw-findings", str(EXAMPLES / "raw_findings.json")]
        step(
            "1. Review a shop's uncommitted change as CI would. Example findings from a file stand "
            "in for model reviewers, to show merging and voting; the rest is found now.",
            repo,
            ["review", "--ci-mode", "--reviewer", "builtin", *findings, "--out-dir", OUT],
            ExitCode.GATE_FAILED,
        )
        step(
            "2. Learn from what the developer decided. The next review uses the new weights.",
            repo,
            ["stage", "update_resolution_history", EXAMPLES / "decisions.json"],
            ExitCode.OK,
        )
    print(f"\nThe report and every stage's artifact are in {OUT}")


if __name__ == "__main__":
    main()
