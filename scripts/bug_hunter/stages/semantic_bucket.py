"""Put the findings that describe one bug into one bucket.

example:
  semantic_bucket.py raw_findings.validated.json -o buckets.json
"""

from argparse import ArgumentParser
from itertools import chain

from bug_hunter.core.contracts import Bucket, Buckets, Findings, context_of
from bug_hunter.core.terminal import progress
from bug_hunter.findings.clustering import Limits, cluster, prominence
from bug_hunter.findings.duplicates import Group, are_near, duplicates
from bug_hunter.findings.verdict import bucket_of
from bug_hunter.stages.arguments import (
    add_fraction,
    between,
)
from bug_hunter.stages.review import Review

SIM_THRESHOLD = 0.88
SAME_TYPE_THRESHOLD = 0.35
LINE_WINDOW = 3
_WIDEST_WINDOW = 10**9


def configure(parser: ArgumentParser) -> None:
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
        help="how far apart two findings of one bug may be, unless both describe it at length and "
        "alike; 0 allows no exception (default: %(default)s)",
    )


def run(
    findings: Findings,
    _: Review,
    *,
    sim_threshold: float = SIM_THRESHOLD,
    same_type_threshold: float = SAME_TYPE_THRESHOLD,
    line_window: int = LINE_WINDOW,
) -> Buckets:
    with progress("merging the findings"):
        return semantic_bucket(findings, Limits.of(sim_threshold, same_type_threshold, line_window))


def semantic_bucket(findings: Findings, limits: Limits | None = None) -> Buckets:
    limits = limits or Limits.of(SIM_THRESHOLD, SAME_TYPE_THRESHOLD, LINE_WINDOW)
    groups = cluster(findings["findings"], limits)
    order = {id(group): index for index, group in enumerate(groups)}
    bugs = duplicates(groups, limits)
    for bug in bugs:
        if len(bug) > 1:
            bug.sort(key=lambda group: prominence(group[0]))
    bugs.sort(key=lambda bug: order[id(bug[0])])
    buckets = [_bucket(number, bug, limits) for number, bug in enumerate(bugs, start=1)]
    return {**context_of(findings), "buckets": buckets}


def _bucket(number: int, groups: list[Group], limits: Limits) -> Bucket:
    findings, lead = list(chain.from_iterable(groups)), groups[0][0]
    bucket = bucket_of(number, findings)
    far = (group for group in groups[1:] if not are_near(lead, group[0], limits.line_window))
    if places := sorted({(each["file"], each["line"]) for group in far for each in group}):
        bucket["also_at"] = [{"file": file, "line": line} for file, line in places]
    return bucket
