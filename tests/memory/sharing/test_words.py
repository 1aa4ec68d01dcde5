import re
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.core import schemas
from bug_hunter.diagnosis.experience import PATTERNS, expected_patterns, pattern_of
from bug_hunter.feedback.pooled_weights import pooled_weight
from bug_hunter.memory.sharing.exporting import Scrubber
from bug_hunter.memory.sharing.pool import built_in_rules
from bug_hunter.redaction.lines import Certainty
from bug_hunter.reviewers.analyzers.hits import RULES_FOLDER, rule_table
from bug_hunter.reviewers.graph import breakage

EDITS = {
    "guard": ["+if user is None:", "+    return"],
    "condition": ["-if a < b {", "+if a <= b {"],
    "error_handling": ["+try:", " run()", "+except OSError:", "+    pass"],
    "waiting": ["-save()", "+await save()"],
    "operator": ["-x = a - b", "+x = a + b"],
    "value": ["-return p / 10", "+return p / 100"],
    "name": ["-x = width", "+x = height"],
    "return": ["-return a", "+return a[0]"],
    "call": ["-send(a)", "+send(a, retry=3)"],
    "addition": ["+file.close()"],
    "removal": ["-cache.clear()"],
    "rewrite": [f"+step({n})" for n in range(13)],
    None: ["-# old", "+// new"],
}


@pytest.mark.parametrize("pattern", [*PATTERNS, None])
def test_each_pattern_is_recognised(pattern):
    assert pattern_of(EDITS[pattern]) == pattern


def test_the_schema_has_every_pattern_and_built_in_rule():
    shapes = schemas.load_schema("hub_experience")["properties"]["fixes"]
    assert shapes["additionalProperties"]["propertyNames"]["enum"] == list(PATTERNS)
    texts = "".join(path.read_text(encoding="utf-8") for path in RULES_FOLDER.glob("*.yml"))
    rules = {f"ast-grep/{rule}" for rule in re.findall(r"(?m)^id: (\S+)", texts)}
    rules |= {f"ruff/{rule}" for rule in rule_table("ruff-rules")}
    rules |= {f"secrets/secret-{certainty}" for certainty in get_args(Certainty)}
    rules |= {f"graph/{r.id}" for r in vars(breakage).values() if isinstance(r, breakage.Rule)}
    assert rules - set(built_in_rules()) == set(), "add them to schemas/hub_rules.json"


def test_a_project_s_own_record_outweighs_the_largest_pool():
    assert pooled_weight(3, 0, {"rejected": 10**6}) == 1
    after_seven_acceptances = (3 * 6 + 5 * 7) / 13
    assert pooled_weight(after_seven_acceptances, 7, {"rejected": 10**6}) > 3
    assert next(iter(expected_patterns({"call": 1}, {"guard": 10**6}))) == "guard"
    assert next(iter(expected_patterns({"call": 13}, {"guard": 10**6}))) == "call"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("in /srv/ci/shop/a.py:3", "in ./a.py:3"),
        ("in /srv/ci/shopping/a.py", "in …/a.py"),
        ("at (file:///data/x/y.js:1)", "at (…/y.js:1)"),
        ("'/tmp/pytest-of-ada/t0' /home/ada", "'…/t0' …"),
        (r"D:\\a\\b.txt", "…/b.txt"),
        ("https://example.com/home/a.html a/b/c.py 1 / 2 /api/v1", None),
    ],
)
def test_paths_are_cut_and_routes_are_not(text, left):
    assert Scrubber(Path("/srv/ci/shop")).prose([text]) == [left or text]


@given(st.lists(st.sampled_from(["/", "/home", "/srv/ci/shop", "\\", "C:", "a.py", " ", "b"])))
def test_scrubbing_again_changes_nothing(parts):
    scrubber = Scrubber(Path("/srv/ci/shop"))
    once = scrubber.prose(["".join(parts)])
    assert scrubber.prose(once) == once
