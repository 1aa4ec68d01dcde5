"""Write a prompt for each persona, and stop. No model is called.

This is for an agent with subagents of its own. Stdout is one line of JSON: give each of its `tasks`
to a subagent, which reads `prompt` and writes `reply`. Then run `next`, which finishes the review.
The prompts send the subagents to `snapshot`, a redacted copy of the project.

example:
  bug-hunter prepare --base main
"""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from bug_hunter.cli.review_arguments import (
    add_gate,
    add_out_dir,
    add_passes,
    add_subject,
    subject_of,
)
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.resources import BUNDLE
from bug_hunter.core.terminal import plural, say
from bug_hunter.integrations.invocation import shell_line
from bug_hunter.pipeline import Preparation, ReviewOptions, prepare
from bug_hunter.reviewers.models.prepared import snapshot_of


def configure(parser: ArgumentParser) -> None:
    add_subject(parser)
    add_out_dir(parser)
    add_passes(parser)
    add_gate(parser)


def run(args: Namespace) -> ExitCode:
    out_dir = args.out_dir.absolute()  # subagents and the next command may start in any folder
    done = prepare(
        ReviewOptions(subject_of(args), out_dir, passes=args.passes, ci_mode=args.ci_mode)
    )
    folder = done.artifacts["manifest"].parent
    out_dir = folder.parent  # another one, if the project has files of our names there
    following = [*_review_command(), *_review_flags(args, done), f"--out-dir={out_dir}"]
    summary = {
        "out_dir": str(out_dir),
        "artifacts": {name: str(path) for name, path in done.artifacts.items()},
        "snapshot": str(snapshot_of(done.artifacts["manifest"])),
        "tasks": [
            {**task, "prompt": str(folder / task["prompt"]), "reply": str(folder / task["reply"])}
            for task in done.tasks
        ],
        "next": shell_line(following),
        "next_argv": following,
    }
    say(f"Wrote {plural(len(done.tasks), 'prompt')} to {folder}. Have them answered, then run:")
    say(f"  {summary['next']}")
    print(json.dumps(summary))
    return ExitCode.OK


def _review_command() -> list[str]:
    """This very installation: a copied skill is not on PATH."""
    script = BUNDLE / "scripts/run_pipeline.py"
    if script.exists():
        return [sys.executable, str(script)]
    return [sys.executable, "-P", "-m", "bug_hunter", "review"]


def _review_flags(args: Namespace, done: Preparation) -> list[str]:
    diff_file = args.diff_file
    if diff_file and (diff_file == Path("-") or not diff_file.is_file()):  # it was read only once
        diff_file = done.artifacts["redacted_diff"]
    valued = {
        "--prepared": done.artifacts["manifest"],
        "--repo": done.root,
        "--base": args.base,
        "--diff-file": diff_file and diff_file.absolute(),
        "--passes": args.passes,
        "--fail-on-severity": args.fail_on_severity,
    }
    switches = {"--staged": args.staged, "--ci-mode": args.ci_mode}
    flags = [f"{flag}={value}" for flag, value in valued.items() if value is not None]
    return flags + [flag for flag, is_on in switches.items() if is_on]
