from pathlib import Path

from bug_hunter.cli.main import main
from bug_hunter.stages.semantic_bucket import semantic_bucket
from support import finding, read_json, write_json


def vote(*flags):
    assert main(["stage", "weighted_vote", "buckets.json", "-o", "verdict.json", *flags]) == 0
    return read_json(Path("verdict.json"))


def test_buckets_as_bug_hunter_writes_them():
    buckets = semantic_bucket({"findings": [finding(), finding(line=9, severity="critical")]})
    del buckets["buckets"][0]["findings"][0]["agent"]
    write_json(Path("buckets.json"), buckets)
    accepted = [(item["bucket_id"], item["consensus_strength"]) for item in vote()["accepted"]]
    assert accepted == [("BUG-002", 8.1), ("BUG-001", 8.1)]
    assert not vote("--threshold", "0.9")["accepted"]


def test_learned_weights_are_used_unless_others_are_named():
    write_json(Path("buckets.json"), semantic_bucket({"findings": [finding(agent="a")]}))
    write_json(Path("weight_suggestion.json"), {"suggested_weights": {"a": 1}})
    assert not vote()["accepted"]
    assert vote("--weights", str(write_json(Path("own.json"), {"a": 4})))["accepted"]
