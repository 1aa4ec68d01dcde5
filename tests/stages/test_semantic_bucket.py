from pathlib import Path

from bug_hunter.cli.main import main
from bug_hunter.core import schemas
from bug_hunter.core.contracts import LOGIC
from support import finding, read_json, write_json


def bucket(data, *flags):
    write_json(Path("in.json"), data)
    return main(["stage", "semantic_bucket", "in.json", "-o", "buckets.json", *flags])


def test_a_bare_list_without_agents_keeps_its_unknown_fields():
    bare = {key: value for key, value in finding(ticket=7).items() if key != "agent"}
    assert bucket([bare]) == 0
    result = read_json(Path("buckets.json"))
    assert result["buckets"][0]["findings"] == [{**bare, "agent": LOGIC.name}]
    assert not schemas.problems(result, "buckets")


def test_the_window_is_a_flag_and_the_context_is_handed_on():
    found = [finding(line=9, agent="b"), finding()]
    assert bucket({"review_id": "r1", "findings": found}, "--line-window", "8") == 0
    result = read_json(Path("buckets.json"))
    assert (result["review_id"], len(result["buckets"])) == ("r1", 1)


def test_a_broken_finding_is_named(capsys):
    assert bucket([finding(), finding(line=0)]) == 2
    assert "findings[1].line" in capsys.readouterr().err
