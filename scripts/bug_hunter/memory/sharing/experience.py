"""What a project can tell a hub, and learn from one: counts under fixed words."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from bug_hunter.core import schemas
from bug_hunter.fusion.weights import rule_key

SCHEMA = "hub_experience"
VERSION = "1.0"
MOST_COUNTED = 1_000_000

Section = Literal["rules", "fixes"]
SECTIONS: tuple[Section, ...] = ("rules", "fixes")
Tallies = dict[str, dict[str, int]]


class Experience(TypedDict):
    schema_version: str
    rules: Tallies  # a built-in rule, then accepted or rejected
    fixes: Tallies  # a shape of curvature, then a pattern of fix


def experience_of(
    rules: Mapping[str, Mapping[str, float]], fixes: Mapping[str, Mapping[str, float]]
) -> Experience:
    return {"schema_version": VERSION, "rules": _bounded(rules), "fixes": _bounded(fixes)}


def _bounded(tallies: Mapping[str, Mapping[str, float]]) -> Tallies:
    return {
        subject: {word: min(round(n), MOST_COUNTED) for word, n in sorted(counts.items())}
        for subject, counts in sorted(tallies.items())
    }


def built_in_rules() -> list[str]:
    rules: list[str] = schemas.load_schema("hub_rules")["enum"]
    return rules


def voters_of(finding: Mapping[str, Any]) -> dict[str, str]:
    """Each reviewer of a remembered finding, and its rule or ""."""
    agents, rules, built_in = finding["agents"], finding["rules"], built_in_rules()
    return {
        agent: next((r for r in rules if len(agents) == 1 or rule_key(agent, r) in built_in), "")
        for agent in agents
        if agent
    }


def rule_outcomes(decisions: list[Mapping[str, Any]]) -> dict[str, Counter[str]]:
    """From decisions, newest first. A finding counts once, by the last word on it."""
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    for decision in {each["fingerprint"]: each for each in reversed(decisions)}.values():
        for voter in voters_of(decision["finding"]).items():
            if (rule := rule_key(*voter)) in built_in_rules():
                outcomes[rule][decision["status"]] += 1
    return outcomes
