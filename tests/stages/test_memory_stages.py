import pytest

from bug_hunter.core import schemas
from bug_hunter.diagnosis.inspection import status
from bug_hunter.feedback.apply_decisions import apply_decisions
from bug_hunter.feedback.remember_review import remember_review
from bug_hunter.graph import load_graph
from bug_hunter.memory.reviews import remember_decisions
from bug_hunter.memory.store import store_path
from bug_hunter.stages.curvature_score import curvature_score
from support import finding
from support.memory import BROKEN_TAX, RATE, SHOP, TAX, TEST_TOTAL, break_and_fix, run

UNKNOWN = "An unknown country silently gets a tax rate of zero"
DISMISSAL = {"agent": "a", "status": "rejected", "bucket_id": "BUG-001", "reason": "intended"}


@pytest.fixture
def shop(repo):
    repo.commit(SHOP)
    return repo


def item(number=1, *, file="shop/tax.py", line=3, description=UNKNOWN, rule=None, **fields):
    evidence = finding(
        file=file, line=line, description=description, **({"rule": rule} if rule else {})
    )
    return {
        "bucket_id": f"BUG-{number:03}",
        "file": file,
        "line": line,
        "primary_type": "logic",
        "type_conflict": False,
        "types": ["logic"],
        "evidence_count": 1,
        "findings": [evidence],
        "score": 0.8,
        "consensus_strength": 8.0,
        "severity": "major",
        "outcome": "accepted",
        "disputed": False,
        "fingerprint": f"{file} {line}",
        "score_reasons": [],
        "rank_reasons": [],
        **fields,
    }


def review(repo, *items, review_id="first"):
    verdict = {
        "review_id": review_id,
        "threshold": 0.6,
        "accepted": [each for each in items if each["outcome"] == "accepted"],
        "rejected": [each for each in items if each["outcome"] != "accepted"],
    }
    graph, changed = load_graph(repo.path), {"shop/tax.py": [4]}
    once = apply_decisions(curvature_score(verdict, graph, changed), None, graph)
    assert apply_decisions(curvature_score(once, graph, changed), None, graph) == once
    assert schemas.problems(once, "verdict") == []
    if "notes" not in once:
        remember_review(once, None, graph, repo.path.parent / "out")
    return once


def ids(items):
    return [each["bucket_id"] for each in items]


def test_pressure_ranks_a_finding_higher_within_its_severity(shop):
    run(shop.path, "passed")
    shop.write({"shop/tax.py": BROKEN_TAX})
    run(shop.path, "failed")
    verdict = review(
        shop, item(1, line=8, score=0.9), item(2), item(3, line=7, severity="critical")
    )
    assert ids(verdict["accepted"]) == ["BUG-003", "BUG-002", "BUG-001"]
    assert verdict["accepted"][1]["score"] == 0.8
    assert "singularity" in verdict["accepted"][1]["rank_reasons"][0]
    assert verdict["impact"] == {
        "changed": [RATE],
        "dependants": ["shop/cart.py::gross", "shop/cart.py::total"],
        "dependant_count": 2,
        "tests": [TEST_TOTAL],
        "test_count": 1,
        "singularities": [RATE],
    }


def test_earlier_fixes_and_many_dependants_are_given_as_reasons(shop):
    callers = "".join(f"def use{n}():\n    rate('de')\n" for n in range(3))
    shop.commit({"shop/tax.py": BROKEN_TAX + callers})
    shop.commit({"shop/tax.py": TAX + callers}, "Fix the rate")
    reasons = " ".join(review(shop, item())["accepted"][0]["rank_reasons"])
    assert "5 dependants" in reasons
    assert "1 fix commit" in reasons
    break_and_fix(shop)
    assert "were fixed in rate" in " ".join(review(shop, item())["accepted"][0]["rank_reasons"])


def dismiss(shop, **fields):
    review(shop, item(**fields))
    assert remember_decisions(shop.path, [DISMISSAL]) == 1


@pytest.mark.parametrize(
    ("edit", "again"),
    [
        ({}, {}),
        ({}, {"description": "Countries missing from the table are taxed at zero without warning"}),
        ({"shop/tax.py": f"import os\n\n{TAX.replace('upper', 'title')}"}, {"line": 5}),
        ({"shop/tax.py": None, "vat.py": TAX.replace("rate", "vat")}, {"file": "vat.py"}),
    ],
)
def test_a_dismissed_finding_stays_dismissed(shop, edit, again):
    dismiss(shop)
    shop.write(edit)
    (found,) = review(shop, item(**again), review_id="second")["rejected"]
    assert (found["outcome"], found["disputed"]) == ("dismissed", False)
    assert "intended" in found["score_reasons"][-1]


