import pytest

from bug_hunter.stages.render_report import render_report
from support import finding
from support.reports import (
    BROWSERS,
    CRASHED,
    TESTED_FIX,
    debated,
    is_dark,
    launched,
    many,
    opened,
    proof,
    report,
    verdict_of,
    with_proofs,
)

MARKUP = '</script><!--<script><img src=x onerror="document.title=1">'
FINDINGS = [
    finding(
        severity="critical", snippet={"start": 1, "lines": ["for o in orders[:-1]:", "x" * 240]}
    ),
    finding(line=50, type="security", agent="semgrep", description="The `token` is logged"),
    finding(line=90, confidence=0.2, description="Hardly a leak"),
]


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    with launched(request.param) as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    def show(verdict, **options):
        (path := tmp_path / "report.html").write_text(render_report(verdict, None, "html"), "utf-8")
        return opened(browser, path, **options)

    return show


def marked_up():
    fields = dict.fromkeys(["description", "file", "fix_code", "agent", "rule"], MARKUP)
    reviewers = [{"name": MARKUP, "status": MARKUP}, {"name": "a", "files": [MARKUP]}]
    everywhere = finding(**fields, snippet={"start": 1, "lines": [MARKUP]})
    return debated(verdict_of(everywhere, reviewers=reviewers, notes=[MARKUP]), "confirmed", MARKUP)


def shown(page):
    return page.locator(".card h3").all_inner_texts()


def test_markup_in_findings_adds_no_element_to_the_file():
    text = render_report(marked_up(), None, "html")
    assert "<img" not in text
    assert text.count("</script>") == report(format_name="html").count("</script>")
    assert "default-src 'none'" in text


@pytest.mark.clients
def test_text_stays_text(show):
    with show(marked_up()) as page:
        page.click(".card summary")
        assert MARKUP in page.inner_text(".grounds")
        assert shown(page) == [f"{MARKUP}:1"]
        assert page.locator("img").count() == 0


@pytest.mark.clients
def test_a_proof_leads_the_page_stays_text_and_fits_a_phone(show):
    head = {"status": "failed", "output": MARKUP + "x" * 300, "runs": 3}
    proven = proof(head=head, evidence=MARKUP, fix=TESTED_FIX)
    old = {"outcome": "preexisting", "proof": proof("preexisting")}
    verdict = with_proofs(verdict_of(*FINDINGS), {}, {"proof": proven}, old)
    with show(verdict, viewport={"width": 360, "height": 700}) as page:
        assert shown(page) == ["app.py:50", "app.py:1", "app.py:90"]
        assert page.locator(".mark").all_inner_texts() == ["Proven", "Unproven", "Preexisting"]
        assert MARKUP in page.inner_text(".proven .run.failed")
        assert page.inner_text(".proven .commands pre").splitlines() == [
            "bug-hunter apply --test-only BUG-002",
            "pytest tests/test_page.py",
        ]
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.clients
def test_filters_search_and_links(show):
    with show(verdict_of(*FINDINGS)) as page:
        assert shown(page) == ["app.py:1", "app.py:50"]
        assert page.inner_text(".marked") == "for o in orders[:-1]:"
        page.get_by_label("Critical").uncheck()
        assert shown(page) == ["app.py:50"]
        page.get_by_label("Rejected").check()
        page.fill("#search", "LEAK hardly")
        assert shown(page) == ["app.py:90"]
        page.select_option("#reviewer", "semgrep")
        assert "No finding matches" in page.inner_text("#cards")
        page.goto(f"{page.url}#BUG-001")
        assert page.inner_text(".card:focus h3") == "app.py:1"


@pytest.mark.clients
def test_the_keyboard_reaches_the_evidence(show):
    with show(verdict_of(*FINDINGS)) as page:
        for key in ["/", *"token", "Enter", "j", "k", "e"]:
            page.keyboard.press(key)
        grounds = page.inner_text(".card:focus .grounds")
        assert "semgrep reports it as major with confidence 0.9" in grounds
        assert "Number 2 of the accepted" in grounds


