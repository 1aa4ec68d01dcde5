"""Running the table of stages: all in one process, or one alone on files."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from bug_hunter.core import git
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.output_folder import DEFAULT_FOLDER, OutputFolder, stage_output
from bug_hunter.core.subject import Subject
from bug_hunter.stages import STAGES, Stage, artifact_files
from bug_hunter.stages.arguments import add_output, options_of, stream_path
from bug_hunter.stages.review import Review, ReviewOptions


def run_review(options: ReviewOptions) -> Review:
    """A whole review, with its artifacts in the output folder."""
    with open_review(options) as review:
        run_stages(review)
    return review


def run_stages(review: Review, stages: Sequence[Stage] = STAGES) -> None:
    """Each stage's artifact is saved before the next stage starts."""
    reads_change = review.has_change or _asks_for_change(review)
    due = [stage for stage in stages if reads_change or not stage.needs_change]
    concluding = [stage for stage in due if stage.writes == "verdict"][-1:]
    for stage in due:
        result = _run(stage, review)
        name = "verdict" if stage in concluding else stage.saved_as
        if name and result is not None:
            review.save(name, stage.writes, result)


def _run(stage: Stage, review: Review, **own_flags: Any) -> Any:
    given = review.results.get(stage.reads or "")
    review.results[stage.writes] = stage.module.run(given, review, **own_flags)
    return review.results[stage.writes]


def _asks_for_change(review: Review) -> bool:
    options = review.options
    needs_code = options.names_reviewers or options.models.debates or options.models.prove
    if needs_code or options.subject != Subject():
        return True
    # Outside a repository, a scanner's report is all there is to review.
    return review.runs_built_in_reviewers and bool(
        not options.raw_findings or git.top_level(Path.cwd())
    )


@contextmanager
def open_review(options: ReviewOptions, *, prepares: bool = False) -> Iterator[Review]:
    """A review that holds its output folder, and saves its artifacts there."""
    inputs = [options.subject.diff_file, options.weights, *options.raw_findings]
    output = OutputFolder(options.out_dir, filter(None, inputs), prepares=prepares)
    with output.occupied(), Review(options, output) as review:
        yield review


class StageScript:
    """A stage as a command: it reads INPUT and writes -o."""

    def __init__(self, stage: Stage) -> None:
        self._stage, self.__doc__ = stage, stage.module.__doc__

    def configure(self, parser: ArgumentParser) -> None:
        if self._stage.reads:
            what = f"{artifact_files.KINDS[self._stage.reads].title} (default: stdin)"
            parser.add_argument("input", nargs="?", type=stream_path, metavar="INPUT", help=what)
        add_output(parser, artifact_files.KINDS[self._stage.writes].title)
        self._stage.module.configure(parser)

    def run(self, args: Namespace) -> ExitCode:
        stage, module = self._stage, self._stage.module
        if not stage.reads:  # its input is the repository
            args.repo, args.input = args.repo or args.input, None
        with Review(options_of(args)) as review:
            review.is_script = True
            beside_input = args.input.parent if args.input else DEFAULT_FOLDER
            review.folder = getattr(args, "out_dir", beside_input)
            review.own_files = {args.output.resolve()} if args.output else set()
            if stage.reads:
                review.results[stage.reads] = artifact_files.load(stage.reads, args.input)
            own_flags = {name: getattr(args, name) for name in module.run.__kwdefaults__ or ()}
            result = _run(stage, review, **own_flags)
        with stage_output(args.output) if args.output else nullcontext():
            artifact_files.save(stage.writes, args.output, result)
        if review.was_interrupted:
            return ExitCode.INTERRUPTED
        if hasattr(module, "check"):
            module.check(review)
        return ExitCode.OK
