"""Which browser to drive, and whether there is one."""

import shutil
from pathlib import Path

from bug_hunter.core.errors import InputError
from bug_hunter.core.extras import require_extra
from bug_hunter.fix.config import FixConfig

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")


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
