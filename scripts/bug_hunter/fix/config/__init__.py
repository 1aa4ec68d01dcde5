"""What `fix` knows about a project, from its config or by detection: references/FIX.md."""

from bug_hunter.fix.config.loading import load_fix_config, select_config
from bug_hunter.fix.config.model import (
    BehaviorValidation,
    Check,
    DevServer,
    FixConfig,
    IssueSource,
    Login,
)
from bug_hunter.fix.config.setup import describe, write_config

__all__ = [
    "BehaviorValidation",
    "Check",
    "DevServer",
    "FixConfig",
    "IssueSource",
    "Login",
    "describe",
    "load_fix_config",
    "select_config",
    "write_config",
]
