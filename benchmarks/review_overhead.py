"""Time a review whose model answers at once, so that all of the time is ours.

It clones a Python project and changes 500 lines in it. The stand-in for the model is `cat` of a
fixed reply: a finding with a fix, which is then debated and checked. It says nothing of quality.

example:
  review_overhead.py ~/src/flask
"""

import json
import re
import shlex
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from bug_hunter.core import git
from timing import measure

CHANGED_LINES = 500
_MOST_IN_A_FILE = 25
_RETURN = re.compile(r"(?m)^( +return \w[\w.]*(?:\([\w., =]*\))?)$")


def change(root: Path) -> dict[str, object]:
    """Edit lines all over the project's functions, and give the last as a citation."""
    left, cited = CHANGED_LINES // 2, {}  # an edit is a line removed and a line added
    for name in git.paths(root, "ls-files", "-z"):
        if left and name.endswith(".py"):
            text = (root / name).read_text(encoding="utf-8")
            edited, count = _RETURN.subn(r"\1 or None", text, count=min(left, _MOST_IN_A_FILE))
            if found := _RETURN.search(text):
                (root / name).write_text(edited, encoding="utf-8")
                left, cited = (
                    left - count,
                    {"file": name, "line": 1, "quote": f"{found[1]} or None"},
                )
    print(f"{CHANGED_LINES - 2 * left} changed lines")
    return cited


def reply_to_everything(cited: dict[str, object]) -> str:
    finding = {"type": "logic", "severity": "critical", "confidence": 0.9, **cited}
    finding["description"] = "A false value is turned into None"
    finding["fix_code"] = str(cited["quote"]).removesuffix(" or None")
    debate = {"argument": "-", "reason": "-", "ruling": "refuted", "evidence": [cited]}
    return json.dumps({"findings": [finding], **debate})


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="a git repository")
    project = parser.parse_args().project.resolve()
    with TemporaryDirectory() as scratch:
        root, reply = Path(scratch, "project"), Path(scratch, "reply.json")
        git.git(Path(scratch), "clone", "--quiet", str(project), str(root))
        reply.write_text(reply_to_everything(change(root)), encoding="utf-8")
        review = [sys.executable, "-P", "-m", "bug_hunter", "review", "--base=HEAD"]
        model = [*review, f"--reviewer=command:cat {shlex.quote(str(reply))}", "--ci-mode"]
        print(f"no model:      {measure(review, root)}")
        print(f"model:         {measure([*model, '--no-cache'], root)}")
        print(f"model, cached: {measure(model, root)}")


if __name__ == "__main__":
    main()
