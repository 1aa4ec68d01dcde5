import json
import os
from pathlib import Path

import pytest

from bug_hunter.agents import (
    AgentError,
    Task,
    ToolRules,
    needs_approval,
    open_backend,
    snapshot,
    unenforced,
)
from bug_hunter.core.errors import InputError
from bug_hunter.redaction import environment
from support.backends import FINE, SCHEMA, SECRET


def program(text):
    Path("model.sh").write_text(f"#!/bin/sh\n{text}\n")
    Path("model.sh").chmod(0o755)
    return "command:./model.sh"


def ask(spec, settings=None, **fields):
    with snapshot(None, {"model.sh": b"exit 9", "app.py": b"code"}) as files:
        return open_backend(spec, settings).ask(Task("System", SECRET, SCHEMA, files, **fields))


def test_the_users_program_runs_in_the_snapshot_without_credentials(tmp_path, monkeypatch):
    names = ["GITHUB_TOKEN", "JIRA_EMAIL", "GOOGLE_API_KEY", "DB_PASSWORD", "STRIPE_API_KEY"]
    for name in names:
        monkeypatch.setenv(name, "withheld")
    monkeypatch.setenv("DATABASE_URL", "postgres://me:withheld@db/x")
    monkeypatch.setenv("OPENAI_API_KEY", "given")
    monkeypatch.setenv("MY_TOKEN", "given")
    program(f"cat - app.py >{tmp_path}/seen; env >>{tmp_path}/seen; echo 'So: {json.dumps(FINE)}'")
    for spec in ("command:./model.sh", "command:sh model.sh"):
        assert ask(spec, {"command": {"pass_env": ["MY_TOKEN"]}}).data == FINE
    seen = (tmp_path / "seen").read_text()
    assert seen.startswith("System\n\n[REDACTED]") and '"verdict"' in seen and "\ncode" in seen
    assert "withheld" not in seen and seen.count("=given") == 2


@pytest.mark.parametrize(
    ("text", "status", "reason"),
    [
        (f"echo {SECRET} >&2; exit 3", "failed", "exited with 3: [REDACTED]"),
        ("true", "unusable", "the reply is empty"),
        ("""echo '{"verdict": "fine"} and then {"verdict": "bro'""", "unusable", "column"),
        ("sleep 60", "timeout", "no answer in 1 s"),
    ],
)
def test_failures(text, status, reason):
    with pytest.raises(AgentError) as raised:
        ask(program(text), timeout=1)
    assert raised.value.status == status and reason in raised.value.reason
    assert raised.value.usage.tokens


@pytest.mark.parametrize("spec", ["claude", "codex", "command:absent"])
def test_a_missing_program_is_named(spec, monkeypatch, tmp_path):
    for name in ("PATH", "HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    with pytest.raises(AgentError, match=f"cannot find the program `{spec.split(':')[-1]}`"):
        ask(spec)


def test_names_and_settings_are_checked():
    with pytest.raises(InputError, match="claude, codex, anthropic, openai, command:CMD, local"):
        open_backend("gpt", {"local": {"use": "openai"}})
    for spec, settings in (("command:", {}), ("command:'", {}), ("openai", {"openai": {"x": 1}})):
        with pytest.raises(InputError):
            open_backend(spec, settings)
    assert open_backend(" OpenAI:qwen3:8b").name == "openai:qwen3:8b"
    assert "base_url" in needs_approval("OpenAI:m", {"openai": {"base_url": "http://localhost"}})
    assert not needs_approval("openai", {"openai": {"model": "m"}})


def test_identity_follows_the_model():
    identities = [open_backend(spec).identity for spec in ("openai:a", "openai:a", "openai:b")]
    assert identities[0] == identities[1] != identities[2]


def test_rules_that_cannot_be_enforced_are_listed(tmp_path):
    task = Task("s", "p", SCHEMA, tmp_path, rules=ToolRules(limits={"search": 1}))
    assert unenforced(open_backend("command:true"), task) == ["limits"]
    assert unenforced(open_backend("openai"), task) == []


def test_a_line_with_shell_syntax_is_run_by_the_shell():
    assert ask(f"command:cat >/dev/null; echo '{json.dumps(FINE)}' | cat").data == FINE


def test_a_folder_is_edited_in_place_but_read_through_a_snapshot(repo):
    repo.commit({"app.py": SECRET})
    backend = open_backend(
        """command:touch made; printf '{"verdict": "fine", "note": "%s"}' "$(cat app.py)" """
    )
    assert backend.ask(Task("s", "p", SCHEMA, repo.path)).data["note"] == "[REDACTED]"
    assert not (repo.path / "made").exists()
    backend.ask(Task("s", "p", SCHEMA, repo.path, access="write"))
    assert (repo.path / "made").exists()


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_clients_broken_settings_are_not_passed_over(client, monkeypatch, tmp_path):
    for variable, name in (("CLAUDE_CONFIG_DIR", "settings.json"), ("CODEX_HOME", "config.toml")):
        monkeypatch.setenv(variable, str(tmp_path))
        (tmp_path / name).write_text('{"model": "a",}')
    with pytest.raises(InputError, match="is not valid"):
        open_backend(client)


def test_a_script_is_known_by_its_text_and_not_by_its_age_or_its_log(tmp_path):
    script, log = tmp_path / "model.sh", tmp_path / "calls.log"

    def identity(text, age):
        script.write_text(text)
        os.utime(script, (age, age))
        log.write_text(str(age))
        return open_backend(f"command:sh {script.as_posix()} {log.as_posix()}").identity

    assert identity("echo 1", 1) == identity("echo 1", 2) != identity("echo 2", 2)


def test_a_variable_that_a_config_names_as_a_credential_is_withheld(monkeypatch):
    monkeypatch.setenv("APP_USER", "someone")
    assert "APP_USER" in environment.environment(())
    monkeypatch.setattr(environment, "withheld", {"APP_USER"})
    assert "APP_USER" not in environment.environment(())
