"""A page, what happened on it, and a scenario's assertions about it."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from http import HTTPStatus

from playwright.async_api import (
    Browser,
    ConsoleMessage,
    Locator,
    Page,
    Request,
    Response,
    StorageState,
    expect,
)

from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.fix.browser.scenarios import Step, local_path

ACTION_MILLISECONDS = 10_000
LOAD_MILLISECONDS = 60_000  # a dev server compiles a page when it is first asked for
_QUIET_MILLISECONDS = 250
_SETTLE_SECONDS = 5.0
_GRACE_SECONDS = 10.0
_MAX_CONSOLE_ERRORS = 50
_ENDLESS = ("eventsource", "websocket", "media")

ASSERTION_MILLISECONDS = 3_000
_ACTUAL = re.compile(
    r"Actual value: (.*?)\s*(?:\nError: |\n?Call log:|\nAria snapshot|\Z)", re.DOTALL
)
_LONGEST_ACTUAL = 300


def short_message(error: Exception) -> str:
    """Playwright's message without its call log, which quotes what was typed."""
    return " ".join(str(error).partition("Call log:")[0].split())


@asynccontextmanager
async def time_limit(milliseconds: float) -> AsyncIterator[None]:
    """On a page that loops for ever, some of Playwright's calls outlast their own time-outs."""
    seconds = milliseconds / 1000 + _GRACE_SECONDS
    try:
        # A call that is cancelled waits for the page too, until it is cancelled again.
        async with asyncio.timeout(seconds + 1), asyncio.timeout(seconds):
            yield
    except TimeoutError as error:
        raise IncompleteError("the page does not respond") from error


@asynccontextmanager
async def open_tab(
    browser: Browser, origin: str, state: StorageState | None = None
) -> AsyncIterator["Tab"]:
    async with await browser.new_context(
        storage_state=state, accept_downloads=False, service_workers="block"
    ) as context:
        context.set_default_timeout(ACTION_MILLISECONDS)
        yield Tab(await context.new_page(), origin)


class Tab:
    def __init__(self, page: Page, origin: str) -> None:
        self.page = page
        self.console_errors: list[str] = []
        self.status = 0  # of the page that is shown
        self._origin = origin
        self._pending: set[Request] = set()
        self._requests = 0
        self.page.on("console", self._on_console)
        self.page.on(
            "pageerror", lambda error: self._add_error(f"Uncaught {error.name}: {error.message}")
        )
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.page.on("request", self._on_request)
        self.page.on("response", self._on_response)
        self.page.on("requestfinished", lambda request: self._pending.discard(request))
        self.page.on("requestfailed", lambda request: self._pending.discard(request))

    async def goto(self, page: str) -> None:
        if (path := local_path(page)) is None:
            raise InputError(f"{page!r} is not a path on the dev server")
        await self.page.goto(self._origin + path, timeout=LOAD_MILLISECONDS)
        await self.settle()

    async def settle(self) -> None:
        """Wait until the network is idle. Before that, elements are missing or inactive."""
        deadline, seen = time.monotonic() + _SETTLE_SECONDS, -1
        while seen != self._requests and time.monotonic() < deadline:
            seen = -1 if self._pending else self._requests
            await self.page.wait_for_timeout(_QUIET_MILLISECONDS)

    def visible(self, selector: str) -> Locator:
        return self.page.locator(selector).locator("visible=true")

    async def enter(self, field: Locator, text: str, timeout: float) -> None:
        """Replace a field's text, or choose in a list. A line feed at the end presses Enter."""
        if await field.evaluate("element => element.tagName", timeout=timeout) == "SELECT":
            await field.select_option(text, timeout=timeout)
            return
        await field.fill(text.removesuffix("\n"), timeout=timeout)
        await field.press("Enter" if text.endswith("\n") else "End", timeout=timeout)  # for keyup

    def _on_console(self, message: ConsoleMessage) -> None:
        source = message.location["url"].removeprefix(self._origin)
        if message.type == "error" and source != "/favicon.ico":
            self._add_error(f"{message.text} ({source})" if source else message.text)

    def _add_error(self, error: str) -> None:
        if len(self.console_errors) < _MAX_CONSOLE_ERRORS and error not in self.console_errors:
            self.console_errors.append(error)

    def _on_request(self, request: Request) -> None:
        if request.resource_type not in _ENDLESS:
            self._requests += 1
            self._pending.add(request)

    def _on_response(self, response: Response) -> None:
        if response.request.is_navigation_request() and response.frame == self.page.main_frame:
            self.status = response.status
            self._pending &= {response.request}  # those of the last page never finish


