"""Real parts for tests: git repositories, and the commands as users run them."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Repo:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        if not (path / ".git").exists():
            self.git("init", "-q", "-b", "main")

    def git(self, *args, stdin=None):
        command = ["git", "-C", self.path, *args]
        return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout

    def write(self, files):
        """Write {path: text or bytes}; None deletes the file."""
        for name, content in files.items():
            target = self.path / name
            if content is None:
                target.unlink()
                continue
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files=None, message="change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD").decode().strip()


def _run(words, cwd, stdin, env):
    return subprocess.run(
        [sys.executable, *map(str, words)],
        cwd=cwd,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        env={**os.environ, **(env or {})},
        check=False,
    )


def script(name, *args, cwd=None, stdin="", env=None):
    """Run scripts/NAME.py."""
    return _run([ROOT / "scripts" / f"{name}.py", *args], cwd, stdin, env)


def cli(*args, cwd=None, stdin="", env=None):
    """Run `bug-hunter ARGS`."""
    return _run(["-P", "-m", "bug_hunter", *args], cwd, stdin, env)


def finding(**fields):
    return {
        "file": "app.py",
        "line": 1,
        "type": "logic",
        "severity": "major",
        "description": "The loop skips the last order",
        "confidence": 0.9,
        "agent": "Logic & Correctness Reviewer",
        **fields,
    }


def write_json(path, data):
    path.write_text(json.dumps(data), encoding="utf-8")
    return path


def read_json(path):
    return json.loads(path.read_bytes())
