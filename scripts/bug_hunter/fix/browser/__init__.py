"""Running scenarios against a worktree's dev server. See references/FIX.md."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from bug_hunter.core.errors import BugHunterError, InputError
from bug_hunter.core.extras import require_extra
from bug_hunter.fix.browser.scenarios import BrowserResult, combined_result, parse_scenarios
from bug_hunter.fix.browser.server import dev_server, is_responding
from bug_hunter.fix.config import DevServer, FixConfig
from bug_hunter.redaction import redact_text

__all__ = ["dev_server", "find_chromium", "parse_scenarios", "validate", "why_unavailable"]

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_FINAL_CHECK_SECONDS = 30.0


def validate(
    scenarios: Sequence[object],
    config: FixConfig,
    folder: Path,
    evidence_dir: Path,
    attachments: Sequence[Path] = (),
    *,
    origin: str | None = None,
    env: Mapping[str, str] | None = None,
) -> BrowserResult:
    """Run scenarios against the running server at `origin`, or against a new one for `folder`."""
    if reason := why_unavailable(config):
        return BrowserResult("skipped", reason)
    from bug_hunter.fix.browser.session import Site, run_scenarios

    try:
        parsed = parse_scenarios(scenarios)
        with ExitStack() as stack:
            server = None
            if origin is None:
                log = evidence_dir / "dev-server.log"
                server = stack.enter_context(dev_server(config, folder, log, env))
                origin = server.origin
            site = Site(origin.rstrip("/"), config, folder, evidence_dir, attachments)
            results = run_scenarios(parsed, site, find_chromium(config))
            ready_path = (config.dev_server or DevServer).ready_path
            is_up = is_responding(origin, ready_path, _FINAL_CHECK_SECONDS)
            if not is_up or (server and server.process.poll() is not None):
                return BrowserResult("error", "the dev server died during the scenarios", results)
    except BugHunterError as error:
        return BrowserResult("error", redact_text(str(error)))
    return combined_result(results)


def find_chromium(config: FixConfig) -> str | None:
    """The program of the setting, else one on PATH. None leaves the choice to Playwright."""
    settings = config.behavior_validation
    if named := settings.executable:
        return shutil.which(named) or str(config.root / Path(named).expanduser())
    if settings.channel:
        return None
    return next(filter(None, map(shutil.which, _PROGRAMS)), None)


def why_unavailable(config: FixConfig) -> str:
    """Why no scenario can be run for this project on this machine; empty if one can."""
    if config.dev_server is None:
        return "no dev server is known: set dev_server.command"
    if not config.behavior_validation.enabled:
        return "behavior_validation.enabled is false"
    try:
        require_extra("browser")
    except InputError as error:
        return str(error)
    if config.behavior_validation.channel or find_chromium(config) or _playwright_has_one():
        return ""
    return "Chromium is not on PATH: install it, or run `playwright install chromium`"


def _playwright_has_one() -> bool:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        return Path(playwright.chromium.executable_path).exists()
