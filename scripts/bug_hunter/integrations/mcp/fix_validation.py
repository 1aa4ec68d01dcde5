"""The one tool that `bug-hunter fix` serves to its own agent. That agent may not run gates."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mcp.server import MCPServer

from bug_hunter.fix.browser import validate
from bug_hunter.fix.config import load_fix_config


def main(root: str, config_path: str, worktree: str, origin: str) -> None:
    config = load_fix_config(Path(root), Path(config_path) if config_path else None)
    server = MCPServer("bug-hunter", log_level="WARNING")

    @server.tool()
    def run_behavior_validation(scenario: dict[str, Any]) -> dict[str, Any]:
        """Try a scenario, {name, url_path, actions, assertions}, on the running app."""
        with TemporaryDirectory(prefix="bug-hunter-") as evidence:
            return validate(
                [scenario], config, Path(worktree), Path(evidence), origin=origin
            ).to_json()

    server.run()
