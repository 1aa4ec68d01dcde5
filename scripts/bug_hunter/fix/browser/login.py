"""Logging in once, with the account of the environment. The session is kept in memory only."""

import os
from collections.abc import Mapping
from contextlib import closing
from typing import Any
from urllib.parse import quote, quote_plus

from playwright.sync_api import Browser, Error, StorageState

from bug_hunter.core.errors import IncompleteError
from bug_hunter.core.redaction import MASK
from bug_hunter.fix.browser.tab import Tab, brief
from bug_hunter.fix.config import Login

_TEXT_FIELD = "input:is(:not([type]), [type=text], [type=email], [type=tel])"
_PAUSE_MILLISECONDS = 500


def log_in(browser: Browser, origin: str, login: Login) -> StorageState:
    names = (login.username_env, login.password_env)
    if missing := [f"${name}" for name in names if not os.environ.get(name)]:
        raise IncompleteError(f"cannot log in: set {' and '.join(missing)}")
    with closing(Tab(browser, origin)) as tab:
        doing = "opening the form"
        try:
            _open_form(tab, login)
            doing = "filling in the form"
            _submit(tab, login)
            doing = "waiting for the app to accept the account"
            _wait_for_success(tab, login)
        except Error as error:
            reason = without_login(brief(error), login)
            raise IncompleteError(f"cannot log in: {doing}: {reason}") from None
        return tab.context.storage_state(indexed_db=True)


def without_login(text: str, login: Login | None) -> str:
    password = os.environ.get(login.password_env, "") if login else ""
    for form in filter(None, (password, quote(password, safe=""), quote_plus(password))):
        text = text.replace(form, MASK)
    return text


def _open_form(tab: Tab, login: Login) -> None:
    tab.goto(login.login_url)
    for selector in login.login_trigger:
        tab.visible(selector).first.click()
    for action in login.pre_fill_actions:
        _prepare(tab, action)


def _prepare(tab: Tab, action: Mapping[str, Any]) -> None:
    match action.get("action", "click"):
        case "click":
            tab.visible(action["selector"]).first.click()
        case "fill":
            tab.visible(action["selector"]).first.fill(action.get("value", ""))
        case "wait":
            tab.visible(action["selector"]).first.wait_for()
        case "sleep":
            tab.page.wait_for_timeout(int(action.get("ms", _PAUSE_MILLISECONDS)))


def _submit(tab: Tab, login: Login) -> None:
    password = tab.visible(login.password_selector).first
    if login.username_selector:
        username = tab.visible(login.username_selector).first
    else:  # the last text field before the password, and so not the page's search box
        earlier = password.locator("xpath=preceding::input")
        username = earlier.and_(tab.visible(_TEXT_FIELD)).last
    username.fill(os.environ[login.username_env])
    password.fill(os.environ[login.password_env])
    if login.submit_selector:
        tab.visible(login.submit_selector).first.click()
    else:
        password.press("Enter")


def _wait_for_success(tab: Tab, login: Login) -> None:
    tab.settle()
    if login.success_indicator:
        tab.visible(login.success_indicator).first.wait_for()
    else:
        tab.visible(login.password_selector).first.wait_for(state="detached")
    tab.settle()
    if tab.status >= 400 or not tab.page.url.startswith("http"):
        raise IncompleteError(f"cannot log in: the form led to an error page ({tab.status})")
