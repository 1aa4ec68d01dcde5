"""Each step's gate. It runs tests and reads the diff, and never trusts the agent's word.

They stop an agent's shortcuts, and are no sandbox: an unconfined program could read the key that
signs the progress. An old test that is weakened without losing an assertion is not noticed, but it
hides nothing about this fix, since its old form is run too.
"""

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
