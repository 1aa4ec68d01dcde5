"""Pick the buckets that a debate or a person should settle.

They are the borderline, outvoted and unlocated ones, and those whose reviewers differ on the type.

example:
  debate_picker.py buckets.json -o debate_candidates.json
"""

from argparse import ArgumentParser, Namespace

from bug_hunter.cli.arguments import add_input, add_output
from bug_hunter.cli.stages.fusion_arguments import add_fraction, add_weights, chosen_weights
from bug_hunter.core import artifacts
from bug_hunter.core.errors import ExitCode, InputError
from bug_hunter.findings.loading import load_buckets
from bug_hunter.stages.debate_picker import HIGH, LOW, debate_picker


def configure(parser: ArgumentParser) -> None:
    add_input(parser, "buckets")
    add_output(parser, "the candidates")
    add_fraction(parser, "--low", LOW, "the least score that is borderline")
    add_fraction(parser, "--high", HIGH, "the least score that is accepted")
    add_weights(parser)


def run(args: Namespace) -> ExitCode:
    if args.low >= args.high:
        raise InputError(f"--low ({args.low}) must be smaller than --high ({args.high})")
    buckets = load_buckets(args.input)
    weights = chosen_weights(args, buckets)
    artifacts.save(
        args.output, debate_picker(buckets, low=args.low, high=args.high, weights=weights)
    )
    return ExitCode.OK
