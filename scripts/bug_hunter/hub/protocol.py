"""What the hub and its client agree on. Both bodies follow schemas/hub_experience.json."""

from bug_hunter.core import json_text, schemas
from bug_hunter.memory.sharing.pool import SCHEMA, Experience

PATH = "/v1/experience"
MOST_BYTES = 64 << 10  # in either direction


def encode(experience: Experience) -> bytes:
    return json_text.pretty(experience)


def decode(body: bytes) -> Experience | None:
    """None unless the body is JSON that follows the schema."""
    try:
        experience: Experience = json_text.loads(body)
    except json_text.JsonError:
        return None
    is_refused = json_text.is_too_deep(experience) or schemas.problems(experience, SCHEMA)
    return None if is_refused else experience
