"""From a run to one list of suspects."""

import math

from bug_hunter.graph import Graph
from bug_hunter.memory.localize.suspect import Suspect
from bug_hunter.memory.localize.untraced import Reach
from bug_hunter.memory.localize.words import Texts
from bug_hunter.memory.runs import TestRun


def localize(run: TestRun, graph: Graph) -> list[Suspect]:
    """The likeliest causes of the run's failures, best first."""
    leads = Reach(run.results, graph, Texts(graph)).leads(run.failures)
    leads.sort(key=lambda lead: (-lead.weight, lead.node_id))
    return [
        Suspect(lead.node_id, 0.95 * math.exp(-place / 5), *lead[2:])
        for place, lead in enumerate(leads[:20])
    ]
