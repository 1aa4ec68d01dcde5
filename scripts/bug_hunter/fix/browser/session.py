"""Driving Chromium through a login and scenarios. Importing this needs the `browser` extra."""

import asyncio
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple

from playwright.async_api import Browser, CDPSession, Error, StorageState, async_playwright

from bug_hunter.core.errors import BugHunterError, IncompleteError
from bug_hunter.core.files import write_bytes
from bug_hunter.fix.browser.scenarios import (
    Scenario,
    ScenarioResult,
    Status,
    Step,
    origin_of,
    upload,
)
from bug_hunter.fix.browser.tab import (
    ACTION_MILLISECONDS,
    LOAD_MILLISECONDS,
    Tab,
    check_all,
    open_tab,
    short_message,
    time_limit,
)
from bug_hunter.fix.config import FixConfig, Login
from bug_hunter.redaction.scrub import scrubbed
from bug_hunter.testing.environment import project_environment

_TEXT_FIELD = "input:is(:not([type]), [type=text], [type=email], [type=tel])"
_PAUSE_MILLISECONDS = 500

_LONGEST_NAME = 40
_LONGEST_TEXT = 2_000


async def log_in(browser: Browser, origin: str, login: Login) -> StorageState:
    names = (login.username_env, login.password_env)
    if missing := [f"${name}" for name in names if not os.environ.get(name)]:
        raise IncompleteError(f"cannot log in: set {' and '.join(missing)}")
    async with open_tab(browser, origin) as tab, time_limit(2 * LOAD_MILLISECONDS):
        doing = "opening the form"
        try:
            await _open_form(tab, login)
            doing = "filling in the form"
            await _submit(tab, login)
            doing = "waiting for the app to accept the account"
            await _wait_for_success(tab, login)
        except Error as error:
            reason = _scrubbed(short_message(error), login)
            raise IncompleteError(f"cannot log in: {doing}: {reason}") from None
        return await tab.page.context.storage_state(indexed_db=True)


def _scrubbed(text: str, login: Login | None) -> str:
    password = os.environ.get(login.password_env, "") if login else ""
    return scrubbed(text, credentials=[password])


async def _open_form(tab: Tab, login: Login) -> None:
    await tab.goto(login.login_url)
    for selector in login.login_trigger:
        await tab.visible(selector).first.click()
    for action in login.pre_fill_actions:
        await _prepare(tab, action)


async def _prepare(tab: Tab, action: Mapping[str, Any]) -> None:
    match action.get("action", "click"):
        case "click":
            await tab.visible(action["selector"]).first.click()
        case "fill":
            await tab.visible(action["selector"]).first.fill(action.get("value", ""))
        case "wait":
            await tab.visible(action["selector"]).first.wait_for()
        case "sleep":
            await tab.page.wait_for_timeout(int(action.get("ms", _PAUSE_MILLISECONDS)))


async def _submit(tab: Tab, login: Login) -> None:
    password = tab.visible(login.password_selector).first
    if login.username_selector:
        username = tab.visible(login.username_selector).first
    else:  # the last text field before the password, and so not the page's search box
        earlier = password.locator("xpath=preceding::input")
        username = earlier.and_(tab.visible(_TEXT_FIELD)).last
    await username.fill(os.environ[login.username_env])
    await password.fill(os.environ[login.password_env])
    if login.submit_selector:
        await tab.visible(login.submit_selector).first.click()
    else:
        await password.press("Enter")


async def _wait_for_success(tab: Tab, login: Login) -> None:
    await tab.settle()
    if login.success_indicator:
        await tab.visible(login.success_indicator).first.wait_for()
    else:
        await tab.visible(login.password_selector).first.wait_for(state="detached")
    await tab.settle()
    if tab.status >= HTTPStatus.BAD_REQUEST or not tab.page.url.startswith("http"):
        raise IncompleteError(f"cannot log in: the form led to an error page ({tab.status})")


class Site(NamedTuple):
    origin: str
    config: FixConfig
    folder: Path
    evidence_dir: Path
    attachments: Sequence[Path]


class _OriginFilter:
    """Blocks any page from another origin, in every tab and frame.

    Playwright's own routes do not see where a redirect leads, so this is set in the browser.
    """

    def __init__(self, session: CDPSession, origins: Sequence[str]) -> None:
        self.blocked: list[str] = []
        self._session, self._allowed = session, set(map(origin_of, origins))

    async def enable(self) -> None:
        self._session.on("Fetch.requestPaused", self._decide)
        await self._session.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})

    async def _decide(self, event: dict[str, Any]) -> None:
        url, request = event["request"]["url"], {"requestId": event["requestId"]}
        with suppress(Error):  # the tab has closed, or gone elsewhere
            if origin_of(url) in self._allowed:
                await self._session.send("Fetch.continueRequest", request)
            else:
                self.blocked.append(url.partition("?")[0])
                await self._session.send(
                    "Fetch.failRequest", request | {"errorReason": "BlockedByClient"}
                )


