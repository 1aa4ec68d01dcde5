"""Re-rank a verdict by the pressure on its code, and add what the change can reach.

example:
  curvature_score.py verdict.json --repo . -o verdict.json
"""

from argparse import Namespace

from bug_hunter.cli.memory_views import configure_reranking, project_of
from bug_hunter.core import artifacts
from bug_hunter.core.errors import ExitCode
from bug_hunter.findings.loading import load_verdict
from bug_hunter.graph import load_graph
from bug_hunter.stages.curvature_score import changed_lines, curvature_score

configure = configure_reranking


def run(args: Namespace) -> ExitCode:
    verdict, graph = load_verdict(args.input), load_graph(project_of(args))
    artifacts.save(args.output, curvature_score(verdict, graph, changed_lines(verdict, graph)))
    return ExitCode.OK
