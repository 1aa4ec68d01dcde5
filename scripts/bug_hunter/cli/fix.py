"""Carry an issue through extract, analyze, implement and test, to a proven fix on bugfix/ID.

An agent does the work in a git worktree, and each phase ends at a gate that checks it by running
it. Your checkout only gains the reports in issues/reports/ID/. Nothing is pushed. Exit 0 means
that every issue is fixed, and 4 that one stopped at a checkpoint or is unverified.

examples:
  bug-hunter fix SHOP-12 --agent claude
  bug-hunter fix tests/test_cart.py::test_total --agent codex
  bug-hunter fix BUG-003 --agent 'command:./my-agent'
  bug-hunter fix --source jira --jql 'project = SHOP AND type = Bug' --agent claude --jobs 3
  bug-hunter fix --batch-id 20270102-140500-3fa1
"""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path

from bug_hunter.cli.common import project_of
from bug_hunter.core import artifacts
from bug_hunter.core.errors import ExitCode, InputError
from bug_hunter.core.files import read_text
from bug_hunter.core.terminal import Terminal
from bug_hunter.findings.reading import json_documents
from bug_hunter.fix.batches import ids_in, ids_in_file
from bug_hunter.fix.job import Options
from bug_hunter.fix.launch import Request, fix_all, open_batch
from bug_hunter.fix.state import STEPS
from bug_hunter.fix.stepwise import next_step, submit_step
from bug_hunter.fix.summary import exit_code, for_people
from bug_hunter.stages.arguments import (
    MAX_JOBS,
    add_repo,
    add_trust_config,
    between,
    list_backends,
    shard,
    stream_path,
)

_seconds = between(float, 0.001, 1e6)
_DECISIONS = {"PROCEED": ExitCode.OK, "RETRY": ExitCode.GATE_FAILED}


def _absolute(text: str) -> str:
    return str(Path(text).expanduser().absolute())


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("ids", nargs="*", metavar="ID", help="an issue, a finding (BUG-003) or a failing test")
    add("--agent", metavar="BACKEND", help="one of those listed below, such as claude")
    list_backends(parser)
    add_repo(parser)
    add("--base", metavar="COMMIT", help="where the branches start (default: HEAD)")
    add(
        "--config", type=_absolute, metavar="FILE", help="default: $PROJECT_CONFIG, bug-hunter.yaml"
    )
    add_trust_config(parser)
    add(
        "--reviewer", dest="reviewers", action="append", metavar="NAME", help="also reviews the fix"
    )
    add("--judge", metavar="BACKEND", help="a model that may add doubts to the analysis")
    add("--retry", action="store_true", help="with --batch-id or --next: go on from checkpoints")
    add("--restart", action="store_true", help="start over; the old branch is kept, renamed")
    _add_batch(parser)
    _add_limits(parser)
    _add_steps(parser)


def _add_batch(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("sources and batches").add_argument
    sources = "local_json, csv, jira, google_sheets, github, finding or test"
    add("--source", type=str.lower, metavar="NAME", help=sources)
    add("--out-dir", type=_absolute, metavar="DIR", help="a finding's review (default: the last)")
    add("--issues", action="append", metavar="A,B", help="several issues")
    add("--issues-file", type=Path, metavar="FILE", help="one id to a line")
    add("--jql", "--query", dest="query", metavar="QUERY", help="the issues that a search finds")
    add("--jobs", type=between(int, 1, MAX_JOBS), metavar="N", help="issues at once (default: 1)")
    add("--shard", type=shard, metavar="I/N", help="take one of N shares of the issues")
    add("--batch-id", metavar="ID", help="alone, resume that batch; with issues, name the batch")


def _add_limits(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("budgets for each issue").add_argument
    add("--max-tokens", type=between(int, 1, 10**12), metavar="N", help="tokens in and out")
    add("--max-cost", type=between(float, 0.0001, 1e6), metavar="DOLLARS", help="money")
    add("--max-seconds", type=_seconds, metavar="N", help="time, after which no agent runs")
    add("--timeout", type=_seconds, metavar="SECONDS", help="for one step (default: 1800)")


def _add_steps(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("step by step, with an agent of your own")
    add = group.add_mutually_exclusive_group().add_argument
    add("--next", action="store_true", help="print the step that is waiting, as JSON")
    add("--submit", choices=STEPS, metavar="STEP", help="run its gate: exit 0, 3 (RETRY) or 4")
    group.add_argument(
        "--answer", type=stream_path, metavar="FILE", help="the step's answer (default: stdin)"
    )


def run(args: Namespace) -> ExitCode:
    request = _request(args)
    if args.submit:
        return _submit(args, request)
    if args.next:
        summary = next_step(*open_batch(request, stepwise=True), retry=args.retry)
    else:
        done = fix_all(request)
        sys.stderr.write(for_people(done, Terminal(sys.stderr)))
        summary = dict(done)
    if args.next or not sys.stdout.isatty():
        artifacts.save(None, summary)
    return ExitCode.OK if summary.get("next") else exit_code(summary["issues"])


def _request(args: Namespace) -> Request:
    given = {each.name: value for each in fields(Options) if (value := getattr(args, each.name))}
    issues = None
    if args.ids or args.issues or args.issues_file:
        issues = [*args.ids, *ids_in("\n".join(args.issues or ()))]
        issues += ids_in_file(args.issues_file) if args.issues_file else []
    chosen = (args.query, args.shard, args.batch_id, args.retry, args.restart)
    return Request(project_of(args), given, issues, *chosen)


def _submit(args: Namespace, request: Request) -> ExitCode:
    if len(args.ids) != 1:
        raise InputError("--submit needs the id of one issue")
    documents, broken = json_documents(read_text(args.answer))
    if broken:
        raise InputError("the answer is not JSON:", problems=broken)
    project, batch = open_batch(request._replace(batch_id=None), stepwise=True)
    result = submit_step(project, batch, batch.issues[0], args.submit, documents[-1])
    artifacts.save(None, result)
    if result["status"] == "unverified":
        return ExitCode.INCOMPLETE
    return _DECISIONS.get(result["gate"]["decision"], ExitCode.INCOMPLETE)
