"""Checking the config's section for `fix`, and filling in what it leaves out."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from bug_hunter.core import schemas
from bug_hunter.core.config import (
    ConfigFile,
    Values,
    find_config,
    load_config,
    parse_config,
    section,
)
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_bytes
from bug_hunter.fix.config import agent_fix
from bug_hunter.fix.config.detection import (
    declared_patterns,
    detect,
    find_workspaces,
    locate_workspace,
    server_of,
    stays_inside,
)
from bug_hunter.fix.config.model import (
    TESTS,
    BehaviorValidation,
    Check,
    DevServer,
    FixConfig,
    IssueSource,
    Login,
    kind_of,
)
from bug_hunter.fix.config.short_forms import expand

_TIMEOUTS = {"typescript": 120, TESTS: 900}
_LOCAL_SOURCES = ("local_json", "csv")
_SERVER_KEYS = ("port", "workspace")  # Agent Fix has them under behavior_validation too


def load_fix_config(root: Path, named: Path | None = None) -> FixConfig:
    """A file that the user names, and that lies outside the project, needs no approval."""
    root = root.resolve()
    if chosen := named or os.environ.get("PROJECT_CONFIG", "").strip():
        path = Path(chosen).expanduser().absolute()
        is_users_own = not any(each.is_relative_to(root) for each in (path, path.resolve()))
        return _load_named(root, path, is_users_own=is_users_own)
    file = find_config(root)
    return replace(build_fix_config(root, file), review=file.review_section())


def select_config(root: Path, path: str, *, trusted: bool) -> FixConfig:
    """Load the config that an agent names. The agent may have written it, so it needs approval."""
    file = root / Path(path).expanduser()
    if file.suffix.lower() not in (".yaml", ".yml") or not file.is_file():
        raise InputError(f"{file} is not a YAML file")
    config = _load_named(root.resolve(), file, is_users_own=False)
    config.require_approval(trusted=trusted)
    return config


def _load_named(root: Path, path: Path, *, is_users_own: bool) -> FixConfig:
    """The review of a fix still follows the project's own config."""
    file = parse_config(read_bytes(path), str(path))
    project = root / Path(agent_fix.project_path(file.values)).expanduser()
    if is_users_own and project.is_dir():
        root = project.resolve()
    config = replace(build_fix_config(root, file), review=load_config(root))
    return replace(config, needs_approval="") if is_users_own else config


def build_fix_config(root: Path, file: ConfigFile) -> FixConfig:
    values, path = file.fix_section(), root / file.name
    values = expand(agent_fix.translate(values) if agent_fix.is_agent_fix(values) else values)
    workspaces = _workspaces(root, values)
    problems = schemas.problems(values, "config_fix") if values else []
    if problems := [*problems, *_path_problems(root, values, workspaces)]:
        raise InputError(
            f"{path} has mistakes:", problems=problems, remedy="See references/FIX.md."
        )
    return replace(
        _with_detected(root, values, workspaces),
        path=path if file.source or path.exists() else None,
        source=file.source,
        needs_approval="; ".join(_uses_to_approve(root, values)),
    )


def _workspaces(root: Path, values: Values) -> tuple[str, ...]:
    patterns = values.get("workspaces")
    listed = list(map(str, patterns)) if isinstance(patterns, list) else declared_patterns(root)
    return find_workspaces(root, listed)


def _commands(values: Values) -> dict[str, Values]:
    """Each enabled part of the config that can have a command or a workspace, by its key."""
    checks = values.get("quality_checks")
    places = {key: section(values, key) for key in ("dev_server", "behavior_validation")}
    for name, check in checks.items() if isinstance(checks, dict) else ():
        if isinstance(check, dict):
            places[f"quality_checks.{name}"] = check
    return {place: each for place, each in places.items() if each.get("enabled") is not False}


def _path_problems(root: Path, values: Values, workspaces: Sequence[str]) -> Iterator[str]:
    """Folders and packages that the project lacks, which the schema cannot know."""
    for place, part in _commands(values).items():
        name = part.get("workspace")
        if isinstance(name, str) and locate_workspace(root, workspaces, name) is None:
            known = f" (there are: {', '.join(workspaces)})" if workspaces else ""
            yield f"{place}.workspace: {name!r} is no folder or package of the project{known}"
        if agent_fix.MAIN_WORKSPACE in str(part.get("command")):
            yield f"{place}.command: {agent_fix.MAIN_WORKSPACE} needs monorepo.main_workspace"
    for key in ("workspaces", "shared_paths"):
        for path in values[key] if isinstance(values.get(key), list) else ():
            if not stays_inside(str(path).lstrip("/")):
                yield f"{key}: {path!r} is not inside the project"


