"""Apply the user's earlier decisions to a verdict, and re-rank it by the record of the code.

example:
  world_line.py verdict.json --repo . -o verdict.json
"""

from argparse import Namespace

from bug_hunter.cli.memory_views import configure_reranking, project_of
from bug_hunter.core import artifacts
from bug_hunter.core.errors import ExitCode
from bug_hunter.findings.loading import load_verdict
from bug_hunter.graph import load_graph
from bug_hunter.stages.world_line import world_line

configure = configure_reranking


def run(args: Namespace) -> ExitCode:
    verdict = load_verdict(args.input)
    artifacts.save(args.output, world_line(verdict, load_graph(project_of(args))))
    return ExitCode.OK
