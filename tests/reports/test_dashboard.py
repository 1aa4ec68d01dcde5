import json
import re
import time
import webbrowser
from urllib.parse import quote

import pytest

from bug_hunter.cli.main import main
from bug_hunter.memory.reviews import remember_decisions
from bug_hunter.reports import dashboard
from support import finding, write_json
from support.memory import BROKEN_TAX, RATE, SHOP, break_and_fix, run
from support.reports import chromium, opened

MARKUP = "<img src=x onerror=alert(1)><b>&amp;"


@pytest.fixture
def shop(repo):
    """A bug that was fixed, came back, and was found by a review."""
    repo.commit(SHOP)
    run(repo.path, "passed")
    break_and_fix(repo)
    repo.write({"shop/tax.py": BROKEN_TAX})
    run(repo.path, "failed", message=MARKUP)
    found = finding(file="shop/tax.py", line=4, description=f"Divides by ten {MARKUP}")
    source = write_json(repo.path.parent / "found.json", [found])
    assert main(["review", "--repo", str(repo.path), "--raw-findings", str(source)]) == 0
    return repo


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def written(repo):
    path = repo.path.parent / "dashboard.html"
    assert main(["dashboard", "--repo", str(repo.path), "-o", str(path)]) == 0
    return path


def data_of(path):
    return json.loads(re.search(r'id="data">(.*)</script>', path.read_text("utf-8"))[1])


def tiles(page):
    return page.evaluate("byId('map').data[0].labels")


def test_a_node_has_its_path_world_line_findings_and_advice(shop):
    decision = {"agent": "a", "status": "rejected", "bucket_id": "BUG-001", "reason": "meant"}
    remember_decisions(shop.path, [decision])
    data = data_of(written(shop))
    record = next(each for each in data["records"] if each["id"] == RATE)
    kinds = [event["kind"] for event in record["events"]]
    assert RATE in data["singularities"]
    assert record["evidence"]["path"][0] == "tests/test_cart.py::test_total"
    assert kinds == ["dismissed", "finding", "downstream", "fix", "downstream"]
    assert record["findings"][0]["decision"] == {"status": "rejected", "reason": "meant"}
    assert record["advice"][0]["rule"] == "show_fix"
    assert data["metrics"]["total"]["reported"] == 1


def test_the_coolest_records_give_way_to_the_limit(shop, monkeypatch):
    monkeypatch.setattr(dashboard, "MOST_RECORDS", 1)
    data = data_of(written(shop))
    assert [each["id"] for each in data["records"]] == [RATE]
    assert "shop/cart.py::total" in data["omitted"]


def test_only_without_an_output_is_a_browser_opened(repo, monkeypatch, capsys):
    repo.commit(SHOP)
    addresses = []
    monkeypatch.setattr(webbrowser, "open", addresses.append)
    written(repo)
    assert addresses == []
    assert main(["dashboard", "--repo", str(repo.path)]) == 0
    [page] = repo.path.rglob("dashboard.html")
    assert addresses == [page.as_uri()]
    assert f"No browser was found. Open {page}" in capsys.readouterr().err
    assert repo.git("status", "--porcelain") == b""


@pytest.mark.clients
def test_the_mouse_zooms_from_folders_to_a_singularity(shop, browser):
    with opened(browser, written(shop)) as page:
        page.wait_for_selector("#map .slice")
        assert "◆ shop" in tiles(page)
        assert "tests" not in tiles(page)
        page.locator("#map .slice", has_text="◆ rate").click(force=True)
        page.wait_for_selector("#panel .calls")
        calls = page.locator("#panel .calls a").all_inner_texts()
        assert calls == ["test_total", "total", "gross", "rate"]
        assert f"Divides by ten {MARKUP}" in page.inner_text("#panel")
        assert "try that fix again" in page.inner_text("#panel .advice")
        assert page.locator("img").count() == 0
        page.click("#crumbs a:text-is('tax.py')")
        page.wait_for_selector("#panel h2:text-is('tax.py')")
        assert tiles(page) == ["◆ tax.py", "◆ rate", "label", "(top level)"]
        page.go_back()
        page.go_back()
        page.wait_for_selector("#panel h2:text-is('repo')")
        page.check("#everything")
        assert "tests" in tiles(page)


@pytest.mark.clients
def test_the_keyboard_searches_chooses_and_zooms_out(shop, browser):
    with opened(browser, written(shop)) as page:
        for key in ["/", *"LABEL", "ArrowDown", "ArrowDown", "Enter"]:
            page.keyboard.press(key)
        page.wait_for_selector("#panel h2:text-is('test_label')")
        assert page.is_checked("#everything")
        page.keyboard.press("Escape")
        page.wait_for_selector("#panel h2:text-is('test_cart.py')")
        page.keyboard.press("ArrowDown")
        assert "(top level)" in page.inner_text("#panel a:focus")


@pytest.mark.clients
def test_a_name_stays_text_in_the_chart_and_in_a_link(repo, browser):
    name = "a&amp;b+%41 <b>c.py"
    repo.commit({name: "x = 1\n"})
    with opened(browser, written(repo)) as page:
        page.wait_for_selector("#map .slice")
        assert name in page.locator("#map .slicetext").all_text_contents()
        page.goto(f"{page.url}#map/{quote(name)}")
        page.wait_for_selector("#panel .standing")
        assert page.inner_text("#panel h2") == name


@pytest.mark.clients
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_heat_is_ordered_by_lightness_and_both_views_fit_a_phone(shop, browser, scheme):
    phone = {"color_scheme": scheme, "viewport": {"width": 360, "height": 700}}
    with opened(browser, written(shop), **phone) as page:
        fills = [page.evaluate(f"heat({step / 20}).fill") for step in range(21)]
        colours = [map(int, re.findall(r"\d+", fill)) for fill in fills]
        luminance = [0.21 * r**2.2 + 0.72 * g**2.2 + 0.07 * b**2.2 for r, g, b in colours]
        assert luminance == sorted(luminance, reverse=scheme == "light")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.click("#to-reviews")
        page.wait_for_selector(".chart .bars", state="attached")
        [bars, *_] = page.evaluate("document.querySelector('.chart').data")
        week = time.strftime("%G-W%V", time.strptime(bars["x"][0], "%Y-%m-%d"))
        assert page.locator("tbody th").first.inner_text() == week
        assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.clients
def test_an_empty_project_says_so(repo, browser):
    with opened(browser, written(repo)) as page:
        assert "No code was found" in page.inner_text("#panel")
        assert "No test run is on record" in page.inner_text(".state")
        page.click("#to-reviews")
        page.get_by_text("No review is remembered yet").wait_for()
