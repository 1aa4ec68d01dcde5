"""Each step's gate. It runs tests and reads the diff, and never trusts the agent's word."""

from collections.abc import Callable

from bug_hunter.fix.gates import analyze, extract, implement, reproduce, test
from bug_hunter.fix.job import Job
from bug_hunter.fix.state import GateResult, Json, Step

GATES: dict[Step, Callable[[Job, Json], GateResult]] = {
    "extract": extract.gate,
    "reproduce": reproduce.gate,
    "analyze": analyze.gate,
    "implement": implement.gate,
    "test": test.gate,
}
