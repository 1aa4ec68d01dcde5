"""Writes `schemas/hub_rules.json` from the reviewers: `python -m bug_hunter.reviewers.hub_rules`.

The list is a file so that the hub can validate what it is sent without loading any reviewer.
"""

import json

from bug_hunter.core.resources import BUNDLE
from bug_hunter.findings.weights import rule_key
from bug_hunter.reviewers.running import REVIEWERS, rule_ids_of

SCHEMA_FILE = BUNDLE / "schemas" / "hub_rules.json"


def updated_schema() -> str:
    """Rules that were removed stay in the list, because older clients still report on them."""
    schema = json.loads(SCHEMA_FILE.read_text(encoding="utf-8"))
    rules = set(schema["enum"])
    rules.update(rule_key(name, rule) for name in REVIEWERS for rule in rule_ids_of(name))
    return json.dumps(schema | {"enum": sorted(rules)}, indent=2) + "\n"


if __name__ == "__main__":
    SCHEMA_FILE.write_text(updated_schema(), encoding="utf-8")
