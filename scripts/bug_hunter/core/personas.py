"""The three reviewing personas."""

from typing import NamedTuple

from bug_hunter.core.contracts import FindingType


class Persona(NamedTuple):
    name: str
    weight: float
    remit: tuple[FindingType, ...]


SECURITY = Persona("Security & Concurrency Sentinel", 4.0, ("security", "concurrency"))
LOGIC = Persona("Logic & Correctness Reviewer", 3.0, ("logic",))
PERFORMANCE = Persona("System & Performance Reviewer", 3.0, ("performance",))
PERSONAS = (SECURITY, LOGIC, PERFORMANCE)


def owner_of(finding_type: FindingType) -> Persona:
    return next(persona for persona in PERSONAS if finding_type in persona.remit)
