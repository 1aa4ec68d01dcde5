"""The weights of reviewers and their rules: the defaults, and reading a weights file."""

from pathlib import Path

from bug_hunter.core import schemas
from bug_hunter.core.artifacts import check_version, parse_json
from bug_hunter.core.contracts import PERSONAS
from bug_hunter.core.files import read_text

LOWEST_WEIGHT = 1.0
NEUTRAL_WEIGHT = 3.0
HIGHEST_WEIGHT = 5.0
DEFAULT_WEIGHTS = {persona.name: persona.weight for persona in PERSONAS}


def default_weight(reviewer: str) -> float:
    return DEFAULT_WEIGHTS.get(reviewer, NEUTRAL_WEIGHT)


def rule_key(reviewer: str, rule: str) -> str:
    return f"{reviewer}/{rule}"


def parse_weights(text: str, name: str) -> dict[str, float]:
    """Read `{suggested_weights: {name: w}}`, `{personas: [{name, weight}]}` or `{name: w}`."""
    data = parse_json(text, name)
    check_version(data, name)
    schemas.require(data, "weights", name)
    if "suggested_weights" in data:
        pairs = data["suggested_weights"].items()
    elif "personas" in data:
        pairs = ((persona["name"], persona["weight"]) for persona in data["personas"])
    else:
        pairs = (pair for pair in data.items() if pair[0] != "schema_version")
    return {reviewer: float(weight) for reviewer, weight in pairs}


def load_weights(path: Path) -> dict[str, float]:
    return parse_weights(read_text(path), str(path))
