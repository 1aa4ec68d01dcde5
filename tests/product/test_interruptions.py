"""Writers that are killed, run out of room, or run twice at once.

For a long run: KILL_ROUNDS=40 pytest tests/product/test_interruptions.py
"""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bug_hunter.cli.main import main
from bug_hunter.diagnosis.inspection import status
from support import Repo, finding, read_json, write_json
from support.memory import BROKEN_TAX, SHOP, report

pytestmark = pytest.mark.clients  # slow

ROUNDS = int(os.environ.get("KILL_ROUNDS", "1"))
KILLED = 137
REVIEW = "review --repo . --raw-findings ../raw.json --fail-on-severity critical"
WRITERS = {
    REVIEW: 3,
    "decide 2 accept": 0,
    "scan --junit ../failed.xml": 0,
    "memory import ../export.json": 0,
    "begin --agent all --init-hook": 0,
}
# Ends with no clean-up at the Nth step that touches a file or the store; with N = 0, counts them.
MORTAL = f"""
import os, sqlite3, sys
from bug_hunter.cli.main import main
last, steps, connect = int(sys.argv[1]), 0, sqlite3.connect
def step(*_):
    global steps
    steps += 1
    if steps == last:
        os._exit({KILLED})
def traced(*args, **options):
    database = connect(*args, **options)
    database.set_trace_callback(lambda sql: sql.startswith(("INSERT", "COMMIT")) and step())
    return database
sqlite3.connect = traced
sys.addaudithook(lambda name, args: name in ("os.rename", "os.remove", "os.mkdir") and step())
main(sys.argv[2:])
print("", steps)
"""
CRAMPED = """
import resource, sys
from bug_hunter.cli.main import main
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A project with something to lose: a dismissal, a fix and the user's own settings."""
    base = tmp_path_factory.mktemp("writers")
    repo = Repo(base / "shop")
    repo.commit({**SHOP, ".mcp.json": '{"mine": 1}'})
    repo.write({"shop/tax.py": BROKEN_TAX})
    critical = {"file": "shop/tax.py", "severity": "critical"}
    claims = [finding(**critical, line=2), finding(**critical, line=8, description="No `None`")]
    write_json(base / "raw.json", claims)
    report(base / "failed.xml", "failed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BUG_HUNTER_HOME", str(base / "home"))
        patch.chdir(repo.path)
        for line in ("scan --junit ../failed.xml", "memory export -o ../export.json", "reset -y"):
            assert main(line.split()) == 0
        assert (main(REVIEW.split()), main(["decide", "1", "reject"])) == (3, 0)
    shutil.copytree(repo.path, base / "pristine")
    return repo.path


@pytest.fixture
def restore(original, monkeypatch):
    def afresh():
        monkeypatch.chdir(original.parent)
        shutil.rmtree(original)
        shutil.copytree(original.with_name("pristine"), original)
        monkeypatch.chdir(original)

    return afresh


def start(script, number, line):
    command = [sys.executable, "-P", "-c", script, str(number), *line.split()]
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}  # Python would keep cut-off bytecode
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


def assert_nothing_is_lost(line):
    for path in Path("artifacts").glob("*.json"):
        read_json(path)  # whole, or absent
    assert read_json(Path(".mcp.json"))["mine"] == 1
    assert main(line.split()) == WRITERS[line]
    assert main(REVIEW.split()) == 3
    assert not list(Path("artifacts").glob(".verdict*.partial"))
    verdict = read_json(Path("artifacts/verdict.json"))
    assert [item["outcome"] for item in verdict["rejected"]] == ["dismissed"]
    [counts] = read_json(Path("artifacts/review_history.json"))["persona"].values()
    assert (counts["rejected"], counts["accepted"]) == (1, line.startswith("decide"))
    assert status(Path.cwd())["failing_tests"] == line.startswith(("scan", "memory"))


@pytest.mark.parametrize("line", WRITERS)
def test_a_killed_writer_loses_nothing_and_can_be_run_again(line, restore):
    restore()
    steps = range(1, int(start(MORTAL, 0, line).stdout.split()[-1]) + 1)
    for last in random.Random(line).sample(steps, min(ROUNDS, len(steps))):
        restore()
        assert start(MORTAL, last, line).returncode == KILLED
        assert_nothing_is_lost(line)


@pytest.mark.skipif(os.name != "posix", reason="limits the size of files")
@pytest.mark.parametrize("line", WRITERS)
def test_a_writer_without_room_says_so_and_loses_nothing(line, restore):
    for most_bytes in (200, 0, 1000, 3000, 9000, 40_000, 90_000)[:ROUNDS]:
        restore()
        done = start(CRAMPED, most_bytes, line)
        assert done.returncode in ((2, 4) if most_bytes <= 200 else (2, 4, WRITERS[line]))
        assert "Traceback" not in done.stderr
        assert_nothing_is_lost(line)


def test_writers_at_once_all_finish(restore):
    restore()
    lines = [REVIEW, REVIEW, f"{REVIEW} --out-dir ../other", "scan --junit ../failed.xml"]
    starter = [sys.executable, "-P", "-m", "bug_hunter"]
    running = [subprocess.Popen([*starter, *line.split()]) for line in lines]
    assert [each.wait() for each in running] == [3, 3, 3, 0]
    assert_nothing_is_lost(lines[-1])
