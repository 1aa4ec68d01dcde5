"""Running scenarios against a worktree's dev server. See references/FIX_SETUP.md."""

from bug_hunter.fix.browser.chromium import find_chromium, why_unavailable
from bug_hunter.fix.browser.scenarios import BrowserResult, ScenarioResult, parse_scenarios
from bug_hunter.fix.browser.server import Server, dev_server
from bug_hunter.fix.browser.validation import validate

__all__ = [
    "BrowserResult",
    "ScenarioResult",
    "Server",
    "dev_server",
    "find_chromium",
    "parse_scenarios",
    "validate",
    "why_unavailable",
]
