import io
import json
import subprocess
import sys
import tomllib

import pytest

from bug_hunter.cli.main import main
from bug_hunter.integrations.install.json_editing import parse
from bug_hunter.memory.recording.spool import is_opted_in, opt_in
from support import Repo

SETTINGS, CURSOR, CODEX = ".claude/settings.local.json", ".cursor/hooks.json", ".codex/config.toml"
HOOK = ".git/hooks/pre-commit"
MINE = {"hooks": [{"type": "command", "command": "mine"}]}
INJECTION = 'def find(db, name):\n    db.execute(f"select * from t where a = {name}")\n'
EXISTING = {
    "nothing": {},
    "empty": {SETTINGS: "", CURSOR: "{}", CODEX: "", ".mcp.json": '{"mcpServers": { }}\n'},
    "blank": {SETTINGS: "\ufeff\r\n", CURSOR: '{"version": 1}', CODEX: "\n\n", ".mcp.json": "{\n}"},
    "windows": {
        SETTINGS: '\ufeff{\r\n\t// mine\r\n\t"z": 1.50,\r\n\t"hooks": {"SessionStart": [],},\r\n}',
        CODEX: "\ufeff# mine\r\n[mcp_servers.other]\r\ncommand = 'x'\r\n",
    },
    "in use": {
        SETTINGS: json.dumps({"hooks": {"PreToolUse": [MINE]}, "env": {"é": "/*"}}, indent=4),
        CURSOR: '{"hooks":{"postToolUse":[{"command":"mine"}]}}',
        CODEX: 'model = "x"',
        ".mcp.json": '{"mcpServers": {"bug-hunter": {"command": "bug-hunter", "args": ["mcp"]}}}',
        ".claude/commands/bug-hunter-scan.md": "my own",
    },
}


def begin(repo, *flags):
    return main(["begin", "--repo", str(repo.path), *flags])


def tree(repo):
    return {
        str(path.relative_to(repo.path)): (
            path.lstat().st_mode,
            path.is_file() and path.read_bytes(),
        )
        for path in repo.path.rglob("*")
    }


def settings(repo, name=SETTINGS):
    return parse((repo.path / name).read_text(encoding="utf-8"), name).value


def edit(repo, name, old, new):
    text = (repo.path / name).read_text()
    assert old in text
    (repo.path / name).write_text(text.replace(old, new, 1))


def commit(repo, files):
    repo.write(files)
    repo.git("add", *files)
    command = ["git", "commit", "-m", "change"]
    return subprocess.run(command, cwd=repo.path, capture_output=True, text=True, check=False)


def executable(repo, name, text):
    repo.write({name: text})
    (repo.path / name).chmod(0o750)


@pytest.mark.parametrize("existing", EXISTING)
def test_begin_only_inserts_is_idempotent_and_can_be_undone(repo, existing):
    repo.write(EXISTING[existing])
    (repo.path / ".agents").mkdir()
    for name in EXISTING[existing]:
        (repo.path / name).chmod(0o600)
    before = tree(repo)
    assert begin(repo, "--agent", "all", "--init-hook") == 0
    after = tree(repo)
    for name in EXISTING[existing]:
        remaining = iter(after[name][1])
        assert all(byte in remaining for byte in before[name][1])
        assert after[name][0] == before[name][0]
    assert "|| exit 0" in settings(repo)["hooks"]["SessionStart"][-1]["hooks"][0]["command"]
    assert settings(repo, CURSOR)["version"] == 1
    assert settings(repo, CURSOR)["hooks"]["postToolUseFailure"]
    assert "bug-hunter" in tomllib.loads(after[CODEX][1].decode("utf-8-sig"))["mcp_servers"]
    assert is_opted_in(repo.path)
    assert begin(repo, "--agent", "all", "--init-hook") == 0
    assert tree(repo) == after
    assert begin(repo, "--undo") == 0
    assert tree(repo) == before


def test_undoing_keeps_later_edits(repo):
    repo.write({SETTINGS: '{\n  "a": 1\n}\n'})
    opt_in(repo.path)
    begin(repo, "--agent", "all", "--init-hook")
    edit(repo, SETTINGS, '"a": 1', '"a": 2')
    edit(repo, ".codex/hooks.json", '"hooks": [', f'"hooks": [{json.dumps(MINE["hooks"][0])},')
    edit(repo, CURSOR, '"hooks": {', '"hooks": {"stop": [],')
    edit(repo, ".mcp.json", '"mcp"', '"mcp", "--reviewer", "claude"')
    edit(repo, ".cursor/commands/bug-hunter-scan.md", "python -m pytest", "tox")
    for name, line in ((HOOK, "make lint\n"), (CODEX, "[other]\n")):
        with (repo.path / name).open("a") as file:
            file.write(line)
    begin(repo, "--undo")
    assert (repo.path / SETTINGS).read_text() == '{\n  "a": 2\n}\n'
    assert settings(repo, ".codex/hooks.json") == {"hooks": {"SessionStart": [MINE]}}
    assert settings(repo, CURSOR) == {"version": 1, "hooks": {"stop": []}}
    assert "--reviewer" in (repo.path / ".mcp.json").read_text()
    assert "tox" in (repo.path / ".cursor/commands/bug-hunter-scan.md").read_text()
    assert (repo.path / HOOK).read_text() == "#!/bin/sh\nmake lint\n"
    assert (repo.path / CODEX).read_text() == "[other]\n"
    assert is_opted_in(repo.path)


