"""The project's own checks: running one, and telling new failures from old."""

from bug_hunter.fix.checks.environment import project_environment
from bug_hunter.fix.checks.running import CheckResult, new_failures, run_check

__all__ = ["CheckResult", "new_failures", "project_environment", "run_check"]
