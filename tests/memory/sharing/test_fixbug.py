import json

import pytest

from bug_hunter.cli.main import main
from bug_hunter.diagnosis.inspection import history
from bug_hunter.graph import load_graph
from bug_hunter.memory.sharing.fixbug import read_fixbug
from support.memory import RATE, SHOP, scanned

CLASSES = "class A:\n    def save(s): ...\n    def load(s): ...\nclass B:\n    def load(s): ...\n"


def event(kind, day, detail=""):
    return {"ts": f"2026-03-{day:02}T10:22:00.123456+00:00", "kind": kind, "detail": detail}


@pytest.fixture
def shop(repo):
    repo.commit({**SHOP, "shop/db.py": CLASSES, "ui/Button.tsx": "export function draw() {}\n"})
    return repo


def test_names_are_read_as_fixbug_writes_them(shop):
    places = {
        "shop.tax.rate": RATE,
        "shop": "shop/__init__.py",
        "tax": "shop/tax.py",
        "shop.db.save": "shop/db.py::A.save",
        "shop.db.B.load": "shop/db.py::B.load",
        "shop.db.A": "shop/db.py",
        "ui.Button.": "ui/Button.tsx",
        "ui.Button..draw": "ui/Button.tsx::draw",
    }
    names = [*places, "shop.db.load", "unknown"]
    lines = {name: {"events": [event("failure", 1, name)]} for name in names}
    events, left_out = read_fixbug(lines, load_graph(shop.path), "")
    assert {e.data["message"]: e.node for e in events if e.kind == "failure"} == places
    assert list(left_out.unplaced) == ["shop.db.load", "unknown"]
    assert "fits 2 nodes" in left_out.unplaced["shop.db.load"]


def test_its_record_joins_the_world_line_and_never_trips_the_gate(shop, tmp_path, capsys):
    events = [event("fix", 1), event("failure", 2, "ImportError"), event("fix", 3), event("fix", 4)]
    events += [event("failure", 5), {"kind": "failure", "ts": "soon"}]
    lines = {"shop.tax.rate": {"events": events}, "gone": {"events": events[:2]}}
    text = json.dumps({"version": "0.2", "world_lines": lines, "task_memory": {}}, indent=2)
    (file := tmp_path / "memory.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    for _ in range(2):
        assert main(["memory", "import", str(file), "--repo", str(shop.path)]) == 0
    said = capsys.readouterr().err
    for words in "added 2 failures, 1 fix", "nothing new", "gone: no such", "event 6: ts is not":
        assert words in said
    kinds = [entry["kind"] for entry in history(shop.path, RATE)["events"]]
    assert kinds == ["failure", "fix", "failure"]
    result = scanned(shop.path, fail_above=0.0)
    assert (result["gate"]["failed"], result["total_fixes_recorded"]) == (False, 1)
    assert result["nodes"][0]["id"] == RATE
    assert main(["memory", "export", "--repo", str(shop.path)]) == 0
