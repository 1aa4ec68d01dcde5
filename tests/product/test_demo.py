import runpy

from bug_hunter.core.resources import BUNDLE
from support import read_json


def test_the_demo_fixes_a_bug_and_says_that_its_replies_are_recorded(tmp_path, capfd):
    demo = runpy.run_path(str(BUNDLE / "scripts/demo.py"))
    demo["prove_and_fix"](tmp_path / "shop", tmp_path / "out")
    proven, unproven = (
        item["proof"] for item in read_json(tmp_path / "out/verdict.json")["accepted"]
    )
    assert (proven["outcome"], unproven["outcome"]) == ("regression", "not_reproduced")
    assert "[1, 2, 4, 5]" in proven["head"]["output"]
    assert proven["fix"]["status"] == "tested"
    assert "last + 1]" in (tmp_path / "shop/shop/orders.py").read_text()
    assert "replies were recorded" in capfd.readouterr().err
