"""Reviews with proofs, in which a scripted program stands in for the model."""

import json
import shlex
import sys
from pathlib import Path

from bug_hunter.cli.main import main
from support import finding, read_json, write_json

TOTAL = "def total(prices):\n    return sum(prices)\n"
BUGGY_TOTAL = "def total(prices):\n    return sum(prices[:-1])\n"
SKIPS_LAST = finding(file="cart.py", line=2, description="total() skips the last price")
PYTEST = "from cart import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"

# It gives the next of the planned answers, after writing that answer's files.
_PROGRAM = """\
import json, os, pathlib, sys
folder, task = pathlib.Path(sys.argv[1]), os.environ["BUG_HUNTER_TASK"]
plan = json.loads((folder / "plan.json").read_text())
number = len(list(folder.glob(f"{task}.*.prompt")))
(folder / f"{task}.{number}.prompt").write_text(sys.stdin.read())
seen = {str(p): p.read_text() for p in pathlib.Path().rglob("*") if p.is_file()}
(folder / f"{task}.{number}.files").write_text(json.dumps(seen))
answers = plan.get(task) or plan.get("others") or sys.exit("no answer was planned")
answer = answers[min(number, len(answers) - 1)]
for path, text in answer.pop("files", {}).items():
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(path).write_text(text)
if edit := answer.pop("replace", None):
    pathlib.Path(edit[0]).write_text(pathlib.Path(edit[0]).read_text().replace(*edit[1:]))
print(json.dumps(answer))
"""


class Model:
    """`prove` and the other keywords are the answers for each task. The last one repeats."""

    def __init__(self, folder, *prove, **tasks):
        self.folder = folder
        folder.mkdir()
        (folder / "model.py").write_text(_PROGRAM)
        write_json(folder / "plan.json", {"prove": prove, **tasks})
        self.spec = (
            f"command:{shlex.join([sys.executable, '-IS', f'{folder}/model.py', str(folder)])}"
        )

    def prompts(self, task="prove"):
        return [path.read_text() for path in sorted(self.folder.glob(f"{task}.*.prompt"))]

    def files_seen(self):
        return json.loads((self.folder / "prove.0.files").read_text())


def answer(files, tests=None, **fields):
    """By default, the test is the first file."""
    tests = [next(iter(files))] if tests is None else tests
    return {"files": files, "tests": tests, "evidence": "It loses a price.", **fields}


def shell_test(condition, message="'wrong total'"):
    """A script is ten times as quick as pytest."""
    code = f"import sys, cart\nif not ({condition}): print({message}); sys.exit(1)"
    return {"tests/check.sh": f"python3 -S -c {shlex.quote(code)}\n"}


ADDS_UP = shell_test("cart.total([1, 2]) == 3", "'total is', cart.total([1, 2])")


def break_total(repo, before=None, after=None):
    repo.commit({"cart.py": TOTAL, **(before or {})})
    repo.write({"cart.py": BUGGY_TOTAL, **(after or {})})
    return repo


def prove(repo, model, *words, findings=(SKIPS_LAST,), flag="--prove", anywhere=True):
    """The exit status and the verdict. With `anywhere`, a machine needs no sandbox for it."""
    words += ("--disposable-machine",) * anywhere
    raw = write_json(Path("findings.json"), list(findings))
    given = ["--repo", repo.path, "--raw-findings", raw, "--debate", "none", *filter(None, [flag])]
    status = main(
        ["review", *map(str, [*given, *(["--prover", model.spec] if model else []), *words])]
    )
    path = Path("artifacts/verdict.json")
    return status, read_json(path) if path.exists() else None


def only_item(verdict):
    (item,) = verdict["accepted"] + verdict["rejected"]
    return item


def reply(task, files=None, **fields):
    """Answer a task as an agent's subagent does."""
    for path, text in (files or {}).items():
        Path(task["workspace"], path).parent.mkdir(exist_ok=True)
        Path(task["workspace"], path).write_text(text)
    write_json(Path(task["reply"]), fields)
