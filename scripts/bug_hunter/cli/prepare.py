"""Start a review whose tasks an agent's own subagents answer. No model is called.

Stdout is one line of JSON. Give each of its `tasks` to a subagent, which reads `prompt` and writes
`reply`, and then run `next`. That prints further tasks in the same way, to debate, prove or fix the
findings, until there are none. The prompts send the subagents to redacted copies of the project.

examples:
  bug-hunter prepare --base main
  bug-hunter prepare --base main --prove --fix
"""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from bug_hunter.change.subjects import path_in
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.resources import BUNDLE
from bug_hunter.core.terminal import say
from bug_hunter.integrations.invocation import shell_line
from bug_hunter.integrations.prepared_review import prepare_review
from bug_hunter.reviewers.models.options import ModelOptions
from bug_hunter.stages.arguments import (
    add_debate,
    add_effort,
    add_gate,
    add_intent,
    add_out_dir,
    add_passes,
    add_proving,
    add_subject,
    add_trust_config,
    options_of,
)
from bug_hunter.stages.review import ReviewOptions


def configure(parser: ArgumentParser) -> None:
    add_subject(parser)
    add_out_dir(parser)
    add_effort(parser)
    add_intent(parser)
    add_passes(parser)
    add_gate(parser)
    add_debate(parser)
    add_proving(parser)
    add_trust_config(parser)


def run(args: Namespace) -> ExitCode:
    review, told = prepare_review(options_of(args))
    flags = [
        *_review_flags(args, told["artifacts"], review.project),
        f"--out-dir={told['out_dir']}",
    ]
    print(json.dumps(told | next_command(len(told["tasks"]), flags)))
    return ExitCode.OK


def next_command(tasks: int, flags: Sequence[str]) -> dict[str, object]:
    """Say how to go on, and give the same for the line of JSON."""
    words = [*_review_command(), *flags]
    say(f"Have a subagent answer each of the `tasks` ({tasks:,}), and then run:")
    say(f"  {shell_line(words)}")
    return {"next": shell_line(words), "next_argv": words}


def _review_command() -> list[str]:
    """This very installation: a copied skill is not on PATH."""
    script = BUNDLE / "scripts/run_pipeline.py"
    if script.exists():
        return [sys.executable, str(script)]
    return [sys.executable, "-P", "-m", "bug_hunter", "review"]


def _review_flags(args: Namespace, written: Mapping[str, str], root: Path | None) -> list[str]:
    diff_file = args.diff_file
    if diff_file and (diff_file == Path("-") or not diff_file.is_file()):  # it was read only once
        diff_file = Path(written["redacted_diff"])
    valued = {
        "--prepared": written["manifest"],
        "--repo": root,
        "--base": args.base,
        "--diff-file": diff_file and diff_file.absolute(),
        "--passes": args.passes,
        "--fail-on-severity": args.fail_on_severity,
    }
    usual = ReviewOptions()._asdict() | ModelOptions()._asdict()
    for name in ("debate", "prover", "effort", "intent", "test_timeout"):
        if getattr(args, name) != usual.get(name):
            valued[_flag(name)] = getattr(args, name)
    switches = ("staged", "ci_mode", "prove", "fix", "disposable_machine", "trust_config")
    flags = [f"{flag}={value}" for flag, value in valued.items() if value is not None]
    if root:
        folder = args.repo or Path.cwd()
        flags += [f"--audit={path_in(root, folder, each)}" for each in args.whole_files]
    return flags + [_flag(name) for name in switches if getattr(args, name)]


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
