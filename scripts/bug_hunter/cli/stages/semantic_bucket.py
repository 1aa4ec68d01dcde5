"""Put the findings that describe one bug into one bucket.

example:
  semantic_bucket.py raw_findings.validated.json -o buckets.json
"""

from argparse import ArgumentParser, Namespace

from bug_hunter.cli.arguments import add_input, add_output, between
from bug_hunter.cli.stages.fusion_arguments import add_fraction
from bug_hunter.core import artifacts
from bug_hunter.core.errors import ExitCode
from bug_hunter.findings.loading import load_findings
from bug_hunter.stages.semantic_bucket import (
    LINE_WINDOW,
    SAME_TYPE_THRESHOLD,
    SIM_THRESHOLD,
    semantic_bucket,
)

_WIDEST_WINDOW = 10**9


def configure(parser: ArgumentParser) -> None:
    add_input(parser, "findings")
    add_output(parser, "the buckets")
    add_fraction(
        parser, "--sim-threshold", SIM_THRESHOLD, "similarity that merges findings of any type"
    )
    add_fraction(
        parser,
        "--same-type-threshold",
        SAME_TYPE_THRESHOLD,
        "similarity that merges two reviewers' findings of one type",
    )
    parser.add_argument(
        "--line-window",
        type=between(int, 0, _WIDEST_WINDOW),
        default=LINE_WINDOW,
        metavar="LINES",
        help="how far apart two findings of one bug may be (default: %(default)s)",
    )


def run(args: Namespace) -> ExitCode:
    buckets = semantic_bucket(
        load_findings(args.input),
        sim_threshold=args.sim_threshold,
        same_type_threshold=args.same_type_threshold,
        line_window=args.line_window,
    )
    artifacts.save(args.output, buckets)
    return ExitCode.OK
