"""Applying decisions is repeatable, records nothing, and never depends on a reason's wording."""

from pathlib import Path

import pytest

from bug_hunter.change.collect import collect_change
from bug_hunter.cli.main import main
from bug_hunter.feedback.apply_decisions import apply_decisions
from bug_hunter.feedback.decisions import keep_answers, ruling
from bug_hunter.feedback.metrics import metrics
from bug_hunter.findings.identity import record_of
from bug_hunter.graph import load_graph
from bug_hunter.memory.decided import decided_via
from bug_hunter.memory.store import open_store
from support import read_json
from support.reviews import BUG, BUGGY, off_by_one

AS_A_COMMENT = "`bug-hunter: ignore` in the code: intended"
AS_A_FIX = "Its code was changed, and the finding went away."


def stored_decisions(root):
    with open_store(root) as store:
        return store.every("decision")


@pytest.mark.parametrize("source", ["comment", "answer", "command"])
def test_applying_twice_changes_and_records_nothing(branch, source):
    root = branch.repo.path
    if source == "comment":
        branch.repo.commit({"app.py": BUGGY.replace(BUG, f"{BUG}  # bug-hunter: ignore intended")})
    branch.review([off_by_one()])
    voted = read_json(Path("artifacts/verdict.voted.json"))
    if source == "answer":
        keep_answers(root, [ruling(record_of(voted["accepted"][0], ""), "rejected", "intended")])
    if source == "command":
        assert main(["decide", "BUG-001", "reject", "--reason", "intended"]) == 0
    change, graph, before = collect_change(root), load_graph(root), stored_decisions(root)

    once = apply_decisions(voted, change, graph)

    assert once["rejected"][0]["score_reasons"][-1].endswith("intended")
    assert apply_decisions(once, change, graph) == once
    assert stored_decisions(root) == before


def test_a_persons_reason_may_read_like_a_comment_or_a_fix(branch):
    branch.review([off_by_one()])
    assert main(["decide", "BUG-001", "accept", "--reason", AS_A_FIX]) == 0
    assert metrics(branch.repo.path)["total"]["fixed"] == 0
    assert main(["decide", "BUG-001", "reject", "--reason", AS_A_COMMENT]) == 0
    branch.review([off_by_one()])
    assert branch.outcomes == ["dismissed"]


def test_a_comment_does_not_replace_a_persons_dismissal(branch):
    branch.review([off_by_one()])
    assert main(["decide", "BUG-001", "reject"]) == 0
    above = "    # bug-hunter: ignore intended\n"
    branch.repo.commit({"app.py": BUGGY.replace(BUG, above + BUG)})
    branch.review([off_by_one(line=17)])
    assert [each.data["decided_via"] for each in stored_decisions(branch.repo.path)] == ["person"]


@pytest.mark.parametrize(
    ("reason", "via"), [(AS_A_COMMENT, "comment"), (AS_A_FIX, "fix"), ("intended", "person")]
)
def test_decisions_of_the_first_release_are_known_by_their_reason(reason, via):
    assert decided_via({"reason": reason}) == via
