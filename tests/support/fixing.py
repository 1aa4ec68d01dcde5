"""The example library, and what a good agent does about each of its issues.

A play maps a step to a move, `{"write": {path: text}, "edit": [[path, old, new]], "run": shell,
"answer": {...}}`, or to a list with one move for each attempt. Run as a program, this file is a
`command:` agent that follows the play in the file that it is given.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "references" / "examples" / "invoices"
MONEY, BILLING, OLD_TESTS = (
    "src/invoices/money.py",
    "src/invoices/billing.py",
    "tests/test_billing.py",
)
NAMES, NEW_TEST = "src/invoices/common/names.py", "tests/test_issue.py"
SPLIT_FIX = [
    MONEY,
    "    share = cents // parts\n    return [share] * parts\n",
    "    share, odd = divmod(cents, parts)\n    return [share + (n < odd) for n in range(parts)]\n",
]


def reproducing(function, check, file=NEW_TEST, **answer):
    test = f"from invoices.billing import {function}\n\n\ndef test_issue():\n    assert {check}\n"
    said = {"tests": [f"{file}::test_issue"], "evidence": "It fails.", "reproduce_confidence": 0.9}
    return {"write": {file: test}, "answer": said | answer}


def blaming(file, line, **answer):
    cause = {"file": file, "line": line, "explanation": "It is wrong here."}
    return {"answer": {"root_cause": cause, "strategy": "DIRECT", "files": [file]} | answer}


PLAYS = {
    "INV-1": {
        "reproduce": reproducing("instalments", 'instalments(10000, 3)[0] == "33.34"'),
        "analyze": blaming(MONEY, 2),
        "implement": {"edit": [SPLIT_FIX], "answer": {"summary": "Hand out the remainder."}},
        "test": {"answer": {"verdict": "pass"}},
    },
    "INV-2": {
        "extract": {"answer": {"expected": "-2.25", "actual": "-3.75"}},
        "reproduce": reproducing(
            "credit_note", 'credit_note(225) == "Credit: -2.25"', "tests/test_credit.py"
        ),
        "analyze": blaming(MONEY, 7),
        "implement": {"edit": [[MONEY, '{cents // 100}.{cents % 100:02d}"', '{cents / 100:.2f}"']]},
    },
    "INV-3": {
        "reproduce": reproducing("reference", 'reference("north  wind", 7) == "NW-0007"'),
        "analyze": blaming(
            NAMES, 2, strategy="TACTICAL", files=[BILLING], tech_debt="Split on any white space."
        ),
        "implement": {
            "edit": [[BILLING, "initials(customer)", "initials(' '.join(customer.split()))"]]
        },
    },
}


def invoices(repo, files=None):
    shutil.copytree(EXAMPLE, repo.path, dirs_exist_ok=True)
    repo.commit(files)
    return repo


def agent(folder, plays=PLAYS):
    """The value for --agent. Each call is logged in `folder`, as `ISSUE STEP`."""
    (folder / "plays.json").write_text(json.dumps(plays))
    return "command:" + shlex.join(
        [sys.executable, "-I", "-S", __file__, str(folder / "plays.json")]
    )


def calls(folder):
    return (folder / "calls").read_text().splitlines()


def move_for(plays, prompt):
    step, issue, attempt = (
        re.search(rf"^{name}: (.*)$", prompt, re.M)[1] for name in ("Step", "Issue", "Attempt")
    )
    move = plays[issue].get(step, {})
    return issue, step, move[int(attempt) - 1] if isinstance(move, list) else move


def files_after(move, folder):
    files = dict(move.get("write", {}))
    for name, old, new in move.get("edit", ()):
        files[name] = (files.get(name) or (folder / name).read_text()).replace(old, new)
    return files


def play(move, folder):
    for name, text in files_after(move, folder).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    if "run" in move:
        subprocess.run(move["run"], shell=True, cwd=folder, check=True, stdout=sys.__stderr__)
    return move.get("answer", {})


if __name__ == "__main__":
    script, given = Path(sys.argv[1]), sys.stdin.read()
    issue_id, name, chosen = move_for(json.loads(script.read_text()), given)
    with script.with_name("calls").open("a") as log:
        print(issue_id, os.environ["BUG_HUNTER_TASK"], file=log)
    script.with_name(f"{name}.prompt").write_text(given + json.dumps(dict(os.environ)))
    print(json.dumps(play(chosen, Path.cwd())))
