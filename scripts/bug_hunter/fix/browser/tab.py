"""A page, and what happened on it."""

import time

from playwright.sync_api import Browser, ConsoleMessage, Locator, Request, Response, StorageState

from bug_hunter.core.errors import InputError
from bug_hunter.fix.browser.scenarios import local_path

ACTION_MILLISECONDS = 10_000
_LOAD_MILLISECONDS = 60_000  # a dev server compiles a page when it is first asked for
_QUIET_MILLISECONDS = 250
_SETTLE_SECONDS = 5.0
_MAX_CONSOLE_ERRORS = 50
_ENDLESS = ("eventsource", "websocket", "media")


def brief(error: Exception) -> str:
    """Playwright's message without its call log, which quotes what was typed."""
    return " ".join(str(error).partition("Call log:")[0].split())


class Tab:
    def __init__(self, browser: Browser, origin: str, state: StorageState | None = None) -> None:
        self.context = browser.new_context(
            storage_state=state, accept_downloads=False, service_workers="block"
        )
        self.context.set_default_timeout(ACTION_MILLISECONDS)
        self.page = self.context.new_page()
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

    def close(self) -> None:
        self.context.close()

    def goto(self, page: str) -> None:
        if (path := local_path(page)) is None:
            raise InputError(f"{page!r} is not a path on the dev server")
        self.page.goto(self._origin + path, timeout=_LOAD_MILLISECONDS)
        self.settle()

    def settle(self) -> None:
        """Wait for the network to rest. Until then, anything is absent and no button works."""
        deadline, seen = time.monotonic() + _SETTLE_SECONDS, -1
        while seen != self._requests and time.monotonic() < deadline:
            seen = -1 if self._pending else self._requests
            self.page.wait_for_timeout(_QUIET_MILLISECONDS)

    def visible(self, selector: str) -> Locator:
        return self.page.locator(selector).locator("visible=true")

    def enter(self, field: Locator, text: str, timeout: float) -> None:
        """Replace a field's text, or choose in a list. A line feed at the end presses Enter."""
        if field.evaluate("element => element.tagName", timeout=timeout) == "SELECT":
            field.select_option(text, timeout=timeout)
            return
        field.fill(text.removesuffix("\n"), timeout=timeout)
        field.press("Enter" if text.endswith("\n") else "End", timeout=timeout)  # for keyup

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
