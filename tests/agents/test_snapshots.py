import os
import tempfile

import pytest

from bug_hunter.agents import snapshot
from support.backends import SECRET


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def content(files):
    found = (path for path in files.folder.rglob("*") if not path.is_dir())
    return {path.relative_to(files.folder).as_posix(): path.read_text() for path in found}


def test_it_holds_only_redacted_code(repo, temporary):
    steering = ["CLAUDE.md", "a/agents.MD", ".claude/settings.json", ".mcp.json", ".codex/x"]
    (repo.path / "link").symlink_to(".env")
    repo.commit({"app.py": f"k = '{SECRET}'", ".gitignore": ".env", **dict.fromkeys(steering, "")})
    repo.write({".env": "x", "new.py": "new", "store.db": b"\0" + SECRET.encode()})
    with snapshot(repo.path) as files:
        assert not list(temporary.iterdir())
        assert content(files) == {"app.py": "k = '[REDACTED]'", "new.py": "new"}
        assert not (files.folder / "app.py").stat().st_mode & 0o222
    assert not list(temporary.iterdir())


def test_an_overlay_wins_and_cannot_escape(repo, tmp_path):
    repo.commit({"a.py": "old", "gone.py": "", "became": "a file"})
    escapes = ["../out", str(tmp_path / "out"), "b/../../out", ".git/config"]
    overlay = {"a.py": b"staged", "gone.py": None, "became/folder.py": b"new"}
    with snapshot(repo.path, overlay | dict.fromkeys(escapes, b"x")) as files:
        assert content(files) == {"a.py": "staged", "became/folder.py": "new"}
        assert (files.text("a.py"), files.text("gone.py")) == ("staged", None)
    assert not list(tmp_path.rglob("out"))


def test_a_folder_without_git_keeps_its_ignored_files_out(tmp_path):
    (root := tmp_path / "export").mkdir()
    for name, text in {".gitignore": ".env", ".env": "x", "a.py": "a"}.items():
        (root / name).write_text(text)
    with snapshot(root) as files:
        assert content(files) == {"a.py": "a"}


def test_each_copy_follows_the_checkout_and_forgets_tampering(repo):
    repo.commit(dict.fromkeys(["edited", "tampered"], "1"))
    with snapshot(repo.path) as files:
        (files.folder / "tampered").chmod(0o600)
        (files.folder / "tampered").write_text("by a program")
        (files.folder / "CLAUDE.md").write_text("planted")
    repo.write({"edited": "2"})
    with snapshot(repo.path) as files:
        assert content(files) == {"edited": "2", "tampered": "1"}
        assert not files.folder.parent.stat().st_mode & 0o077


def test_a_name_need_not_be_utf8(repo):
    odd = os.fsdecode(b"caf\xe9.py")
    repo.commit({"json.py": "raise SystemExit(1)", odd: f"k = '{SECRET}'"})
    with snapshot(repo.path) as files:
        assert content(files) == {"json.py": "raise SystemExit(1)", odd: "k = '[REDACTED]'"}
