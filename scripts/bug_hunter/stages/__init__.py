"""The table of stages. The pipeline, the scripts and the gate of `fix` all run it.

A stage is a module here, named like its script. Its docstring is its help, and it has:

- `run(given, review, **own_flags)`, from the artifact that it reads to the one that it writes;
- `configure(parser)`, which adds its flags;
- optionally `check(review)`, with which its script ends. It raises if the work is incomplete.
"""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple


class Stage(NamedTuple):
    name: str
    reads: str | None  # a kind of artifact: a row of `KINDS` in artifact_files.py
    writes: str
    saved_as: str | None  # a row of `ARTIFACTS`; the last verdict is always saved as "verdict"
    needs_change: bool  # it is left out of a review of findings alone

    @property
    def module(self) -> ModuleType:
        return import_module(f"{__name__}.{self.name}")


STAGES = (
    Stage("collect_diff", None, "diff", None, True),  # never saved, because it is unredacted
    Stage("redact", "diff", "redacted", "redacted_diff", True),
    Stage("shuffle_diff", "redacted", "passes", "shuffled", True),
    Stage("run_reviewers", "passes", "raw", "raw_findings", True),
    Stage("validate_findings", "raw", "findings", "validated_findings", False),
    Stage("semantic_bucket", "findings", "buckets", "buckets", False),
    Stage("weighted_vote", "buckets", "verdict", "voted", False),
    Stage("debate_picker", "buckets", "candidates", "debate", False),
    Stage("prove_findings", "verdict", "verdict", None, False),  # a proof spares its debate
    Stage("run_debate", "verdict", "verdict", "debated", False),
    Stage("curvature_score", "verdict", "verdict", "curved", True),
    Stage("world_line", "verdict", "verdict", None, True),
    Stage("remember_review", "verdict", "verdict", None, True),
    Stage("render_report", "verdict", "report", "report", False),
)


def stages_through(name: str) -> tuple[Stage, ...]:
    return STAGES[: [stage.name for stage in STAGES].index(name) + 1]
