"""Measure a model back end on real commits: through bug-hunter, and simply asked to review.

Each case costs a review, one call for the baseline and one for the judge, which decides whether a
finding describes the known bug. The limits hold for each of these. For --prove, first install each
project's dependencies in its folder under --folder.

examples:
  review_eval.py --reviewer claude --cases 3
  review_eval.py --reviewer claude --set hard --effort high --prove
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from platformdirs import user_cache_path

from bug_hunter.agents import AgentError, Budget, Task, Usage, open_backend, snapshot
from bug_hunter.core import git
from bug_hunter.core.contracts import SEVERITIES, VerdictItem, is_proven
from bug_hunter.core.errors import BugHunterError, ExitCode, InputError
from bug_hunter.core.subject import Subject
from bug_hunter.core.terminal import printable, say
from bug_hunter.findings.gate import failed_debates, judge, unfinished_reviewers
from bug_hunter.pipeline import run_review
from bug_hunter.redaction import redact_diff
from bug_hunter.reviewers.models.replies import object_schema
from bug_hunter.reviewers.running import model_specs
from bug_hunter.stages import arguments
from review_eval_cases import MANIFEST, Case, lay_out, load_cases

_TEXT = {"type": "string"}
_FINDING = {
    "file": _TEXT,
    "line": {"type": "integer"},
    "description": _TEXT,
    "severity": {"type": "string", "enum": list(SEVERITIES)},
    "confidence": {"type": "number"},
}
_FINDINGS = object_schema({"findings": {"type": "array", "items": object_schema(_FINDING)}})
_MATCHES = object_schema({"matches": {"type": "array", "items": {"type": "integer"}}})
_BASELINE = (
    "You are the baseline. Review this commit for the bugs that it introduces, and give each a "
    "severity and a confidence. You may read and search the project."
)
_JUDGE = (
    "You are the matcher. List the numbers of the findings that describe the known bug: the same "
    "fault, with its trigger or its harm. The same place with another complaint is no match."
)


class Outcome(NamedTuple):
    """What one side made of one case."""

    findings: list[str]
    calls: int
    usage: Usage
    proven: frozenset[str] = frozenset()
    stopping: frozenset[str] = frozenset()  # in CI mode
    matching: frozenset[str] = frozenset()  # those that describe the known bug


def through_us(root: Path, args: Namespace) -> Outcome:
    with TemporaryDirectory() as scratch:
        options = arguments.options_of(args)
        review = run_review(
            options._replace(subject=Subject(root, "main"), out_dir=Path(scratch), ci_mode=True)
        )
    if review.was_interrupted:
        raise KeyboardInterrupt
    verdict, gate = review.verdict, judge(review.verdict)
    if unfinished := unfinished_reviewers(verdict) + failed_debates(verdict):
        raise AgentError("failed", unfinished[0])

    def texts(items: Sequence[VerdictItem]) -> list[str]:
        return [f"{i['file']}:{i['line']}: {i['findings'][0]['description']}" for i in items]

    spent, accepted = verdict["spent"], verdict["accepted"]
    usage = Usage(spent["input_tokens"], spent["output_tokens"], spent["cost"])
    proven = frozenset(texts(list(filter(is_proven, accepted))))
    return Outcome(texts(accepted), spent["calls"], usage, proven, frozenset(texts(gate.blocking)))


def simply_asked(root: Path, args: Namespace) -> Outcome:
    """It is given the commit, since some back ends cannot run git."""
    commit = redact_diff(git.git(root, "show", "--no-color", "--no-ext-diff", "change"))
    with snapshot(root) as files:
        task = Task(_BASELINE, commit.decode(errors="replace"), _FINDINGS, files, label="baseline")
        reply = open_backend(args.model, budget=_budget(args)).ask(task)
    found = [f"{f['file']}:{f['line']}: {f['description']}" for f in reply.data["findings"]]
    return Outcome(found, 1, reply.usage)


def judged(case: Case, sides: Sequence[Outcome], args: Namespace) -> list[Outcome]:
    """The judge is not told which side said what."""
    claims = sorted({text for side in sides for text in side.findings})
    if not (case.bug and claims):
        return list(sides)
    listing = "\n".join(f"{number}. {text}" for number, text in enumerate(claims, 1))
    with snapshot(None) as nothing:
        task = Task(_JUDGE, f"Known bug: {case.bug}\n\n{listing}", _MATCHES, nothing, label="match")
        numbers = open_backend(args.judge or args.model, budget=_budget(args)).ask(task).data
    matching = {text for number, text in enumerate(claims, 1) if number in numbers["matches"]}
    return [side._replace(matching=frozenset(matching & {*side.findings})) for side in sides]


def _budget(args: Namespace) -> Budget:
    return Budget(*arguments.options_of(args).models.caps({}, is_approved=False))


def column(
    faulty: Sequence[Outcome], ordinary: Sequence[Outcome], *, gates: bool
) -> dict[str, str]:
    def share(outcomes: Sequence[Outcome], counts: Callable[[Outcome], object]) -> str:
        return f"{sum(map(bool, map(counts, outcomes)))} of {len(outcomes)}"

    def mean(outcomes: Sequence[Outcome], count: Callable[[Outcome], int]) -> str:
        return f"{sum(map(count, outcomes)) / len(outcomes):,.1f}" if outcomes else "-"

    every = [*faulty, *ordinary]
    dollars = sum((each.usage for each in every), Usage()).dollars
    proofs = {
        "Known bugs proven": share(faulty, lambda each: each.matching & each.proven),
        "Known bugs that stop CI": share(faulty, lambda each: each.matching & each.stopping),
        "Ordinary commits stopped": share(ordinary, lambda each: each.stopping),
    }
    return {
        "Known bugs caught": share(faulty, lambda each: each.matching),
        **(proofs if gates else dict.fromkeys(proofs, "-")),
        "Findings on a faulty commit": mean(faulty, lambda each: len(each.findings)),
        "Findings on an ordinary one": mean(ordinary, lambda each: len(each.findings)),
        "Calls for a commit": mean(every, lambda each: each.calls),
        "Tokens for a commit": mean(every, lambda each: each.usage.tokens),
        "Cost of all": "unknown" if dollars is None else f"${dollars:,.2f}",
    }


def evaluate(args: Namespace) -> ExitCode:
    if not (models := model_specs(args.reviewers)) or not models[0]:
        raise InputError("name a model back end, as in `make eval REVIEWER=claude`")
    args.model, sets = models[0], args.sets or ("dev", "ordinary")
    cases = [case for case in load_cases(args.manifest) if case.set in sets][: args.cases]
    done: dict[Case, list[Outcome]] = {}
    for case in cases:
        root = lay_out(case, args.source, args.folder)
        try:
            done[case] = judged(case, [through_us(root, args), simply_asked(root, args)], args)
        except AgentError as error:
            print(printable(f"{case.id}: not counted: {error}"), flush=True)
            continue
        ours, asked = ("caught" if each.matching else "missed" for each in done[case])
        told = f"bug-hunter {ours} it, the baseline {asked} it" if case.bug else "no known bug"
        print(f"{case.id}: {told}", flush=True)
    ours_column, baseline_column = (
        column(
            [sides[index] for case, sides in done.items() if case.bug],
            [sides[index] for case, sides in done.items() if not case.bug],
            gates=index == 0,
        )
        for index in (0, 1)
    )
    print(f"\n{'':28}{'bug-hunter':>12}{'baseline':>12}")
    for name, value in ours_column.items():
        print(f"{name:28}{value:>12}{baseline_column[name]:>12}")
    print("\nA difference of two or three cases is noise.")
    return ExitCode.OK if len(done) == len(cases) else ExitCode.INCOMPLETE


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--reviewer", dest="reviewers", action="append", required=True, metavar="NAME")
    add("--judge", metavar="NAME", help="the back end that matches findings (default: the same)")
    add(
        "--set", dest="sets", action="append", help="dev, ordinary or hard (default: the first two)"
    )
    add("--cases", type=arguments.between(int, 1, 10_000), metavar="N", help="only the first N")
    add("--manifest", type=Path, default=MANIFEST, metavar="FILE", help="cases of your own")
    add("--source", default="https://github.com/{repo}.git", help="default: %(default)s")
    folder = user_cache_path("bug-hunter") / "cases"
    add("--folder", type=Path, default=folder, metavar="DIR", help="default: %(default)s")
    arguments.add_effort(parser)
    arguments.add_debate(parser)
    arguments.add_proving(parser)
    arguments.add_model_limits(parser)
    try:
        return evaluate(parser.parse_args())
    except (BugHunterError, OSError) as error:
        say(str(error))
        return ExitCode.BAD_INPUT
    except KeyboardInterrupt:
        return ExitCode.INTERRUPTED


if __name__ == "__main__":
    sys.exit(main())
