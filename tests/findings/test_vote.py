"""The eight properties of the vote, numbered as in references/CONTRACTS.md."""

from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from bug_hunter.core import schemas
from bug_hunter.core.contracts import (
    FINDING_TYPES,
    LOGIC,
    PERFORMANCE,
    PERSONAS,
    SECURITY,
    SEVERITIES,
)
from bug_hunter.core.errors import ExitCode
from bug_hunter.feedback.pooled_weights import with_pooled_precision
from bug_hunter.findings.gate import judge
from bug_hunter.findings.reranking import Boost, reranked
from bug_hunter.stages.semantic_bucket import semantic_bucket
from bug_hunter.stages.weighted_vote import weighted_vote
from support import finding

NAMES = ["a", "b", "c", "scanner", *(persona.name for persona in PERSONAS)]
SCANNER = {"name": "scanner", "kind": "analyzer", "files": ["app.py"], "remit": [*FINDING_TYPES]}
BUG = finding()["description"]
TEXTS = [BUG, "The final order is skipped", "The mutex is never released", "计数器未加锁"]

confidences = st.integers(0, 100).map(lambda percent: percent / 100)
types = st.sampled_from(FINDING_TYPES)
weight_maps = st.dictionaries(st.sampled_from(NAMES), st.floats(1, 5))


def findings(**fixed):
    fields = {
        "agent": st.sampled_from(NAMES),
        "type": types,
        "severity": st.sampled_from(SEVERITIES),
        "confidence": confidences,
        "fix_code": st.sampled_from(["", " ", "fix()"]),
    }
    return st.builds(finding, **fields | fixed)


agreeing = st.lists(findings(), min_size=1, max_size=4)
scattered = st.lists(
    findings(
        file=st.sampled_from(["app.py", "db.py"]),
        line=st.integers(1, 8),
        description=st.sampled_from(TEXTS),
        pass_id=st.integers(1, 2),
        note=st.integers(0, 1),
    ),
    max_size=10,
)


def watching(*names, **fields):
    record = {"kind": "model", "files": ["app.py"], "remit": [*FINDING_TYPES], "status": "ok"}
    return [{"name": name, **record, **fields} for name in names]


panels = st.sets(st.sampled_from([*NAMES[:3], "x", "y"])).map(
    lambda names: [SCANNER, *watching(*sorted(names))]
)


def vote(found, reviewers=(), **options):
    buckets = semantic_bucket({"findings": found, "reviewers": [*reviewers]})
    return weighted_vote(buckets, **options)


def items(verdict):
    return verdict["accepted"] + verdict["rejected"]


def on_bug(found, reviewers=(), **options):
    verdict = vote(found, reviewers, **options)
    (item,) = (i for i in items(verdict) if i["findings"][0]["description"] == BUG)
    return item


def gate(verdict, level="critical"):
    return judge({**verdict, "fail_on_severity": level}).exit_code


@given(agreeing, panels, weight_maps, st.integers(1, 3), st.floats(0, 1))
def test_1_repeating_gains_nothing(found, panel, weights, pass_id, share):
    repeat = {**found[0], "pass_id": pass_id, "confidence": found[0]["confidence"] * share}
    once = on_bug(found, panel, weights=weights)
    twice = on_bug([*found, repeat, dict(found[0])], panel, weights=weights)
    assert (twice["score"], twice["outcome"]) == (once["score"], once["outcome"])


@given(agreeing, findings(), panels, weight_maps, st.sampled_from(SEVERITIES))
def test_2_agreement_never_lowers_the_score_or_opens_the_gate(found, more, panel, weights, level):
    before = vote(found, panel, weights=weights)
    after = vote([*found, more], panel, weights=weights)
    assert items(after)[0]["score"] >= items(before)[0]["score"]
    strictness = [ExitCode.OK, ExitCode.INCOMPLETE, ExitCode.GATE_FAILED].index
    assert strictness(gate(after, level)) >= strictness(gate(before, level))


def test_2_a_distrusted_reviewer_without_confidence_does_no_harm_by_agreeing():
    found, panel = [finding(agent="a"), finding(agent="b", confidence=0)], watching(*"abcd")
    alone, seconded = (on_bug(found[:n], panel, weights={"b": 1})["score"] for n in (1, 2))
    assert seconded > alone


def test_2_agreement_is_worth_something():
    scores = [on_bug([finding(agent=name) for name in "abc"[:n]])["score"] for n in (1, 2, 3)]
    assert scores[0] < scores[1] < scores[2] < 1