async def check_all(tab: Tab, assertions: Sequence[Step]) -> list[str]:
    """The failed assertions. Raises if the page did not load well enough to check them."""
    await tab.settle()
    failures = [failure for each in assertions if (failure := await _check(tab, each))]
    if not tab.page.url.startswith("http"):
        raise IncompleteError("the page did not load")
    if tab.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return [f"the server answered {tab.status}", *failures]
    if tab.status >= HTTPStatus.BAD_REQUEST and not any(map(_needs_content, assertions)):
        raise IncompleteError(f"the server answered {tab.status}, and no assertion needs the page")
    return failures


def _needs_content(assertion: Step) -> bool:
    is_absence = assertion.get("expected") in (False, 0) and "expected_min" not in assertion
    return assertion["type"] == "text_content" or not (is_absence or assertion["type"] == "url")


async def _check(tab: Tab, assertion: Step) -> str:
    timeout = assertion.get("timeout", ASSERTION_MILLISECONDS)
    async with time_limit(timeout):
        try:
            await _expect(tab, assertion, timeout)
        except AssertionError as error:
            # `expect` reports a broken selector as a mismatch. This raises for it.
            matching = await tab.page.locator(assertion.get("selector") or ":root").count()
            return (
                f"{_expectation(assertion)}, but {_actual_state(assertion, matching, str(error))}"
            )
    return ""


async def _expect(tab: Tab, assertion: Step, timeout: float) -> None:
    selector, expected = assertion.get("selector", ""), assertion.get("expected", True)
    elements, exact = tab.page.locator(selector), assertion.get("exact") or expected == ""
    match assertion["type"]:
        case "visible" if expected:
            await expect(tab.visible(selector).first).to_be_visible(timeout=timeout)
        case "visible":
            await expect(tab.visible(selector)).to_have_count(0, timeout=timeout)
        case "text_content" if exact:
            await expect(elements.first).to_have_text(str(expected), timeout=timeout)
        case "text_content":
            await expect(elements.first).to_contain_text(str(expected), timeout=timeout)
        case "url":
            part = re.escape(expected)
            pattern = f"^(?:https?://[^/]+)?{part}$" if exact else part
            await expect(tab.page).to_have_url(re.compile(pattern), timeout=timeout)
        case "count" if "expected_min" in assertion:
            await expect(elements.nth(assertion["expected_min"] - 1)).to_be_attached(
                timeout=timeout
            )
        case _:
            await expect(elements).to_have_count(int(expected), timeout=timeout)


def _expectation(assertion: Step) -> str:
    selector, expected = assertion.get("selector"), assertion.get("expected", True)
    verb = "be" if assertion.get("exact") or expected == "" else "contain"
    least = assertion.get("expected_min")
    return {
        "visible": f"{selector} should be {'visible' if expected else 'hidden'}",
        "text_content": f"the text of {selector} should {verb} {expected!r}",
        "url": f"the address should {verb} {expected!r}",
        "count": f"{selector} should match {f'at least {least}' if least else expected}",
    }[assertion["type"]]


def _actual_state(assertion: Step, matching: int, message: str) -> str:
    if assertion["type"] == "count" or not matching:
        return f"it matches {matching or 'nothing'}"
    if assertion["type"] == "visible":
        return "it is not"
    actual = " ".join(found[1].split()) if (found := _ACTUAL.search(message)) else ""
    return f"it is {actual[:_LONGEST_ACTUAL]!r}"
