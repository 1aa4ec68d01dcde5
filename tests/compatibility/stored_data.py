"""What the script that writes a release's stored data shares with the tests that open it."""

import hmac
import json
import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support import Repo
from support.scripted_forges import GitHub, GitLab

PLACE = "<PLACE>"  # stands for the folder that held the repository and its worktrees
FORGES = (GitHub, GitLab)
FIX_KEY = bytes(range(32))
# The last step that each unfinished fix has passed. All are about the same bug.
STOPS = {"SHOP-1": "reproduce", "SHOP-2": "analyze", "SHOP-3": "implement"}
ANSWERS = {
    "reproduce": {"evidence": "A cent is lost.", "reproduce_confidence": 0.9},
    "analyze": {"root_cause": {"file": "shop/cart.py", "line": 9}, "strategy": "DIRECT"},
    "implement": {"summary": "Hand out the remainder."},
    "test": {"verdict": "pass"},
}
REPRODUCTION = """from shop.cart import split


def test_no_cent_is_lost():
    assert split(100, 3) == [34, 33, 33]
"""
BUG = "[cents // parts] * parts"
FIX = "[cents // parts + (n < cents % parts) for n in range(parts)]"


def do_step(run, issue):
    """Do the step of a fix that is waiting, as a good agent would, and name it."""
    waiting = json.loads(run("fix", issue, "--next").stdout)["next"]
    step, worktree = waiting["step"], Repo(Path(waiting["worktree"]))
    if step == "reproduce":
        worktree.write({"tests/test_split.py": REPRODUCTION})
    elif step == "implement":
        cart = (worktree.path / "shop/cart.py").read_text()
        worktree.write({"shop/cart.py": cart.replace(BUG, FIX)})
    run("fix", issue, "--submit", step, stdin=json.dumps(ANSWERS[step]))
    return step


def install_fix_key():
    key = Path(os.environ["BUG_HUNTER_HOME"], "fix", "key")
    key.parent.mkdir(parents=True)
    key.write_bytes(FIX_KEY)


def seal(path, content):
    """The signature that release 0.1 puts on the state of a fix. Never change this."""
    signed = [path.parent.name, content]
    message = json.dumps(signed, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hmac.digest(FIX_KEY, message.encode(), "sha256").hex()


@contextmanager
def serving_hub(program, database):
    """The address of a hub on loopback."""
    command = [*program, "hub", "--db", database, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as hub:
        try:
            said = hub.stderr.readline()
            url = re.search(r"http://127\.0\.0\.1:\d+", said)
            assert url, said
            yield url[0]
        finally:
            hub.terminate()
