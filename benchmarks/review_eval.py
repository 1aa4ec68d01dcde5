"""Measure a model back end: how many real bugs it catches, and how often it objects to their fixes.

Each case is two reviews of at least three calls each, at your cost. The limits are for each review.
A bug counts as caught if a model's finding is accepted in the faulty function. Whether the finding
is about that bug takes a reader, so each is printed beside the bug.

example:
  review_eval.py --reviewer claude --cases 3
"""

import math
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from platformdirs import user_cache_path

from bug_hunter.core import git
from bug_hunter.core.config import CONFIG_NAME
from bug_hunter.core.contracts import Finding, RunContext, Verdict
from bug_hunter.core.errors import BugHunterError, ExitCode, InputError
from bug_hunter.core.files import read_bytes, write_text
from bug_hunter.core.subject import Subject
from bug_hunter.core.terminal import printable, say
from bug_hunter.findings.gate import failed_debates, unfinished_reviewers
from bug_hunter.findings.shards import add_spent
from bug_hunter.pipeline import run_review
from bug_hunter.stages.arguments import add_model_limits, between, options_of
from bug_hunter.stages.review import ReviewOptions
from review_eval_cases import MANIFEST, Case, Version, load_cases, unpack

_Z = 1.96  # 95%
_AUTHOR = ("-c", "user.name=eval", "-c", "user.email=eval@example.invalid")


class Trial(NamedTuple):
    has_bug: bool
    reported: list[Finding]
    incomplete: list[str]


def trials_of(case: Case, args: Namespace, totals: RunContext) -> Iterator[Trial]:
    """Each in a repository of its own, so that neither history nor memory gives the answer away."""
    for has_bug in (True, False):
        with TemporaryDirectory() as scratch:
            root = Path(scratch, "project").resolve()
            buggy, fixed = unpack(case, args.wheels, root)
            before, after = (fixed, buggy) if has_bug else (buggy, fixed)
            verdict = _review(root, case.file, before, after, args)
        add_spent(totals, verdict.get("spent"))
        reported = _accepted_from_models(verdict)
        if has_bug:
            reported = [f for f in reported if f["file"] == case.file and f["line"] in after.lines]
        yield Trial(has_bug, reported, unfinished_reviewers(verdict) + failed_debates(verdict))


def _review(root: Path, file: str, before: Version, after: Version, args: Namespace) -> Verdict:
    write_text(root / file, before.text)
    if args.config:
        (root / CONFIG_NAME).write_bytes(read_bytes(args.config))
    git.git(root, "init", "--quiet")
    git.git(root, "add", "--all", "--force")
    git.git(root, *_AUTHOR, "commit", "--quiet", "--no-gpg-sign", "--message=release")
    write_text(root / file, after.text)
    options = ReviewOptions(
        Subject(root, base="HEAD"),
        root.with_name("artifacts"),
        reviewers=args.reviewer,
        fail_on_severity="critical",  # as in CI, so that the same findings are debated
        trust_config=True,
        models=options_of(args).models,
    )
    done = run_review(options)
    if done.was_interrupted:
        raise KeyboardInterrupt
    return done.verdict


def _accepted_from_models(verdict: Verdict) -> list[Finding]:
    """One finding for each accepted bug."""
    models = {each["name"] for each in verdict["reviewers"] if each.get("kind") == "model"}
    if not models:
        raise InputError("name a model back end, as in `make eval REVIEWER=claude`")
    own = ([f for f in item["findings"] if f["agent"] in models] for item in verdict["accepted"])
    return [findings[0] for findings in own if findings]


def rate(trials: Sequence[Trial]) -> str:
    """With Wilson's interval: a few cases tell little."""
    hits, count = sum(bool(each.reported) for each in trials), len(trials)
    if not count:
        return "no review finished"
    middle = (hits + _Z**2 / 2) / (count + _Z**2)
    spread = _Z * math.sqrt(hits * (count - hits) / count + _Z**2 / 4) / (count + _Z**2)
    interval = f"{max(middle - spread, 0):.0%} to {middle + spread:.0%}"
    return f"{hits} of {count} ({hits / count:.0%}; 95% interval {interval})"


def _show(trial: Trial) -> None:
    found, not_found = ("caught", "missed") if trial.has_bug else ("false alarm", "passed")
    outcome = found if trial.reported else not_found
    if trial.incomplete:
        outcome = f"incomplete: {trial.incomplete[0]}"
    lines = [f"  {'bug' if trial.has_bug else 'fix'}: {outcome}"]
    lines += [f"    line {each['line']}: {each['description']}" for each in trial.reported]
    print(printable("\n".join(lines)), flush=True)


def evaluate(args: Namespace) -> ExitCode:
    trials: list[Trial] = []
    totals: RunContext = {}
    for case in load_cases(args.manifest)[: args.cases]:
        print(f"{case.package} {case.fixed}, {case.function}: {case.bug}", flush=True)
        for trial in trials_of(case, args, totals):
            trials.append(trial)
            _show(trial)
    finished = [trial for trial in trials if not trial.incomplete]
    print(f"\nBugs caught:              {rate([t for t in finished if t.has_bug])}")
    print(f"Fixes with a false alarm: {rate([t for t in finished if not t.has_bug])}")
    print(f"Reviews not counted:      {len(trials) - len(finished)} incomplete")
    if spent := totals.get("spent"):
        cost = "price unknown" if spent["cost"] is None else f"${spent['cost']:.2f}"
        tokens = spent["input_tokens"] + spent["output_tokens"]
        print(f"Spent:                    {spent['calls']} calls, {tokens:,} tokens, {cost}")
    return ExitCode.OK if len(finished) == len(trials) else ExitCode.INCOMPLETE


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--reviewer", action="append", required=True, metavar="NAME", help="as for a review")
    add("--debate", metavar="NAME", help="as for a review")
    add("--config", type=Path, metavar="FILE", help=f"your {CONFIG_NAME}, which is trusted")
    add("--cases", type=between(int, 1, 10_000), metavar="N", help="only the first N")
    add("--manifest", type=Path, default=MANIFEST, metavar="FILE", help="cases of your own")
    wheels = user_cache_path("bug-hunter") / "wheels"
    add("--wheels", type=Path, default=wheels, metavar="DIR", help="where downloads are kept")
    add_model_limits(parser)
    try:
        return evaluate(parser.parse_args())
    except (BugHunterError, OSError) as error:
        say(str(error))
        return ExitCode.BAD_INPUT
    except KeyboardInterrupt:
        return ExitCode.INTERRUPTED


if __name__ == "__main__":
    sys.exit(main())
