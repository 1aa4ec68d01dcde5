from bug_hunter.fix.replies import read_answer


def test_a_plain_meaning_is_understood():
    said = {
        "reproduction": {"test": "t.py::a"},
        "confidence": "0.8",
        "evidence": ["x", "y"],
        "z": 1,
    }
    wanted = {"tests": ["t.py::a"], "evidence": "x\ny", "reproduce_confidence": 0.8}
    assert read_answer("reproduce", said) == (wanted, [])
    cause = {"file": "a.py", "line": 3, "explanation": "off by one"}
    said = {"root_cause": "a.py:3: off by one", "strategy": "direct", "files": None}
    assert read_answer("analyze", said) == ({"root_cause": cause, "strategy": "DIRECT"}, [])


def test_fields_may_be_grouped_in_another_way():
    cause = {"file": "a.py", "line": 3, "explanation": "off by one"}
    said = {
        "root_cause": "off by one",
        "root_cause_file": "a.py",
        "root_cause_line": 3,
        "strategy": {"type": "DIRECT", "files": ["a.py"]},
    }
    wanted = {"root_cause": cause, "strategy": "DIRECT", "files": ["a.py"]}
    assert read_answer("analyze", said) == (wanted, [])


def test_what_is_missing_or_out_of_range_is_named():
    assert "evidence" in read_answer("reproduce", {"reproduce_confidence": 1})[1][0]
    for confidence in (90, "nan", True):
        assert read_answer("reproduce", {"evidence": "x", "reproduce_confidence": confidence})[1]
    assert read_answer("implement", [])[1]
