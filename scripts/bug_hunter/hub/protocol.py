"""What the hub and its client agree on. Both bodies follow schemas/hub_experience.json."""

import orjson

from bug_hunter.core import schemas
from bug_hunter.memory.sharing.pool import SCHEMA, Experience

PATH = "/v1/experience"
MOST_BYTES = 64 << 10  # in either direction


def encode(experience: Experience) -> bytes:
    return orjson.dumps(experience, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def decode(body: bytes) -> Experience | None:
    """None unless the body is JSON that follows the schema."""
    try:
        experience: Experience = orjson.loads(body)
        orjson.dumps(experience)  # refuses nesting too deep to be checked
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return None
    return None if schemas.problems(experience, SCHEMA) else experience