def _uses_to_approve(root: Path, values: Values) -> Iterator[str]:
    """What the file asks for that only the user can allow."""
    commands = [part["command"] for part in _commands(values).values() if "command" in part]
    commands += [values["test_command"]] if "test_command" in values else []
    if commands:
        yield "runs " + ", ".join(f"`{command}`" for command in commands)
    source = section(values, "issue_source")
    place = root / str(source.get("path", source.get("sources_dir", "")))
    if source and (
        source["type"] not in _LOCAL_SOURCES or not place.resolve().is_relative_to(root)
    ):
        yield f"reads issues from outside the project ({source['type']})"
    if section(values, "behavior_validation").keys() & {"auth", "executable", "allowed_origins"}:
        yield "sets up the browser"
    if values.get("fix") or values.get("mcp_servers"):
        yield "sets up the agent"


def _with_detected(root: Path, values: Values, workspaces: tuple[str, ...]) -> FixConfig:
    found = detect(root, workspaces)
    source = section(values, "issue_source")
    server = _dev_server(root, values, found, workspaces)
    config = FixConfig(
        root,
        issue_source=IssueSource(source.pop("type", "local_json"), source),
        dev_server=server,
        behavior_validation=_validation(section(values, "behavior_validation"), server),
        shared_paths=tuple((found | values).get("shared_paths", ())),
        is_sharing_detected="shared_paths" not in values,
        workspaces=workspaces,
        settings=values.get("fix", {}),
        mcp_servers={
            name: {"command": each["command"], "args": list(map(str, each.get("args", ())))}
            for name, each in values.get("mcp_servers", {}).items()
            if each.get("enabled", True)
        },
    )
    checks = [
        _check(name, each, config)
        for name, each in _chosen_checks(values, found.get("quality_checks", {})).items()
        if each.get("enabled", True)
    ]
    return replace(
        config,
        quality_checks=tuple(check for check in checks if check.kind != TESTS),
        tests=tuple(check for check in checks if check.kind == TESTS),
    )


def _chosen_checks(values: Values, detected: Values) -> Values:
    """Listed checks replace the detected ones. Tests stay until they are switched off."""
    tests = {name: each for name, each in detected.items() if kind_of(name) == TESTS}
    others = {name: each for name, each in detected.items() if name not in tests}
    if "test_command" in values:
        tests = {TESTS: {"command": values["test_command"]}}
    listed: Values = values.get("quality_checks", others)
    return listed if TESTS in map(kind_of, listed) else listed | tests


def _check(name: str, values: Values, config: FixConfig) -> Check:
    return Check(
        name,
        values["command"],
        config.root,
        values.get("timeout", _TIMEOUTS.get(kind_of(name), Check.timeout)),
        locate_workspace(config.root, config.workspaces, values.get("workspace", "")) or "",
        tuple(config.settings.get("pass_env", ())),
        config.secret_names,
    )


def _dev_server(
    root: Path, values: Values, found: Values, workspaces: Sequence[str]
) -> DevServer | None:
    validation = section(values, "behavior_validation")
    server = {key: validation[key] for key in _SERVER_KEYS if key in validation}
    server |= section(values, "dev_server")
    if "workspace" in server:
        server["workspace"] = locate_workspace(root, workspaces, server["workspace"]) or ""
    if "command" not in server:
        named = "workspace" in server
        usual = server_of(root, server["workspace"]) if named else found.get("dev_server", {})
        server = usual | server
    return DevServer(**server) if "command" in server else None


def _validation(values: Values, server: DevServer | None) -> BehaviorValidation:
    settings = {key: value for key, value in values.items() if key not in _SERVER_KEYS}
    settings.setdefault("enabled", server is not None)
    if "auth" in settings:
        settings["auth"] = Login(**settings["auth"])
    return BehaviorValidation(**settings)
