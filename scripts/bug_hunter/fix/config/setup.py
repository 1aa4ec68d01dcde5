"""Writing what was detected into bug-hunter.yaml, and describing a config to the user."""

import json
from pathlib import Path
from typing import NamedTuple

from bug_hunter.core.approval import approve
from bug_hunter.core.config import Values, normalise_keys, parse_config, parse_yaml
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_bytes, write_bytes
from bug_hunter.fix.config.agent_fix import is_agent_fix
from bug_hunter.fix.config.detection import declared_patterns, detect
from bug_hunter.fix.config.loading import build_fix_config
from bug_hunter.fix.config.model import TESTS, FixConfig, kind_of

_COMMENTS = {
    "issue_source": "local_json (issues/sources/ID.json), csv, jira, google_sheets or github.",
    "quality_checks": "Run on every fix, in its worktree. A fix is blamed only for new failures.",
    "dev_server": "Serves the app for browser scenarios. {port} and $PORT give the port.",
    "workspaces": "The packages of this monorepo.",
    "shared_paths": "Code that much else depends on: a fix guards the caller instead.",
}


class SetupResult(NamedTuple):
    config: FixConfig
    added: str  # the YAML that the file lacked


def write_config(root: Path, path: Path, *, dry_run: bool = False) -> SetupResult:
    """Append the keys that the file lacks. What it has stays, byte for byte."""
    if path.is_symlink():  # a repository could aim it at any file of the user's
        raise InputError(f"{path} is a symbolic link", remedy="Name its target with --config.")
    old = read_bytes(path) if path.exists() else b""
    before = build_fix_config(root, parse_config(old, str(path.absolute())))
    added = "\n".join(_as_yaml(key, value) for key, value in _missing_keys(before, path).items())
    data = _appended(old, added)
    try:
        config = build_fix_config(root, parse_config(data, str(path.absolute())))
    except InputError as error:  # the file is one `{...}` mapping, or ends in `...`
        raise InputError(
            f"cannot append to {path} as it is laid out", remedy=f"Add this by hand:\n\n{added}"
        ) from error
    if added and not dry_run:
        write_bytes(path, data)
        if not old.strip():  # we wrote every line, so there is nothing for the user to check
            approve(root, data)
    return SetupResult(config, added)


def _missing_keys(config: FixConfig, path: Path) -> Values:
    typed = parse_yaml(config.source, str(path)) or {}
    present = normalise_keys(dict.fromkeys(typed, True))  # a key without a value counts too
    if is_agent_fix(present):
        return {}
    found = {"issue_source": {"type": "local_json"}, **detect(config.root, config.workspaces)}
    found["workspaces"] = declared_patterns(config.root)
    if "test_command" in present:
        checks = found.get("quality_checks", {})
        found["quality_checks"] = {name: checks[name] for name in checks if kind_of(name) != TESTS}
    if "behavior_validation" in present:  # a dev_server would override its port and workspace
        found.pop("dev_server", None)
    return {key: value for key, value in found.items() if value and key not in present}


def _as_yaml(key: str, value: object) -> str:
    import yaml

    body = yaml.safe_dump({key: value}, sort_keys=False, allow_unicode=True, width=1000)
    return f"# {_COMMENTS[key]}\n{body}"


def _appended(old: bytes, text: str) -> bytes:
    """Append the text in the file's own encoding and line ends."""
    if not (old and text):
        return old + text.encode()
    encoding: str = json.detect_encoding(old)
    kept = old.decode(encoding)
    text = ("\n" if kept.endswith("\n") else "\n\n") + text
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if old.startswith(b"\xff") else "-be"
    newline = "\r\n" if "\r\n" in kept else "\n"
    return old + text.replace("\n", newline).encode(encoding.removesuffix("-sig"))


def describe(config: FixConfig) -> list[str]:
    rows = [("issues", config.issue_source.type)]
    rows += [(check.name, check.command) for check in (*config.quality_checks, *config.tests)]
    if not config.tests:
        rows.append((TESTS, "none: add quality_checks.tests"))
    if server := config.dev_server:
        place = f" (in {server.workspace})" if server.workspace else ""
        rows.append(("dev server", server.command + place))
        rows.append(("browser", "on" if config.behavior_validation.enabled else "off"))
    rows += [
        ("workspaces", ", ".join(config.workspaces)),
        ("shared", ", ".join(config.shared_paths)),
    ]
    width = max(len(label) for label, _ in rows)
    return [f"{label:<{width}}  {value}" for label, value in rows if value]