def test_a_moved_installation_replaces_the_old_entries(repo, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(sys, "executable", "/old place/python")
        begin(repo, "--agent", "all", "--init-hook")
    begin(repo, "--agent", "all", "--init-hook")
    assert not [name for name, (_, data) in tree(repo).items() if data and b"old place" in data]
    assert len(settings(repo)["hooks"]["SessionStart"]) == 1


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({CURSOR: '{\n"hooks": }'}, f"{CURSOR}:2: not valid JSON"),
        ({CURSOR: '{"hooks": []}'}, "`hooks` should be an object"),
        ({CURSOR: "[]"}, "should be an object"),
        ({CURSOR: "{}".encode("utf-16")}, "is not UTF-8"),
        ({CODEX: "a = "}, "not valid TOML"),
        ({".codex": "a file"}, "should be a folder"),
        ({CURSOR: " " * (2 << 20)}, "at most 1 MiB"),
    ],
)
def test_one_broken_file_stops_everything(repo, capsys, files, complaint):
    repo.write(files)
    before = tree(repo)
    assert begin(repo, "--agent", "all") == 2
    assert complaint in capsys.readouterr().err
    assert tree(repo) == before


@pytest.mark.parametrize("link", [".claude", ".mcp.json", ".githooks"])
def test_no_link_is_followed(repo, tmp_path, capsys, link):
    (tmp_path / "outside").mkdir()
    (repo.path / link).symlink_to(tmp_path / "outside")
    repo.git("config", "core.hooksPath", ".githooks")
    assert begin(repo, "--agent", "claude", "--init-hook") == 2
    assert f"{link} is a symbolic link" in capsys.readouterr().err
    assert not any((tmp_path / "outside").iterdir())


def test_the_menu(repo, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n7\n2, Claude Code\r\n"))
    assert [begin(repo) for _ in range(3)] == [2, 2, 0]
    assert "Pass --agent" in capsys.readouterr().err
    assert {".claude", ".cursor", ".codex"} & tree(repo).keys() == {".claude", ".cursor"}
    begin(repo, "--undo", "--agent", "cursor")
    assert {".claude", ".cursor"} & tree(repo).keys() == {".claude"}


def test_the_hook_stops_a_critical_bug_from_a_worktree_and_then_runs_the_old_hook(repo, tmp_path):
    repo.commit({"a.py": ""})
    repo.git("worktree", "add", "-q", tmp_path / "worktree")
    worktree = Repo(tmp_path / "worktree")
    executable(repo, HOOK, "#!/usr/bin/env bash\nexec echo the old hook")
    assert begin(worktree, "--init-hook") == 0
    stopped = commit(worktree, {"a.py": INJECTION})
    assert stopped.returncode
    assert "a.py:2" in stopped.stderr
    passed = commit(worktree, {"a.py": "VALUE = 1\n"})
    assert (passed.returncode, "the old hook" in passed.stderr) == (0, True)
    assert worktree.git("status", "--short") == b""


def test_a_hook_in_another_language_runs_after_ours_and_comes_back(repo):
    repo.git("config", "core.hooksPath", "tools/hooks")
    executable(repo, "tools/hooks/pre-commit", f"#!{sys.executable}\nexit('the old hook')\n")
    before = (repo.path / "tools/hooks/pre-commit").read_bytes()
    assert [begin(repo, "--init-hook"), begin(repo, "--init-hook")] == [0, 0]
    done = commit(repo, {"a.py": "VALUE = 1\n"})
    assert done.returncode
    assert done.stderr.index("Gate passed") < done.stderr.index("the old hook")
    begin(repo, "--undo")
    assert [path.read_bytes() for path in (repo.path / "tools/hooks").iterdir()] == [before]


def test_a_hook_folder_of_all_repositories_is_left_alone(repo, tmp_path, monkeypatch, capsys):
    (tmp_path / "gitconfig").write_text(f"[core]\nhooksPath = {tmp_path.as_posix()}/shared\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    assert begin(repo, "--init-hook") == 2
    assert "all your repositories" in capsys.readouterr().err
    assert not (tmp_path / "shared").exists()


def test_the_new_files_are_no_part_of_the_users_change(repo):
    repo.commit({"app.py": "x = 1\n"})
    begin(repo, "--agent", "all")
    assert repo.git("status", "--porcelain") == b""
    begin(repo, "--undo", "--agent", "claude")
    repo.write({".mcp.json": "{}"})
    assert repo.git("status", "--porcelain") == b"?? .mcp.json\n"