def test_until_its_code_changes(shop):
    dismiss(shop)
    shop.write({"shop/tax.py": BROKEN_TAX})
    assert ids(review(shop, item())["accepted"]) == ["BUG-001"]
    remember_decisions(shop.path, [{**DISMISSAL, "reason": "still intended"}])
    assert ids(review(shop, item())["rejected"]) == ["BUG-001"]


@pytest.mark.parametrize(
    ("first", "other"),
    [
        ({}, {"line": 4}),
        ({}, {"description": "Upper-case codes such as DE never match the keys"}),
        ({"rule": "B001"}, {"rule": "B002"}),
    ],
)
def test_a_dismissal_hides_no_other_bug(shop, first, other):
    dismiss(shop, **first)
    assert ids(review(shop, item(**other), review_id="second")["accepted"]) == ["BUG-001"]


def test_an_old_file_of_decisions_does_not_apply_to_a_new_review(shop):
    dismiss(shop)
    review(shop, item(line=8), review_id="second")
    assert remember_decisions(shop.path, [DISMISSAL, {"agent": "a", "status": "accepted"}]) == 0


def test_bare_bucket_ids_mean_the_review_that_was_run_last(shop):
    for review_id, line in ("first", 3), ("second", 8), ("first", 3), ("first", 3):
        review(shop, item(line=line), review_id=review_id)
    remember_decisions(shop.path, [DISMISSAL])
    assert ids(review(shop, item(1), item(2, line=8))["rejected"]) == ["BUG-001"]
    assert status(shop.path)["total_reviews"] == 2


def test_the_last_word_counts_and_acceptance_settles_a_dispute(shop):
    disputed = {"outcome": "outvoted", "disputed": True}
    dismiss(shop, **disputed)
    remember_decisions(
        shop.path, [{"agent": "a", "status": "accepted", "fingerprint": "shop/tax.py 3"}]
    )
    (found,) = review(shop, item(**disputed))["accepted"]
    assert (found["outcome"], found["disputed"]) == ("accepted", False)


def test_a_damaged_memory_becomes_one_note(shop):
    dismiss(shop)
    store_path(shop.path).write_bytes(b"damaged" * 99)
    verdict = review(shop, item())
    assert ids(verdict["accepted"]) == ["BUG-001"]
    assert ["damaged" in note for note in verdict["notes"]] == [True]


def test_a_dismissal_covers_one_finding_of_a_review(shop):
    dismiss(shop)
    alike = item(2, description="An unknown country gets the same tax rate as one taxed at zero")
    verdict = review(shop, item(1), {**alike, "fingerprint": "other"}, review_id="second")
    assert (ids(verdict["rejected"]), ids(verdict["accepted"])) == (["BUG-001"], ["BUG-002"])


def test_similar_words_do_not_hide_a_finding_that_is_now_critical(shop):
    dismiss(shop)
    graver = item(description=f"Tax is evaded: {UNKNOWN}", severity="critical")
    assert ids(review(shop, graver, review_id="second")["accepted"]) == ["BUG-001"]
    assert ids(review(shop, item(severity="critical"), review_id="third")["rejected"]) == [
        "BUG-001"
    ]


def test_tests_that_import_the_file_stand_in_for_calls_that_cannot_be_followed(shop):
    test = "from shop import tax\n\ndef test_rate():\n    getattr(tax, 'rate')('de')\n"
    shop.write({"tests/test_cart.py": None, "tests/test_tax.py": test})
    assert review(shop, item())["impact"]["tests"] == ["tests/test_tax.py"]


@pytest.mark.parametrize("rule", [None, "B001"])
def test_a_dismissal_does_not_hide_a_critical_finding_that_joins_its_bucket(shop, rule):
    dismiss(shop, rule=rule)
    joined = item(rule=rule, severity="critical")
    joined["findings"].append(finding(description="Users choose their tax", severity="critical"))
    assert ids(review(shop, joined, review_id="second")["accepted"]) == ["BUG-001"]