@pytest.mark.parametrize("faint", [{"agent": "scanner"}, {"agent": "b", "type": "security"}])
def test_2_a_faint_claim_does_not_lift_the_silence(faint):
    panel = [SCANNER, *watching("x", "y", remit=["logic"])]
    item = on_bug([finding(agent="a"), finding(confidence=0.05, **faint)], panel)
    assert item["outcome"] != "accepted"


@given(findings(agent=st.just("a")), st.booleans(), st.booleans(), st.booleans(), st.booleans())
def test_3_whose_silence_counts(lone, saw, covers, finished, is_model):
    assume(lone["confidence"] >= 0.1)
    other = watching(
        "b",
        files=["app.py" if saw else "db.py"],
        remit=[kind for kind in FINDING_TYPES if (kind == lone["type"]) == covers],
        status="ok" if finished else "crashed",
        kind="model" if is_model else "analyzer",
    )
    counted = on_bug([lone], other)["score"] < on_bug([lone])["score"]
    assert counted == (saw and covers and finished and is_model)


@given(types, types, st.sampled_from(["app.py", "db.py"]), st.sampled_from([None, *PERSONAS]))
def test_3_without_records_reports_show_files_and_remit(kind, other_kind, other_file, persona):
    lone = finding(agent="a", type=kind)
    name, remit = (persona.name, persona.remit) if persona else ("b", [other_kind])
    other = finding(agent=name, type=other_kind, file=other_file, line=50, description="Other")
    counted = on_bug([lone, other])["score"] < on_bug([lone])["score"]
    assert counted == (other_file == "app.py" and kind in remit)


@given(findings(agent=st.just("scanner")), panels)
def test_3_no_silence_counts_against_an_analyzer(lone, panel):
    assert on_bug([lone], panel)["score"] == on_bug([lone])["score"]


def test_3_only_the_finished_shard_of_a_reviewer_counts():
    shards = watching("b", files=["db.py"]) + watching("b", status="missing")
    assert on_bug([finding()], shards)["score"] == 0.81
    assert on_bug([finding(file="db.py")], shards)["score"] < 0.81


@given(findings())
def test_4_a_lone_finding_scores_its_confidence(lone):
    factor = 1 if lone["fix_code"].strip() else 0.9
    assert on_bug([lone])["score"] == pytest.approx(lone["confidence"] * factor, abs=1e-4)


def test_4_personas_are_not_placed_to_make_each_others_findings():
    panel = [{"name": p.name, "files": ["app.py"]} for p in (SECURITY, LOGIC, PERFORMANCE)]
    assert on_bug([finding(fix_code="x", confidence=0.6)], panel)["outcome"] == "accepted"


@given(findings(confidence=st.floats(0.2, 0.9)), st.floats(1, 2.6), st.floats(4.2, 5))
def test_4_learned_weights_move_a_lone_finding(lone, low, high):
    scores = [on_bug([lone], weights={lone["agent"]: weight})["score"] for weight in (low, high)]
    assert scores[0] < on_bug([lone])["score"] < scores[1]


def test_4_a_rule_has_its_own_weight():
    weights = {"ruff": 3.0, "ruff/B006": 1.2}
    assert on_bug([finding(agent="ruff", rule="B006")], weights=weights)["score"] < 0.5
    assert on_bug([finding(agent="ruff", rule="F821")], weights=weights)["score"] == 0.81


@given(scattered, panels, weight_maps, st.randoms(use_true_random=False))
def test_5_input_order_changes_nothing(found, panel, weights, chance):
    first = vote(found, panel, weights=weights)
    second = vote(*(chance.sample(each, len(each)) for each in (found, panel)), weights=weights)
    assert items(first) == items(second)
    assert sum(item["evidence_count"] for item in items(first)) == len(found)
    assert len({item["fingerprint"] for item in items(first)}) == len(items(first))
    assert not schemas.problems(first, "verdict")


@given(agreeing, panels)
def test_6_a_critical_that_would_pass_alone_is_never_green(found, panel):
    found[0] |= {"severity": "critical", "confidence": 0.7 + 0.3 * found[0]["confidence"]}
    verdict = vote(found, panel)
    if verdict["rejected"]:
        (item,) = verdict["rejected"]
        assert (item["outcome"], item["disputed"]) == ("outvoted", True)
    assert gate(verdict) == (ExitCode.GATE_FAILED if verdict["accepted"] else ExitCode.INCOMPLETE)


