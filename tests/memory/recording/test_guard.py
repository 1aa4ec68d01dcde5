import json
import subprocess
import sys

import pytest

PROGRAM = """\
import json, os, shutil, socket, sqlite3, subprocess, sys
from pathlib import Path
from bug_hunter.memory.recording.injected.bug_hunter_recorder.second_run import guard

scratch, outside = map(Path, sys.argv[1:])
inherited = (outside / "kept").open("a")
server = socket.socket(socket.AF_UNIX)
os.chdir(outside)
server.bind("server")
server.listen()
answer = os.dup(1)
guard.confine(scratch, scratch / "project", keep=answer)
os.symlink(outside, "link")
actions = {
    "inside": lambda: Path("new").write_text("x"),
    "read": lambda: (outside / "kept").read_text(),
    "inherited": lambda: print("more", file=inherited, flush=True),
    "write": lambda: (outside / "kept").write_text("x"),
    "link": lambda: Path("link/kept").unlink(),
    "descriptor": lambda: os.remove("kept", dir_fd=os.open(outside, os.O_RDONLY)),
    "rename": lambda: os.rename(outside / "kept", "taken"),
    "tree": lambda: shutil.rmtree(outside),
    "sqlite": lambda: sqlite3.connect(outside / "db"),
    "process": lambda: subprocess.run([sys.executable, "-c", "pass"]),
    "connect": lambda: socket.socket(socket.AF_UNIX).connect("link/server"),
}
allowed = []
for name, action in actions.items():
    try:
        action()
        allowed.append(name)
    except PermissionError:
        pass
os.write(answer, json.dumps(allowed).encode())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="nothing is perturbed without fork")
def test_a_confined_process_changes_only_its_scratch_folder(tmp_path):
    scratch, outside = tmp_path.resolve() / "scratch", tmp_path / "outside"
    outside.mkdir()
    (outside / "kept").write_text("data")
    output = subprocess.check_output([sys.executable, "-c", PROGRAM, scratch, outside])
    assert json.loads(output) == ["inside", "read", "inherited"]
    assert (outside / "kept").read_text() == "data"
    assert sorted(path.name for path in outside.iterdir()) == ["kept", "server"]
    assert (scratch / "project" / "new").exists()
