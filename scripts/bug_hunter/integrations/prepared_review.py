"""The start of a review whose tasks the calling agent answers, for the command and for MCP."""

from typing import Any

from bug_hunter.core.output_folder import MANIFEST
from bug_hunter.feedback.tracking import open_findings
from bug_hunter.pipeline import open_review, run_stages
from bug_hunter.reviewers.models.prepared import write_prompts
from bug_hunter.reviewers.models.session import open_session
from bug_hunter.stages import stages_through
from bug_hunter.stages.review import Review, ReviewOptions


def prepare_review(options: ReviewOptions) -> tuple[Review, dict[str, Any]]:
    """The review so far, and what the agent is told."""
    out_dir = options.out_dir.absolute()  # subagents and the next command may start in any folder
    with open_review(options._replace(out_dir=out_dir), prepares=True) as review:
        run_stages(review, stages_through("shuffle_diff"))
        if options.models.prove:
            _ = review.sandbox  # a refusal must come before the subagents' work
        out_dir = review.written["shuffled"].parent  # another, if the project has files there
        manifest, earlier = out_dir / MANIFEST, open_findings(review.request, of_branch=True)
        models = options.models._replace(prepared=manifest)
        with open_session(review.request, models, earlier=earlier) as session:
            assert session.caller
            tasks, snapshot = write_prompts(session.caller, session), session.caller.snapshot
    folder, written = manifest.parent, {**review.written, "manifest": manifest}
    return review, {
        "out_dir": str(out_dir),
        "artifacts": {name: str(path) for name, path in written.items()},
        "snapshot": str(snapshot),
        "tasks": [
            {**task, "prompt": str(folder / task["prompt"]), "reply": str(folder / task["reply"])}
            for task in tasks
        ],
    }
