"""One gate for each step. It runs things and reads the diff; an answer only says where to look."""

from collections.abc import Callable

from bug_hunter.fix.case import Json, Judged, Step
from bug_hunter.fix.gates import analyze, extract, implement, reproduce, test
from bug_hunter.fix.project import Job

GATES: dict[Step, Callable[[Job, Json], Judged]] = {
    "extract": extract.gate,
    "reproduce": reproduce.gate,
    "analyze": analyze.gate,
    "implement": implement.gate,
    "test": test.gate,
}
