"""A page, and what happened on it."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from playwright.async_api import (
    Browser,
    ConsoleMessage,
    Locator,
    Page,
    Request,
    Response,
    StorageState,
)

from bug_hunter.core.errors import IncompleteError, InputError
from bug_hunter.fix.browser.scenarios import local_path

ACTION_MILLISECONDS = 10_000
LOAD_MILLISECONDS = 60_000  # a dev server compiles a page when it is first asked for
_QUIET_MILLISECONDS = 250
_SETTLE_SECONDS = 5.0
_GRACE_SECONDS = 10.0
_MAX_CONSOLE_ERRORS = 50
_ENDLESS = ("eventsource", "websocket", "media")


def brief(error: Exception) -> str:
    """Playwright's message without its call log, which quotes what was typed."""
    return " ".join(str(error).partition("Call log:")[0].split())


@asynccontextmanager
async def within(milliseconds: float) -> AsyncIterator[None]:
    """On a page that loops for ever, some of Playwright's calls outlast their own time-outs."""
    try:
        async with asyncio.timeout(milliseconds / 1000 + _GRACE_SECONDS):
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
            "pageerror", lambda error: self._note(f"Uncaught {error.name}: {error.message}")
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
        """Wait for the network to rest. Until then, anything is absent and no button works."""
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
            self._note(f"{message.text} ({source})" if source else message.text)

    def _note(self, error: str) -> None:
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
