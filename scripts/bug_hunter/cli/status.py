"""Show what is remembered about this project, and check that the memory is sound.

It also shows the hub, without contacting it.

example:
  bug-hunter status
"""

from argparse import ArgumentParser, Namespace

from bug_hunter.cli.common import add_json, project_of, show
from bug_hunter.core.errors import ExitCode
from bug_hunter.diagnosis.inspection import status
from bug_hunter.hub.login import hub_status
from bug_hunter.reports.memory import SharedStatus, render_status
from bug_hunter.stages.arguments import add_repo


def configure(parser: ArgumentParser) -> None:
    add_repo(parser)
    add_json(parser)


def run(args: Namespace) -> ExitCode:
    root = project_of(args)
    result: SharedStatus = {**status(root), "hub": hub_status(root)}
    show(args, result, render_status)
    return ExitCode.OK
