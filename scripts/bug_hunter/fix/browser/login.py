"""Logging in once, with the account of the environment. The session is kept in memory only."""

import os
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, quote_plus

from playwright.async_api import Browser, Error, StorageState

from bug_hunter.core.errors import IncompleteError
from bug_hunter.core.redaction import MASK
from bug_hunter.fix.browser.tab import LOAD_MILLISECONDS, Tab, brief, open_tab, within
from bug_hunter.fix.config import Login

_TEXT_FIELD = "input:is(:not([type]), [type=text], [type=email], [type=tel])"
_PAUSE_MILLISECONDS = 500


async def log_in(browser: Browser, origin: str, login: Login) -> StorageState:
    names = (login.username_env, login.password_env)
    if missing := [f"${name}" for name in names if not os.environ.get(name)]:
        raise IncompleteError(f"cannot log in: set {' and '.join(missing)}")
    async with open_tab(browser, origin) as tab, within(2 * LOAD_MILLISECONDS):
        doing = "opening the form"
        try:
            await _open_form(tab, login)
            doing = "filling in the form"
            await _submit(tab, login)
            doing = "waiting for the app to accept the account"
            await _wait_for_success(tab, login)
        except Error as error:
            reason = without_login(brief(error), login)
            raise IncompleteError(f"cannot log in: {doing}: {reason}") from None
        return await tab.page.context.storage_state(indexed_db=True)


def without_login(text: str, login: Login | None) -> str:
    password = os.environ.get(login.password_env, "") if login else ""
    for form in filter(None, (password, quote(password, safe=""), quote_plus(password))):
        text = text.replace(form, MASK)
    return text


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
