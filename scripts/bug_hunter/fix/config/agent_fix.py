"""Translating Agent Fix's config.yaml into the keys of bug-hunter.yaml."""

from typing import Any

from bug_hunter.core.config import Values, section
from bug_hunter.core.schemas import load_schema

MAIN_WORKSPACE = "{{main_workspace}}"
_OWN_KEYS = ("project_name", "framework", "paths", "monorepo")


def is_agent_fix(values: Values) -> bool:
    return any(key in values for key in _OWN_KEYS)


def project_path(values: Values) -> str:
    """Agent Fix keeps its configs apart from the projects, so each names its own."""
    return str(section(values, "paths").get("root", ""))


def translate(values: Values) -> Values:
    """Keys that only its prompts use, such as naming conventions and skills, are dropped."""
    paths, monorepo = section(values, "paths"), section(values, "monorepo")
    ours = {key: values[key] for key in values.keys() & load_schema("config_fix")["properties"]}
    shared = [paths.get(key, []) for key in ("shared_packages", "shared_components")]
    if any(shared):
        lists = (each if isinstance(each, list) else [each] for each in shared)
        ours["shared_paths"] = [path for each in lists for path in each]
    if "workspaces" in monorepo:
        ours["workspaces"] = monorepo["workspaces"]
    if validation := section(ours, "behavior_validation"):
        if auth := section(validation, "auth"):
            validation["auth"] = section(values, "auth") | auth
        server = ours.get("dev_server")
        if isinstance(server, str) or "command" in section(ours, "dev_server"):
            validation.pop("workspace", None)  # the command names the workspace itself
        ours["behavior_validation"] = validation
    main = str(monorepo.get("main_workspace", MAIN_WORKSPACE))
    return {key: _with_workspace(value, main) for key, value in ours.items()}


def _with_workspace(value: Any, main: str) -> Any:
    if isinstance(value, dict):
        return {key: _with_workspace(each, main) for key, each in value.items()}
    return value.replace(MAIN_WORKSPACE, main) if isinstance(value, str) else value