@given(st.floats(0.5, 0.599), st.sampled_from(SEVERITIES))
def test_6_borderline_findings_do_not_gate(confidence, severity):
    verdict = vote([finding(confidence=confidence, fix_code="x", severity=severity)])
    assert [(i["outcome"], i["disputed"]) for i in verdict["rejected"]] == [("borderline", True)]
    assert gate(verdict, "minor") == ExitCode.OK


@given(findings(agent=st.just("b"), type=st.just("security")))
def test_6_a_type_conflict_is_flagged_and_stays_in_the_gate(other):
    panel = watching("x", "y", "z", remit=["security"])
    verdict = vote([finding(severity="critical"), other], panel)
    assert verdict["accepted"][0]["type_conflict"]
    assert gate(verdict) == ExitCode.GATE_FAILED


@given(scattered, panels, st.randoms(use_true_random=False))
def test_7_ranking_changes_only_the_order(found, panel, chance):
    def standing(verdict):
        sides = verdict["accepted"], verdict["rejected"]
        return [{(i["bucket_id"], i["score"], i["outcome"]) for i in side} for side in sides]

    verdict = vote(found, panel)
    before = standing(verdict)
    boosted = reranked(verdict, "curvature", lambda _: [Boost(chance.uniform(-1, 1), "why")])
    assert standing(boosted) == before


harsh_weights = st.dictionaries(
    st.sampled_from([*NAMES, *(f"{name}/rule" for name in NAMES)]),
    st.sampled_from([1, 1.2, 1.6, 2, 5]),
    min_size=6,
)
mixed = st.lists(
    findings(confidence=st.floats(0.5, 1))
    | findings(confidence=st.floats(0.5, 1), rule=st.just("rule"), unlocated=st.booleans()),
    min_size=1,
    max_size=4,
)


@settings(max_examples=300)
@given(mixed, panels, harsh_weights, st.sampled_from([0.4, 0.6, 0.8]))
def test_8_no_weights_turn_a_critical_gate_green(found, panel, weights, threshold):
    assume(gate(vote(found, panel, threshold=threshold)) != ExitCode.OK)
    assert gate(vote(found, panel, threshold=threshold, weights=weights)) != ExitCode.OK


@given(mixed, panels, harsh_weights, st.integers(0, 500))
def test_8_nor_does_the_hubs_pool(found, panel, weights, rejected):
    assume(gate(vote(found, panel)) != ExitCode.OK)
    buckets = semantic_bucket({"findings": found, "reviewers": panel})
    pool = {"rules": {f"{name}/rule": {"rejected": rejected} for name in NAMES}}
    with patch("bug_hunter.feedback.pooled_weights.pool_of", return_value=pool):
        verdict = weighted_vote(buckets, weights=weights)
        assert gate(with_pooled_precision(verdict, buckets, Path.cwd(), Path())) != ExitCode.OK


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"severity": "critical"}, "outvoted"),
        ({"severity": "critical", "confidence": 0.3}, "below_threshold"),
        ({"severity": "major"}, "below_threshold"),
    ],
)
def test_8_holds_back_only_what_is_critical_and_would_have_passed(fields, outcome):
    item = on_bug([finding(agent="a", **fields)], weights={"a": 1})
    assert (item["outcome"], item["disputed"]) == (outcome, outcome == "outvoted")
    assert item["score"] < 0.1


@pytest.mark.parametrize(
    ("flags", "outcome"),
    [
        ([{"style": True}], "style"),
        ([{"style": True}, {}], "accepted"),
        ([{"unlocated": True}], "unlocated"),
        ([{"unlocated": True}, {}], "accepted"),
        ([{"unlocated": True, "confidence": 0.2}], "below_threshold"),
    ],
)
def test_what_validation_flagged(flags, outcome):
    item = on_bug([finding(agent=f"r{n}", **each) for n, each in enumerate(flags)])
    assert (item["outcome"], item["disputed"]) == (outcome, outcome == "unlocated")


def test_the_reasons_name_who_agreed_and_who_was_silent():
    found = [finding(agent="a", severity="critical", fix_code="x"), finding(agent="b")]
    item = on_bug(found, watching(*"abcdefghij"), weights={"b": 2})
    assert item["score_reasons"] == [
        "a reports it as critical with confidence 0.9.",
        "b reports it as major with confidence 0.9 and no fix (times 0.9); "
        "at weight 2 that counts as 0.72.",
        "2 reviewers agree, with one vote each: together 0.9359.",
        "c, d, e, f, g and 3 more looked for such bugs in this file and did not report it, "
        f"which takes 0.9359 down to {item['score']}.",
        "Disputed: it is critical and would pass alone, but the silence of others leaves it at "
        f"{item['score']}, under the threshold 0.6.",
    ]
