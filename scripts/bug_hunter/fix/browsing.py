"""Giving a browser to a fix: the gates run scenarios in it, and the agent looks at the app."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path

from bug_hunter.agents import McpServer
from bug_hunter.core.errors import IncompleteError
from bug_hunter.core.processes import python_command
from bug_hunter.core.terminal import say
from bug_hunter.fix.browser import dev_server, find_chromium, validate, why_unavailable
from bug_hunter.fix.job import Job, Project
from bug_hunter.fix.places import SCREENSHOTS, reports_folder
from bug_hunter.fix.sources import Issue
from bug_hunter.fix.state import Json, case_folder
from bug_hunter.testing.environment import search_path

DEVTOOLS, OURS = "chrome-devtools", "bug-hunter"
_VALIDATION_SERVER = "bug_hunter.integrations.mcp.fix_validation"


def run_scenarios(job: Job, scenarios: Sequence[Json], folder: Path, label: str) -> Json:
    evidence = reports_folder(job.root, job.case) / SCREENSHOTS / label
    files = Issue.from_json(job.case.issue).files
    return validate(scenarios, job.project.config, folder, evidence, files).to_json()


@contextmanager
def app_for_agent(job: Job) -> Iterator[str]:
    """The origin of the app, served from the worktree; empty if there is none to look at."""
    if why_unavailable(job.config) or job.case.step not in ("reproduce", "test"):
        yield ""
        return
    log = case_folder(job.root, job.case.issue_id) / "dev_server.log"
    with ExitStack() as running:
        try:
            origin = running.enter_context(dev_server(job.project.config, job.worktree, log)).origin
        except IncompleteError as error:  # the gate starts it again, and then it counts
            say(f"{job.case.slug}: the agent gets no browser: {job.project.clean(str(error))}")
            origin = ""
        yield origin


def mcp_server(project: Project, name: str, worktree: str, origin: str) -> McpServer | None:
    """How to start the MCP server `name`, or None if that is not known."""
    config = project.config
    if name == OURS and find_spec("mcp"):
        arguments = (str(project.root), str(config.path or ""), worktree, origin)
        program, *words = python_command(_VALIDATION_SERVER, *arguments)
        names = config.behavior_validation.secret_names
        login = {key: os.environ[key] for key in names if key in os.environ}
        return McpServer(program, words, login)
    if named := config.mcp_servers.get(name):
        return McpServer(named["command"], named.get("args", ()))
    return _devtools(project) if name == DEVTOOLS else None


def _devtools(project: Project) -> McpServer | None:
    """Chrome's DevTools server, if it is installed. We download no program."""
    search = search_path(project.root, project.root, "")
    if not (program := shutil.which("chrome-devtools-mcp", path=search)):
        return None
    words = ["--headless", "--isolated"]
    if chromium := find_chromium(project.config):
        words.append(f"--executablePath={chromium}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # Chromium has no sandbox for root
        words.append("--chromeArg=--no-sandbox")
    return McpServer(program, words, {"CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS": "1"})
