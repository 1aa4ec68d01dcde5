from pathlib import Path

import pytest

from bug_hunter.cli.main import main
from bug_hunter.core.contracts import PERSONAS
from support import read_json, write_json
from support.model_reviews import (
    BUGGY_LINE,
    by_role,
    claim,
    finds,
    model_says,
    open_shop,
    review,
    role_of,
)
from support.scripted_model import Refusal

PADDING = {"file": "checkout.py", "line": 1, "quote": "return total(cart.prices + [0])"}
LOOP = {"file": "pricing.py", "line": 6, "quote": BUGGY_LINE}


@pytest.fixture
def shop(repo):
    return open_shop(repo, {".gitignore": ".env\n", ".env": "private = 1\n"})


def rules(ruling, *evidence):
    return {"reason": "The caller pads the list.", "evidence": list(evidence), "ruling": ruling}


def test_a_refutation_with_evidence_opens_the_gate_and_replays_without_a_model(shop):
    advocate = {"argument": "The bound is short.", "evidence": [LOOP, LOOP | {"quote": "made up"}]}
    script = by_role(logic=finds(claim()), advocate=advocate, judge=rules("refuted", PADDING))
    with model_says(script) as model:
        status, verdict = review(shop, "--ci-mode")
        assert review(shop, "--ci-mode")[1]["spent"]["calls"] == 0
    (item,) = verdict["rejected"]
    assert (status, item["outcome"]) == (0, "refuted")
    assert item["debate"]["evidence"] == [PADDING | {"line": 6}]
    assert list(map(role_of, model.turns[1:])) == ["advocate", "sceptic", "judge"]
    assert "The bound is short." in model.turns[-1].prompt
    assert "1 more of its quotes are not in the code" in model.turns[-1].prompt
    raw = "--raw-findings=artifacts/raw_findings.json"
    assert review(shop, "--ci-mode", raw, reviewer=None, out="again")[1]["rejected"] == [item]


@pytest.mark.parametrize(
    ("judge", "ruling"),
    [
        (rules("refuted"), "undecided"),
        (rules("refuted", PADDING, LOOP | {"quote": "if not prices: return"}), "undecided"),
        (rules("refuted", PADDING | {"quote": "# validated upstream"}), "undecided"),
        (rules("refuted", {"file": ".env", "line": 1, "quote": "private = 1"}), "undecided"),
        (Refusal(401), "failed"),
        ("It is refuted.", "failed"),
    ],
)
def test_nothing_else_opens_the_gate(shop, judge, ruling):
    with model_says(by_role(logic=finds(claim(fix_code="")), judge=judge)):
        status, verdict = review(shop, "--ci-mode")
    assert (status, verdict["accepted"][0]["debate"]["ruling"]) == (3, ruling)


def outvoted():
    records = [{"name": p.name, "remit": ["logic"], "files": ["pricing.py"]} for p in PERSONAS]
    content = {"reviewers": records, **finds(claim(confidence=0.7, agent=PERSONAS[1].name))}
    return f"--raw-findings={write_json(Path('raw.json'), content)}"


@pytest.mark.parametrize(
    ("judge", "status", "outcome"),
    [
        (rules("confirmed", LOOP), 3, "accepted"),
        (rules("refuted", PADDING), 0, "refuted"),
        (rules("confirmed"), 4, "outvoted"),
        (Refusal(401), 4, "outvoted"),
    ],
)
def test_a_disputed_finding_is_settled_only_by_evidence(shop, judge, status, outcome):
    with model_says(by_role(judge=judge)):
        code, verdict = review(shop, "--ci-mode", outvoted(), "--debate=openai", reviewer=None)
    assert (code, (verdict["accepted"] + verdict["rejected"])[0]["outcome"]) == (status, outcome)


def test_the_stage_works_alone_and_calls_no_model_unasked(shop):
    review(shop, outvoted(), reviewer=None)
    words = ["stage", "run_debate", "artifacts/verdict.json", "--repo", str(shop.path), "-o", "v"]
    words += ["--candidates", "artifacts/debate_candidates.json"]
    with model_says(by_role(judge=rules("confirmed", LOOP))) as model:
        assert (main(words), model.turns) == (0, [])
        assert read_json(Path("v"))["rejected"][0]["disputed"]
        assert main([*words, "--reviewer", "openai", "--max-tokens", "10"]) == 4
        assert main([*words, "--reviewer", "openai"]) == 0
    verdict = read_json(Path("v"))
    assert (len(verdict["accepted"]), verdict["spent"]["calls"]) == (1, 3)


def test_an_analyzers_finding_is_not_debated_out_of_the_gate(shop):
    content = {"reviewers": [{"name": "lint", "kind": "analyzer"}], **finds(claim(agent="lint"))}
    raw = f"--raw-findings={write_json(Path('raw.json'), content)}"
    with model_says(by_role(judge=rules("refuted", PADDING))) as model:
        assert review(shop, "--ci-mode", raw, "--debate=openai", reviewer=None)[0] == 3
    assert model.turns == []


def test_a_source_cannot_rule_on_the_findings_of_another(shop):
    with model_says(by_role(logic=finds(claim()), judge=rules("refuted", PADDING))):
        review(shop, "--ci-mode")
    raw = read_json(Path("artifacts/raw_findings.json"))
    write_json(Path("rulings.json"), {"findings": [], "debates": raw.pop("debates")})
    sources = [f"--raw-findings={each}" for each in (write_json(Path("own"), raw), "rulings.json")]
    assert review(shop, "--ci-mode", *sources, reviewer=None)[0] == 3


def test_a_damaged_cache_is_asked_again(shop):
    with model_says(by_role(logic=finds(claim(fix_code="")), judge=rules("confirmed", LOOP))):
        _, first = review(shop, "--ci-mode")
        for entry in (shop.path / ".bug-hunter/cache/models").iterdir():
            entry.write_text('{"ruling": 1}')
        shop.git("switch", "-qc", "without-open-findings")
        status, again = review(shop, "--ci-mode")
    assert (status, again["spent"]["calls"]) == (3, first["spent"]["calls"])


def test_a_confirmation_holds_when_another_shard_reports_the_same_bug(shop):
    with model_says(by_role(logic=finds(claim(confidence=0.7)), judge=rules("confirmed", LOOP))):
        assert review(shop, "--ci-mode")[0] == 3
    raw = read_json(Path("artifacts/raw_findings.json"))
    again = [{**raw["findings"][0], "description": "The loop skips the last price of all"}]
    files = (write_json(Path("one"), raw), write_json(Path("two"), again))
    assert review(shop, "--ci-mode", *(f"--raw-findings={f}" for f in files), reviewer=None)[0] == 3
