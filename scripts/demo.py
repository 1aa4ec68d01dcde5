#!/usr/bin/env python3
"""Run the whole pipeline on throwaway repositories with real bugs. It needs no model and no key."""

import json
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
RECORDED = EXAMPLES / "recorded"
OUT = CHECKOUT / "artifacts" / "demo"


def open_shop(repo: Path, *more: Path) -> None:
    repo.mkdir(exist_ok=True)
    git(repo, "init", "--quiet")
    git(repo, "apply", *map(str, [EXAMPLES / "shop.diff", *more]))
    git(repo, "add", "--all")
    author = ("-c", "user.name=demo", "-c", "user.email=demo@example.invalid")
    git(repo, *author, "commit", "--quiet", "--no-gpg-sign", "--message", "Open the shop")


def step(title: str, repo: Path, words: list[str | Path], expected: ExitCode) -> None:
    terminal = Terminal(sys.stdout)
    print(f"\n{terminal.wrap(title, 'bold', 'cyan')}")
    print(terminal.paint(f"$ bug-hunter {shlex.join(map(str, words))}\n", "dim"), flush=True)
    status = subprocess.call([sys.executable, "-m", "bug_hunter", *words], cwd=repo)
    if status != expected:
        sys.exit(f"The demo expected exit status {expected.value}, and got {status}.")


def review_and_learn(repo: Path, out: Path) -> None:
    open_shop(repo)
    git(repo, "apply", str(EXAMPLES / "shop_change.diff"))
    key = "_".join(["sk", "live", secrets.token_hex(16)])
    (repo / "shop" / "settings.py").write_text(f'PAYMENT_KEY = "{key}"\n')
    findings = ["--raw-findings", str(EXAMPLES / "raw_findings.json")]
    step(
        "1. Review a shop's uncommitted change as CI would. Example findings from a file stand "
        "in for model reviewers, to show merging and voting; the rest is found now.",
        repo,
        ["review", "--ci-mode", "--reviewer", "builtin", *findings, "--out-dir", out],
        ExitCode.GATE_FAILED,
    )
    step(
        "2. Learn from what the developer decided. The next review uses the new weights.",
        repo,
        ["stage", "update_resolution_history", EXAMPLES / "decisions.json"],
        ExitCode.OK,
    )


def prove_and_fix(repo: Path, out: Path) -> None:
    command = shlex.join([sys.executable, str(RECORDED / "replay.py")])
    config = {"models": {"backends": {"recorded": {"use": "command", "command": command}}}}
    repo.mkdir()
    (repo / "bug-hunter.yaml").write_text(json.dumps(config))
    open_shop(repo, RECORDED / "tests.diff")
    git(repo, "apply", str(RECORDED / "change.diff"))
    # All of this code is the demo's own, so it may run where there is no sandbox.
    allowed = ["--trust-config", "--disposable-machine"]
    step(
        "3. Prove and fix a bug that no analyzer sees, in another change. The model's replies are "
        "RECORDED, and no model is called. The test is really run, with the change and without "
        "it. Of two major findings, only the proven one stops the merge.",
        repo,
        ["review", "--ci-mode", "--reviewer", "recorded", "--fix", *allowed, "--out-dir", out],
        ExitCode.GATE_FAILED,
    )
    step(
        "4. Take the tested patch and its test into the checkout.",
        repo,
        ["apply", "BUG-001", "--out-dir", out],
        ExitCode.OK,
    )


def main() -> None:
    with TemporaryDirectory() as scratch:
        review_and_learn(Path(scratch, "shop"), OUT / "vote")
        prove_and_fix(Path(scratch, "paging"), OUT)
    print(f"\nThe report and every stage's artifact are in {OUT}, and the first review's in vote/")


if __name__ == "__main__":
    main()