def run_scenarios(
    scenarios: Sequence[Scenario], site: Site, chromium: str | None
) -> list[ScenarioResult]:
    try:
        return asyncio.run(_in_a_new_browser(scenarios, site, chromium))
    except Error as error:
        raise IncompleteError(f"the browser failed: {short_message(error)}") from error


async def _in_a_new_browser(
    scenarios: Sequence[Scenario], site: Site, chromium: str | None
) -> list[ScenarioResult]:
    config, settings = site.config, site.config.behavior_validation
    env = project_environment(config.root, site.folder, secret_names=config.secret_names)
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(
            executable_path=chromium,
            channel=settings.channel,
            headless=settings.headless,
            env={**env},
        ) as browser,
    ):
        origins = [site.origin, *settings.allowed_origins]
        origin_filter = _OriginFilter(await browser.new_browser_cdp_session(), origins)
        await origin_filter.enable()
        state = await log_in(browser, site.origin, settings.auth) if settings.auth else None
        results = []
        for number, scenario in enumerate(scenarios, 1):
            async with open_tab(browser, site.origin, state) as tab:
                results.append(await _ScenarioRun(tab, origin_filter, site, number).run(scenario))
        return results


class _ScenarioRun:
    """One scenario, in a context of its own."""

    def __init__(self, tab: Tab, origin_filter: _OriginFilter, site: Site, number: int) -> None:
        self._tab, self._origin_filter, self._site, self._number = tab, origin_filter, site, number
        self._screenshots: list[str] = []

    async def run(self, scenario: Scenario) -> ScenarioResult:
        self._origin_filter.blocked.clear()
        status, reason = await self._outcome(scenario)
        with suppress(Error, IncompleteError):  # a page that hangs gives no picture
            async with time_limit(0):
                await self._screenshot(status)
        blocked = [
            f"blocked a page off the dev server: {url}" for url in self._origin_filter.blocked[:3]
        ]
        if status == "error":
            reason = "; ".join([reason, *blocked])
        errors = [self._safe(each) for each in (*self._tab.console_errors, *blocked)]
        name = self._safe(scenario["name"])
        return ScenarioResult(name, status, self._safe(reason), errors, self._screenshots)

    async def _outcome(self, scenario: Scenario) -> tuple[Status, str]:
        doing = f"opening {scenario['url_path']}"
        try:
            await self._tab.goto(scenario["url_path"])
            for number, action in enumerate(scenario["actions"], 1):
                doing = f"action {number}, {action['type']} {action.get('selector', '')}".strip()
                async with time_limit(LOAD_MILLISECONDS):
                    await self._act(action)
            doing = "checking the assertions"
            failures = await check_all(self._tab, scenario["assertions"])
        except (Error, BugHunterError) as error:
            return "error", f"{doing}: {short_message(error)}"
        return ("failed", "; ".join(failures)) if failures else ("passed", "")

    async def _act(self, action: Step) -> None:
        timeout = action.get("timeout", ACTION_MILLISECONDS)
        selector, value = action.get("selector", ""), str(action.get("value", ""))
        match action["type"]:
            case "goto":
                await self._tab.goto(value)
            case "click":
                await self._tab.visible(selector).first.click(timeout=timeout)
            case "wait_for":
                await self._tab.visible(selector).first.wait_for(timeout=timeout)
            case "type":
                await self._tab.enter(self._tab.visible(selector).first, value, timeout)
            case "screenshot":
                await self._screenshot(value or action.get("description", "page"))
            case "set_files":  # file inputs are usually hidden behind a button
                folder, attachments = self._site.folder, self._site.attachments
                files = [upload(name, folder, attachments) for name in action["files"]]
                await self._tab.page.locator(selector).first.set_input_files(files, timeout=timeout)

    async def _screenshot(self, label: str) -> None:
        label = re.sub(r"[^A-Za-z0-9]+", "-", label)[:_LONGEST_NAME]
        path = self._site.evidence_dir / f"{self._number}-{len(self._screenshots) + 1}-{label}.png"
        write_bytes(path, await self._tab.page.screenshot())
        self._screenshots.append(str(path))

    def _safe(self, text: str) -> str:
        login = self._site.config.behavior_validation.auth
        return _scrubbed(text, login)[:_LONGEST_TEXT]
