"""A branch with a bug, reviewed in-process from findings that stand in for a model's."""

import shutil
from pathlib import Path

from bug_hunter.cli.main import main
from support import finding, read_json, write_json

AGENT = finding()["agent"]
PADDING = "".join(f"SETTING_{n} = {n}\n" for n in range(12))
BASE = f"{PADDING}\n\ndef page(orders, start, size):\n    return orders\n"
BUG = "    return orders[start : start + size - 1]"
FIX = "    return orders[start : start + size]"
BUGGY = BASE.replace("    return orders", BUG)
FIXED = BUGGY.replace(BUG, FIX)
LINE = 16


def off_by_one(**fields):
    return finding(
        **{
            "line": LINE,
            "severity": "critical",
            "description": "Off by one: the slice in `page` drops the last order of each page",
            "fix_code": FIX,
            "fix_replaces_lines": True,
            **fields,
        }
    )


class Branch:
    def __init__(self, repo):
        self.repo = repo
        repo.commit({"app.py": BASE, "old.py": "def rate():\n    return 1 / 0\n"})
        repo.git("switch", "-qc", "feature")
        repo.commit({"app.py": BUGGY})

    def review(self, findings, *flags, reviewers=({"name": AGENT, "status": "ok"},)):
        raw = write_json(Path("raw.json"), {"findings": findings, "reviewers": reviewers})
        return main(["review", "--repo", str(self.repo.path), "--raw-findings", str(raw), *flags])

    @property
    def verdict(self):
        return read_json(Path("artifacts/verdict.json"))

    @property
    def outcomes(self):
        return [item["outcome"] for item in self.verdict["accepted"] + self.verdict["rejected"]]

    @property
    def totals(self):
        path = Path("artifacts/review_history.json")
        reviewers = read_json(path)["persona"].values() if path.exists() else []
        return tuple(sum(each[key] for each in reviewers) for key in ("accepted", "rejected"))

    def lose_cache(self):
        shutil.rmtree("artifacts")
        shutil.rmtree(self.repo.path / ".bug-hunter")
