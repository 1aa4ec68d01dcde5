"""Model back ends, for review, debate and fixing alike. See references/MODELS.md.

budget = Budget(tokens=500_000)
backend = open_backend("claude", settings, budget)
with snapshot(root) as files:
    reply = backend.ask(Task(system, prompt, schema, files))
"""

from bug_hunter.agents.backends import Settings, needs_approval, open_backend
from bug_hunter.agents.budget import Budget
from bug_hunter.agents.protocol import (
    AgentError,
    Backend,
    McpServer,
    Reply,
    Task,
    ToolRules,
    Usage,
    unenforced,
)
from bug_hunter.agents.snapshots import Snapshot, snapshot

__all__ = [
    "AgentError",
    "Backend",
    "Budget",
    "McpServer",
    "Reply",
    "Settings",
    "Snapshot",
    "Task",
    "ToolRules",
    "Usage",
    "needs_approval",
    "open_backend",
    "snapshot",
    "unenforced",
]
