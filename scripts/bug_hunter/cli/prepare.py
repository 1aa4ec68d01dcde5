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

from bug_hunter.core.errors import ExitCode
from bug_hunter.core.output_folder import MANIFEST
from bug_hunter.core.resources import BUNDLE
from bug_hunter.core.terminal import plural, say
from bug_hunter.feedback.tracking import open_findings
from bug_hunter.integrations.invocation import shell_line
from bug_hunter.pipeline import open_review, run_stages
from bug_hunter.reviewers.models.prepared import snapshot_of, write_prompts
from bug_hunter.reviewers.models.session import open_session
from bug_hunter.stages import stages_through
from bug_hunter.stages.arguments import (
    add_gate,
    add_out_dir,
    add_passes,
    add_proving,
    add_subject,
    options_of,
)


def configure(parser: ArgumentParser) -> None:
    add_subject(parser)
    add_out_dir(parser)
    add_passes(parser)
    add_gate(parser)
    add_proving(parser)


def run(args: Namespace) -> ExitCode:
    out_dir = args.out_dir.absolute()  # subagents and the next command may start in any folder
    with open_review(options_of(args)._replace(out_dir=out_dir), prepares=True) as review:
        run_stages(review, stages_through("shuffle_diff"))
        out_dir = review.written["shuffled"].parent  # another, if the project has files there
        manifest, earlier = out_dir / MANIFEST, open_findings(review.request, of_branch=True)
        with open_session(review.request, review.options.models, earlier=earlier) as session:
            tasks = write_prompts(manifest, session)
    folder, written = manifest.parent, {**review.written, "manifest": manifest}
    following = [
        *_review_command(),
        *_review_flags(args, written, review.project),
        f"--out-dir={out_dir}",
    ]
    summary = {
        "out_dir": str(out_dir),
        "artifacts": {name: str(path) for name, path in written.items()},
        "snapshot": str(snapshot_of(manifest)),
        "tasks": [
            {**task, "prompt": str(folder / task["prompt"]), "reply": str(folder / task["reply"])}
            for task in tasks
        ],
        "next": shell_line(following),
        "next_argv": following,
    }
    say(f"Wrote {plural(len(tasks), 'prompt')} to {folder}. Have them answered, then run:")
    say(f"  {summary['next']}")
    print(json.dumps(summary))
    return ExitCode.OK


def _review_command() -> list[str]:
    """This very installation: a copied skill is not on PATH."""
    script = BUNDLE / "scripts/run_pipeline.py"
    if script.exists():
        return [sys.executable, str(script)]
    return [sys.executable, "-P", "-m", "bug_hunter", "review"]


def _review_flags(args: Namespace, written: dict[str, Path], root: Path | None) -> list[str]:
    diff_file = args.diff_file
    if diff_file and (diff_file == Path("-") or not diff_file.is_file()):  # it was read only once
        diff_file = written["redacted_diff"]
    valued = {
        "--prepared": written["manifest"],
        "--repo": root,
        "--base": args.base,
        "--diff-file": diff_file and diff_file.absolute(),
        "--passes": args.passes,
        "--fail-on-severity": args.fail_on_severity,
    }
    switches = {"--staged": args.staged, "--ci-mode": args.ci_mode, "--prove": args.prove}
    flags = [f"{flag}={value}" for flag, value in valued.items() if value is not None]
    return flags + [flag for flag, is_on in switches.items() if is_on]