@pytest.mark.clients
def test_thousands_of_findings_are_drawn_a_page_at_a_time(show):
    with show(many(10_000)) as page:
        assert len(shown(page)) == 50
        page.click("#more")
        assert page.inner_text(".card:focus h3") == "app.py:51"
        page.fill("#search", "BUG-9999")
        assert shown(page) == ["app.py:9999"]


@pytest.mark.clients
def test_a_narrow_screen_in_either_scheme(show, browser):
    verdict = verdict_of(*FINDINGS, finding(file="long" * 60), reviewers=[CRASHED])
    with show(verdict, viewport={"width": 340, "height": 700}) as page:
        assert page.inner_text("h1") == "This review is incomplete. Do not merge yet."
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
        red = page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
        assert (red < 128) == is_dark(browser)


@pytest.mark.clients
@pytest.mark.parametrize(
    ("severity", "answer"),
    [("critical", "Do not merge yet: mend BUG-001 first."), ("minor", "This change may merge.")],
)
def test_the_first_screen_of_a_phone_says_whether_to_merge(show, severity, answer):
    verdict = verdict_of(finding(severity=severity), fail_on_severity="critical")
    with show(verdict, viewport={"width": 360, "height": 640}) as page:
        assert page.inner_text("h1") == answer
        assert page.locator(".card h3").bounding_box()["y"] < 640


@pytest.mark.clients
def test_a_fix_is_copied_with_its_blank_lines_and_so_are_the_commands(show):
    with show(verdict_of(finding(fix_code="a = 1\n\nb = 2"))) as page:
        page.evaluate("window.got = []; navigator.clipboard.writeText = (t) => got.push(t); 0")
        for button in page.locator(".card .copy").all():
            button.click()
        fix, *commands = page.evaluate("got")
        assert fix == "a = 1\n\nb = 2"
        assert commands[-1] == "bug-hunter decide BUG-001 reject"


@pytest.mark.clients
def test_the_filters_and_the_list_agree_after_back(show):
    with show(verdict_of(*FINDINGS)) as page:
        page.get_by_label("Critical").uncheck()
        page.evaluate("location.hash = 'BUG-001'")
        page.wait_for_selector(".card:focus")
        page.evaluate("history.back()")
        page.wait_for_selector(".card h3:text-is('app.py:50')")
        assert (shown(page), page.input_value("#search")) == (["app.py:50"], "")
        page.reload()
        assert (shown(page), page.get_by_label("Critical").is_checked()) == (["app.py:50"], False)


@pytest.mark.clients
def test_search_knows_severities_types_and_rejected_ids(show):
    with show(verdict_of(*FINDINGS)) as page:
        for query, line in {"critical": 1, "security": 50, "bug-003": 90}.items():
            page.fill("#search", query)
            assert shown(page) == [f"app.py:{line}"]
        page.click("#clear")
        assert len(shown(page)) == len(FINDINGS)


@pytest.mark.clients
def test_a_filter_returns_to_the_results_and_printing_holds_them_all(show):
    with show(many(130)) as page:
        page.evaluate("scrollTo(0, document.body.scrollHeight)")
        page.fill("#search", "app.py:1")
        assert 0 <= page.locator(".card").first.bounding_box()["y"] < 300
        page.click("#clear")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert len(shown(page)) == 130


def test_a_score_is_not_rounded_over_the_threshold_and_an_overruled_vote_says_so():
    near = verdict_of(finding(confidence=0.664, fix_code=""))
    assert '"scoreText":"0.5976"' in render_report(near, None, "html")
    text = render_report(debated(verdict_of(finding()), "refuted", "a guard"), None, "html")
    assert "but a debate overruled the vote" in text
    assert "Accepted: the score" not in text
