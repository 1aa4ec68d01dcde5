"""Running scenarios against a worktree's dev server. See references/FIX_SETUP.md."""

from bug_hunter.fix.browser.scenarios import parse_scenarios
from bug_hunter.fix.browser.server import dev_server
from bug_hunter.fix.browser.validation import find_chromium, validate, why_unavailable

__all__ = [
    "dev_server",
    "find_chromium",
    "parse_scenarios",
    "validate",
    "why_unavailable",
]
