import json

import pytest
from markdown_it import MarkdownIt

from bug_hunter.integrations.forges.comments import finding_body
from bug_hunter.reports.formats import FORMATS
from bug_hunter.reports.proof import Block
from bug_hunter.reports.view import ReportView
from bug_hunter.stages.render_report import render_report
from support import finding
from support.reports import FIX_PATCH, TESTED_FIX, debated, proof, verdict_of, with_proofs

GATED = {"fail_on_severity": "critical", "fail_on_proven": "major"}
FOR_PEOPLE = pytest.mark.parametrize("name", ["terminal", "markdown", "html", "sarif", "github"])


def after_tests(*changes, **context):
    findings = (finding(line=1 + 40 * n, severity="major") for n in range(len(changes)))
    return with_proofs(verdict_of(*findings, **context), *changes)


def shown(verdict, name="markdown"):
    return render_report(verdict, None, name)


@FOR_PEOPLE
def test_a_proof_leads_with_its_test_both_sides_and_its_commands(name):
    proven = proof(uses_mocks=True, backend="recorded:demo", fix=TESTED_FIX, draft_fix="+draft")
    text = shown(after_tests({"proof_error": "out of budget"}, {"proof": proven}), name)
    for part in (
        "it passes without the change, and fails with it.",
        "def test_a_page_is_full():",
        "assert [1] == [1, 2]",
        "failed in 3 of 3 runs",
        "passed in 3 of 3 runs",
        "The test uses mocks.",
        "replies were recorded",
        "bug-hunter apply --test-only BUG-002",
        "pytest tests/test_page.py",
        "+    return rows[:size]",
        "bug-hunter apply BUG-002",
    ):
        assert text.index(part) < text.rindex("Unproven (not tested): out of budget.")
    assert "Draft fix" not in text


def test_a_draft_is_shown_only_without_a_tested_patch():
    failed = {"status": "failed", "reason": "it breaks test_total"}
    text = shown(after_tests({"proof": proof(fix=failed, draft_fix=FIX_PATCH, test_patch="")}))
    assert "**No tested patch:** it breaks test_total." in text
    assert "**Draft fix:** it passes this test, but the other tests were not run on it." in text
    assert "**Existing test:** `tests/test_page.py::test_a_page_is_full`" in text
    assert "bug-hunter apply" not in text


def test_the_gate_and_the_levels_follow_the_proof():
    intended = proof("intended", reason="it is asked for", quote="Drop the last row")
    verdict = after_tests({"proof": intended}, {"proof": proof()}, **GATED)
    view = ReportView(verdict)
    assert view.headline.startswith("1 proven and 1 unproven finding (2 major)")
    assert view.gate_line == "Gate failed: 1 major finding proven by a test."
    assert "it is asked for. The change says: “Drop the last row”" in shown(verdict)
    results = json.loads(shown(verdict, "sarif"))["runs"][0]["results"]
    levels = [(each["level"], each["properties"]["proven"]) for each in results]
    assert levels == [("error", True), ("warning", False)]
    issues = json.loads(shown(verdict, "gitlab"))
    assert [each["severity"] for each in issues] == ["blocker", "major"]
    passed = ReportView(after_tests({"proof": intended}, **GATED)).gate_line
    assert passed.endswith("critical or worse, and no proven major finding.")


def test_a_preexisting_finding_stands_apart():
    verdict = after_tests({"outcome": "preexisting", "proof": proof("preexisting")}, **GATED)
    before, apart = shown(verdict).split("## Preexisting Findings")
    assert "Gate passed" in before
    assert "No findings, besides 1 preexisting." in before
    assert "BUG-001" not in before
    assert "def test_a_page_is_full" in apart
    assert json.loads(shown(verdict, "gitlab")) == []


@pytest.mark.parametrize("name", FORMATS)
def test_a_faint_finding_leaves_no_trace(name):
    verdict = after_tests({"proof": proof()}, {"outcome": "faint"})
    assert shown(verdict, name) == shown(verdict | {"rejected": []}, name)


def test_a_review_without_tests_says_so_once():
    model = {"name": finding()["agent"], "kind": "model"}
    verdict = after_tests({}, {}, reviewers=[model])
    text = shown(debated(verdict, "confirmed", "it is so"))
    assert "nproven" not in text
    assert text.count("`--prove` does that. Nor did a debate check 1 finding,") == 1
    assert "--prove" not in shown(verdict_of())
    assert "--prove" not in shown(verdict_of(finding(proven=True)))


def test_output_and_patches_stay_text():
    def with_text(text):
        seen = {"status": "failed", "output": text, "runs": 3}
        texts = dict.fromkeys(["reason", "evidence", "command", "test_patch", "draft_fix"], text)
        return after_tests({"proof": proof(head=seen, **texts)}, {"proof_error": text})

    def structure(verdict):
        tokens = MarkdownIt().parse(shown(verdict))
        inner = (child for token in tokens for child in token.children or [])
        return [each.type for each in (*tokens, *inner) if each.type not in ("text", "code_inline")]

    hostile = with_text("\x1b[31m\x1b]0;x\x07\n::error::a\r::error::b ##[group]\n````\n# <b>[a](b)")
    assert structure(hostile) == structure(with_text("plain"))
    terminal = shown(hostile, "terminal")
    assert not {"\x1b", "\x07", "\r"} & set(terminal)
    assert "##[" not in terminal
    assert not any(line.lstrip().startswith("::") for line in terminal.splitlines())
    assert len(shown(hostile, "github").splitlines()) == 3  # and one for the incomplete review


def test_long_output_keeps_both_ends_and_says_what_is_missing():
    run = Block("run", "", text="\n".join(map(str, range(100))))
    assert run.shortened(6, 1000).text == "0\n1\n… 94 lines left out\n96\n97\n98\n99"
    assert Block("test", "", text="x" * 100).shortened(6, 10).text == "x" * 10 + "…"


def test_a_comment_is_cut_to_the_limit_of_its_forge():
    huge = {"status": "failed", "output": "語\n語語語" * 50_000, "runs": 3}
    [entry] = ReportView(after_tests({"proof": proof(head=huge, draft_fix="語" * 50_000)})).accepted
    body = finding_body(entry, {}, None, "0" * 40, 10_000)
    assert len(body.encode()) <= 10_000
    assert "pytest tests/test_page.py" in body
