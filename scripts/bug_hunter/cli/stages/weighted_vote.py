"""Accept or reject each bucket.

example:
  weighted_vote.py buckets.json -o verdict.json
"""

from argparse import ArgumentParser, Namespace

from bug_hunter.cli.arguments import add_input, add_output
from bug_hunter.cli.stages.fusion_arguments import add_fraction, add_weights, chosen_weights
from bug_hunter.core import artifacts
from bug_hunter.core.errors import ExitCode
from bug_hunter.findings.loading import load_buckets
from bug_hunter.findings.verdict import THRESHOLD
from bug_hunter.stages.weighted_vote import weighted_vote


def configure(parser: ArgumentParser) -> None:
    add_input(parser, "buckets")
    add_output(parser, "the verdict")
    add_fraction(parser, "--threshold", THRESHOLD, "the least score that is accepted")
    add_weights(parser)


def run(args: Namespace) -> ExitCode:
    buckets = load_buckets(args.input)
    verdict = weighted_vote(
        buckets, threshold=args.threshold, weights=chosen_weights(args, buckets)
    )
    artifacts.save(args.output, verdict)
    return ExitCode.OK
