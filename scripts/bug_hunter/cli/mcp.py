"""Serve review, scan and history to an agent, as an MCP server on standard input and output.

An agent can run only the reviewers, the proofs and the test command that you allow here, or in a
config that you have approved.

examples:
  claude mcp add bug-hunter -- bug-hunter mcp --prove
  bug-hunter mcp --reviewer anthropic --test-command "python -m pytest -q"
"""

from argparse import ArgumentParser, Namespace

from bug_hunter.cli.common import project_of
from bug_hunter.core.errors import ExitCode
from bug_hunter.core.extras import require_extra
from bug_hunter.integrations.mcp.grants import Grants
from bug_hunter.stages.arguments import add_repo, add_test_runs, add_trust_config


def configure(parser: ArgumentParser) -> None:
    add_repo(parser)
    parser.add_argument(
        "--reviewer",
        action="append",
        default=[],
        metavar="NAME",
        help="a reviewer that a thorough review adds, as in `bug-hunter review`. Repeatable",
    )
    parser.add_argument(
        "--test-command", metavar="CMD", help="the pytest command that scan may run"
    )
    parser.add_argument(
        "--prove",
        action="store_true",
        help="let a review prove and fix its findings, which runs tests in a sandbox",
    )
    add_test_runs(parser.add_argument)
    add_trust_config(parser)


def run(args: Namespace) -> ExitCode:
    require_extra("mcp")
    from bug_hunter.integrations.mcp.server import build_server

    grants = Grants(
        project_of(args),
        args.reviewer,
        args.test_command,
        args.trust_config,
        args.prove,
        args.test_timeout,
        args.disposable_machine,
    )
    build_server(grants).run()  # which sends stray output, even a child's, to standard error
    return ExitCode.OK
