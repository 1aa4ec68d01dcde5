from bug_hunter.agents import ToolRules, hook
from support.backends import SECRET


def test_a_secret_is_hidden_from_the_agent_and_safe_from_it(tmp_path):
    (app := tmp_path / "app.py").write_text(f"k = '{SECRET}'")
    hook.install(tmp_path, ToolRules(), "claude")

    def respond(name, tool, content="", **fields):
        given = {"file_path": str(app), "content": content}
        event = {"hook_event_name": name, "tool_name": tool, "tool_input": given, "cwd": "."}
        return hook.respond("claude", tmp_path, event | fields).get("hookSpecificOutput", {})

    shown = respond("PostToolUse", "Read", tool_response={"file": {"content": app.read_text()}})
    assert shown["updatedToolOutput"] == {"file": {"content": "k = '[REDACTED]'"}}
    assert respond("PreToolUse", "Write", "k = '[REDACTED]'")["permissionDecision"] == "deny"
    assert respond("PreToolUse", "Write", "k = None") == {}
