import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.change.collect import change_from_diff, collect_change
from bug_hunter.core import schemas
from bug_hunter.core.errors import InputError
from bug_hunter.findings.reading import read_raw
from bug_hunter.stages.validate_findings import validate_findings
from support import finding


def validate(content, encoding="utf-8", **options):
    text = content if isinstance(content, str) else json.dumps(content)
    Path("raw.json").write_bytes(text.encode(encoding))
    return validate_findings([read_raw(Path("raw.json"))], **options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    "wrapping",
    [
        "[%s]",
        '{"Findings": [%s]}',
        "%s\n",
        'I looked at {"a": 1} and [1].\r\n\r\n```json\r\n[%s]\r\n```\r\nHope that helps {ok}.',
        "Here: ```json [%s] ```",
        "Found one [see below]:\n```\n[%s]\n```",
    ],
)
def test_wrappings(wrapping, encoding):
    written = finding(description="循环少了一次", fix_code="```py\nx\n```", ticket={"n": [1]})
    text = wrapping % json.dumps(written, ensure_ascii=False)
    assert validate(text, encoding, strict=True)["findings"] == [written]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ({"severity": "High"}, {"severity": "major"}),
        ({"type": "Race condition"}, {"type": "concurrency"}),
        ({"line": "10-12"}, {"line": 10, "end_line": 12}),
        ({"line": "L7", "pass_id": "2"}, {"line": 7, "pass_id": 2}),
        ({"line": 7.0, "fix_code": None}, {"line": 7}),
        ({"confidence": "0.5"}, {"confidence": 0.5}),
        ({"confidence": "85%"}, {"confidence": 0.85}),
        ({"file": "src/a.py:3", "line": None}, {"file": "src/a.py", "line": 3}),
        ({"file": "./src/a.py"}, {"file": "src/a.py"}),
        ({"file": "b/src/a.py"}, {"file": "src/a.py"}),
        ({"file": ".\\src\\a.py"}, {"file": "src/a.py"}),
        ({"type": "nit"}, {"severity": "minor", "style": True}),
    ],
)
def test_loose_values(written, meant):
    assert validate([finding(**written)], strict=True)["findings"] == [finding(**meant)]


BAD = [
    finding(confidence=float("nan")),
    finding(line=0, severity="spicy"),
    finding(confidence=7),
    finding(extra=json.loads("[" * 50 + "]" * 50)),
    "text",
]


def test_bad_findings_are_set_aside_and_the_rest_go_on():
    result = validate([*BAD, finding()])
    assert result["findings"] == [finding()]
    assert [len(each["problems"]) for each in result["set_aside"]] == [1, 2, 1, 1, 1]


def test_strict_mode_lists_every_problem():
    with pytest.raises(InputError) as error:
        validate([*BAD, finding(agent=None)], strict=True)
    assert all(f"raw.json, finding {number}: " in str(error.value) for number in range(1, 7))


@pytest.mark.parametrize(
    "text", ["", "No bugs [] here!", '[{"file": "a.py", ', '{"error": 1}', '{"runs": 1}']
)
def test_an_unreadable_answer_is_a_reviewer_that_did_not_finish(text):
    assert [each["status"] for each in validate(text)["reviewers"]] == ["unreadable"]


def test_places(repo):
    repo.commit({"src/a.py": "1\n", "b/kept.py": "1\n2\n", ".gitignore": ".env\n"})
    repo.write({"src/a.py": "1\n2\n", ".env": "A=private\n"})
    places = [
        (str(repo.path / "src/a.py"), 2),
        ("C:\\ci\\work\\src\\a.py", 2),
        ("A.py", 2),
        ("b/kept.py", 2),
        (".env", 1),
        ("src/a.py", 90),
        ("../raw.json", 1),
    ]
    written = [finding(file=file, line=line) for file, line in places]
    found = validate(written, change=collect_change(repo.path), root=repo.path)["findings"]
    assert [each["file"] for each in found[:4]] == ["src/a.py"] * 3 + ["b/kept.py"]
    assert ["unlocated" in each for each in found] == [False] * 5 + [True] * 2
    assert ["snippet" in each for each in found] == [True] * 4 + [False] * 3


def test_a_diff_alone_locates_findings():
    change = change_from_diff(b"--- a/x\n+++ b/x\n@@ -5 +5 @@\n-a\n+b\n", "diff", None)
    near, far = validate([finding(file="x", line=n) for n in (5, 500)], change=change)["findings"]
    assert (near["snippet"], far["unlocated"]) == ({"start": 5, "lines": ["b"]}, True)


def test_sarif():
    rule = {"id": "sqli", "properties": {"security-severity": "9.1", "precision": "high"}}
    place = {"artifactLocation": {"uri": "my%20app.py"}, "region": {"startLine": 4}}
    message = {"text": "Query built from {0}", "arguments": ["name"]}
    result = {"ruleIndex": 0, "message": message, "locations": [{"physicalLocation": place}]}
    results = [result, result | {"suppressions": [{"kind": "inSource"}]}]
    runs = [
        {"tool": {"driver": {"name": "scanner", "rules": [rule]}}, "results": results},
        {"tool": {"driver": {"name": "crashed"}}},
    ]
    read = validate({"version": "2.1.0", "runs": runs}, strict=True)
    assert read["findings"] == [
        finding(file="my app.py", line=4, type="security", severity="critical")
        | {"description": "Query built from name", "agent": "scanner", "rule": "sqli"}
    ]
    assert [(r["kind"], r["status"]) for r in read["reviewers"]] == [
        ("analyzer", "ok"),
        ("analyzer", "failed"),
    ]


def test_rdjson_and_its_line_form():
    location = {"path": "app.py", "range": {"start": {"line": 3}}}
    diagnostic = {"message": "nil map", "severity": "ERROR", "location": location}
    source = {"source": {"name": "vet"}}
    expected = finding(line=3, description="nil map", confidence=0.8, agent="vet")
    assert validate(source | {"diagnostics": [diagnostic]})["findings"] == [expected]
    assert validate(f"{json.dumps(source | diagnostic)}\n" * 2)["findings"] == [expected] * 2


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(st.characters(), max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


@given(
    st.dictionaries(
        st.sampled_from([*finding(), "fix_code", "end_line", "snippet", "x"]), JSON, max_size=2
    )
)
def test_any_finding_is_kept_or_set_aside_and_validating_again_changes_nothing(fields):
    once = validate([finding(**fields)])
    assert len(once["findings"]) + len(once.get("set_aside", [])) == 1
    assert schemas.problems(once, "findings") == []
    assert json.dumps(validate(once), sort_keys=True) == json.dumps(once, sort_keys=True)
