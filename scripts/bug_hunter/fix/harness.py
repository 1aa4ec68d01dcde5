"""harness_rules.yaml: the servers and tools that the agent has in each step."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bug_hunter.agents import ToolRules
from bug_hunter.core import schemas
from bug_hunter.core.config import parse_yaml
from bug_hunter.core.files import read_bytes
from bug_hunter.fix.state import STEPS, Step

RULES_NAME = "harness_rules.yaml"
_AGENT_FIX_NAMES = {"rca": "analyze"}


class StepRules(NamedTuple):
    servers: Sequence[str]
    tools: ToolRules


def load_rules(root: Path, named: Path | None = None) -> dict[Step, StepRules]:
    """The defaults, overridden by the named file or else the project's own."""
    own = [named] if named else [path for path in [root / RULES_NAME] if path.exists()]
    merged: dict[str, dict[str, Any]] = {step: {} for step in STEPS}
    for path in [Path(__file__).with_name(RULES_NAME), *own]:
        for name, rules in _phases_in(path).items():
            known = merged[_AGENT_FIX_NAMES.get(name, name)]
            for key, value in rules.items():
                known[key] = known.get(key, {}) | value if isinstance(value, dict) else value
    return {step: _step_rules(merged[step]) for step in STEPS}


def _phases_in(path: Path) -> dict[str, dict[str, Any]]:
    values = _without_empty_keys(parse_yaml(read_bytes(path), str(path)) or {})
    schemas.require(values, "fix_harness_rules", str(path))
    phases: dict[str, dict[str, Any]] = values.get("phases", {})
    return phases


def _without_empty_keys(node: Any) -> Any:
    """In YAML, a key with nothing after it has the value None."""
    if not isinstance(node, dict):
        return node
    return {key: _without_empty_keys(value) for key, value in node.items() if value is not None}


def _step_rules(rules: Mapping[str, Any]) -> StepRules:
    messages = rules.get("blocked_messages", {})
    tools = ToolRules(
        limits=rules.get("tool_limits", {}),
        result_limits=rules.get("tool_result_limits", {}),
        requires=rules.get("requires", {}),
        blocked_messages={tool: text.replace("{tool}", tool) for tool, text in messages.items()},
    )
    return StepRules(rules.get("mcp_servers", ()), tools)
