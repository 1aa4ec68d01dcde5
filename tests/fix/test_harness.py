import pytest

from bug_hunter.core.errors import InputError
from bug_hunter.fix.harness import load_rules


def test_a_project_overrides_the_defaults_entry_by_entry(tmp_path):
    (tmp_path / "harness_rules.yaml").write_text(
        "phases:\n  reproduce: {tool_limits: {take_screenshot: 2}}\n  implement:\n"
        "  rca: {mcp_servers: [serena], blocked_messages: {Bash: 'No {tool}.'}}\n"
        "truncation_suffix: cut\n"
    )
    rules = load_rules(tmp_path)
    assert rules["reproduce"].tools.limits == {"take_screenshot": 2, "evaluate_script": 5}
    assert rules["analyze"].servers == ["serena"]
    assert rules["analyze"].tools.blocked_messages == {"Bash": "No Bash."}
    assert rules["test"].tools.limits == {"run_behavior_validation": 3}


def test_a_misspelt_rule_is_refused(tmp_path):
    (tmp_path / "harness_rules.yaml").write_text("phases: {test: {tool_limit: {Bash: 1}}}")
    with pytest.raises(InputError, match="tool_limit"):
        load_rules(tmp_path)
