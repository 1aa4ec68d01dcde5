import json
import re
import time
import webbrowser
from urllib.parse import quote

import pytest

from bug_hunter.cli.main import main
from bug_hunter.core.contracts import LOGIC
from bug_hunter.memory.reviews import remember_decisions
from bug_hunter.reports import dashboard
from support import finding, write_json
from support.memory import BROKEN_TAX, RATE, SHOP, break_and_fix, run
from support.reports import BROWSERS, is_dark, launched, opened

READ_TAX = {"reviewers": [{"name": LOGIC.name, "status": "ok", "files": ["shop/tax.py"]}]}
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


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    with launched(request.param) as browser:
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
    assert record["findings"][0]["state"] == "dismissed"
    assert "meant" in record["findings"][0]["facts"]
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
        page.evaluate("history.go(-2)")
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
def test_heat_is_ordered_by_lightness_and_both_views_fit_a_phone(shop, browser):
    phone = {"viewport": {"width": 360, "height": 700}}
    with opened(browser, written(shop), **phone) as page:
        fills = [page.evaluate(f"heat({step / 20}).fill") for step in range(21)]
        colours = [map(int, re.findall(r"\d+", fill)) for fill in fills]
        luminance = [0.21 * r**2.2 + 0.72 * g**2.2 + 0.07 * b**2.2 for r, g, b in colours]
        assert luminance == sorted(luminance, reverse=not is_dark(browser))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.click("#to-reviews")
        page.wait_for_selector(".chart .bars", state="attached")
        [bars, *_] = page.evaluate("document.querySelector('.chart').data")
        week = time.strftime("%G-W%V", time.strptime(bars["x"][0], "%Y-%m-%d"))
        assert page.locator("tbody th").first.inner_text() == week
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.clients
def test_an_empty_project_says_so(repo, browser):
    with opened(browser, written(repo)) as page:
        assert "No code was found" in page.inner_text("#panel")
        assert "No test run is on record" in page.inner_text(".state")
        page.click("#to-reviews")
        page.get_by_text("No review is remembered yet").wait_for()


def test_a_finding_is_open_then_fixed_and_then_back(shop):
    def state_after(code, *findings):
        shop.write({"shop/tax.py": code})
        source = write_json(shop.path.parent / "found.json", {"findings": findings} | READ_TAX)
        assert main(["review", "--repo", str(shop.path), "--raw-findings", str(source)]) == 0
        record = next(each for each in data_of(written(shop))["records"] if each["id"] == RATE)
        return record["findings"][0]["state"]

    found = finding(file="shop/tax.py", line=4, description=f"Divides by ten {MARKUP}")
    assert state_after(BROKEN_TAX, found) == "open"
    assert state_after(BROKEN_TAX.replace("/ 10", "/ 100.0")) == "fixed"
    assert state_after(BROKEN_TAX, found) == "came back"


def test_a_javascript_project_is_told_its_own_test_command(repo):
    repo.commit({"a.js": "export const a = 1;\n", "package.json": '{"scripts": {"test": "jest"}}'})
    assert "bug-hunter scan -- npm run test" in written(repo).read_text("utf-8")


def test_a_folder_is_no_output_file(repo, capsys):
    assert main(["dashboard", "--repo", str(repo.path), "-o", "."]) == 2
    assert "it is a folder" in capsys.readouterr().err


@pytest.mark.clients
def test_search_takes_what_history_takes_and_a_dead_link_is_explained(shop, browser):
    with opened(browser, written(shop)) as page:
        for query in (RATE, "shop/tax.py:4", "shop.tax.rate", "rate()", r".\shop\tax.py:4"):
            assert page.evaluate("(query) => search(query)[0].id", query) == RATE
        page.evaluate("location.hash = 'map/shop/tax.py::gone'")
        page.get_by_text("is not in the code any more").wait_for()
        assert page.inner_text("#panel h2") == "tax.py"


@pytest.mark.clients
def test_the_arrow_keys_reach_the_end_of_a_long_history(shop, browser):
    with opened(browser, written(shop), viewport={"width": 1100, "height": 420}) as page:
        page.evaluate("(id) => location.hash = `map/${id}`", RATE)
        page.wait_for_selector("#panel .beads")
        page.focus("#panel")
        for _ in range(60):
            page.keyboard.press("ArrowDown")
        assert page.locator("#panel .beads li").last.bounding_box()["y"] < 420
