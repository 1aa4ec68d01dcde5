"""A scenario's assertions. Each waits a while for the page to get there."""

import re
from collections.abc import Sequence
from http import HTTPStatus

from playwright.async_api import expect

from bug_hunter.core.errors import IncompleteError
from bug_hunter.fix.browser.scenarios import Step
from bug_hunter.fix.browser.tab import Tab, within

ASSERTION_MILLISECONDS = 3_000
_ACTUAL = re.compile(
    r"Actual value: (.*?)\s*(?:\nError: |\n?Call log:|\nAria snapshot|\Z)", re.DOTALL
)
_LONGEST_ACTUAL = 300


async def check_all(tab: Tab, assertions: Sequence[Step]) -> list[str]:
    """What did not hold. Raises if the page is not one on which holding would mean anything."""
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
    async with within(timeout):
        try:
            await _expect(tab, assertion, timeout)
        except AssertionError as error:
            # `expect` reports a broken selector as a mismatch. This raises for it.
            matching = await tab.page.locator(assertion.get("selector") or ":root").count()
            return f"{_claim(assertion)}, but {_finding(assertion, matching, str(error))}"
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


def _claim(assertion: Step) -> str:
    selector, expected = assertion.get("selector"), assertion.get("expected", True)
    verb = "be" if assertion.get("exact") or expected == "" else "contain"
    least = assertion.get("expected_min")
    return {
        "visible": f"{selector} should be {'visible' if expected else 'hidden'}",
        "text_content": f"the text of {selector} should {verb} {expected!r}",
        "url": f"the address should {verb} {expected!r}",
        "count": f"{selector} should match {f'at least {least}' if least else expected}",
    }[assertion["type"]]


def _finding(assertion: Step, matching: int, message: str) -> str:
    if assertion["type"] == "count" or not matching:
        return f"it matches {matching or 'nothing'}"
    if assertion["type"] == "visible":
        return "it is not"
    actual = " ".join(found[1].split()) if (found := _ACTUAL.search(message)) else ""
    return f"it is {actual[:_LONGEST_ACTUAL]!r}"
