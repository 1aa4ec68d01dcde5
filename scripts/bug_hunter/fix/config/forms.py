"""The ways in which people write a config, brought to the one form that the schema describes."""

from typing import Any

from bug_hunter.core import schemas
from bug_hunter.fix.config.model import source_type

Values = dict[str, Any]

_AGENT_FIX_MARKS = ("project_name", "framework", "paths", "monorepo")
_AGENT_FIX_SESSION_CACHE = ("storage_state_path", "state_ttl_hours")  # we store no session
_NUMBERS = ("port", "timeout")
_MAIN_WORKSPACE = "{{main_workspace}}"


def tidy(values: Any) -> Any:
    """A mapping without its empty keys, and with any letter case and hyphens in the others."""
    if not isinstance(values, dict):
        return values
    return {
        str(key).lower().replace("-", "_"): value
        for key, value in values.items()
        if value is not None
    }


def is_agent_fix(values: Values) -> bool:
    return any(mark in values for mark in _AGENT_FIX_MARKS)


def section(values: Values, key: str) -> Values:
    found = tidy(values.get(key))
    return found if isinstance(found, dict) else {}


def written_out(values: Values) -> Values:
    """What has the wrong shape is left as it is, for the schema to report."""
    forms = {
        "issue_source": _issue_source,
        "quality_checks": _checks,
        "dev_server": _command,
        "behavior_validation": _validation,
        "shared_paths": _listed,
        "workspaces": _listed,
        "fix": tidy,
    }
    values = {key: forms[key](value) if key in forms else value for key, value in values.items()}
    if is_agent_fix(values):
        return _from_agent_fix(values)
    reviews_only = schemas.load_schema("config")["properties"].keys() - _our_keys()
    return {key: value for key, value in values.items() if key not in reviews_only}


def _our_keys() -> set[str]:
    return set(schemas.load_schema("config_fix")["properties"])


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _command(value: Any) -> Any:
    return _as_meant({"command": value} if isinstance(value, str) else tidy(value))


def _as_meant(values: Any) -> Any:
    """Numbers in quotes, and the no-break spaces of a command that was copied from a page."""
    if not isinstance(values, dict):
        return values
    numbers = {key: int(values[key]) for key in _NUMBERS if str(values.get(key)).isdecimal()}
    if isinstance(command := values.get("command"), str):
        values = values | {"command": command.replace("\xa0", " ")}
    return values | numbers


def _issue_source(value: Any) -> Any:
    source = {"type": value} if isinstance(value, str) else tidy(value)
    if not isinstance(source, dict):
        return source
    if isinstance(source.get("options"), dict):
        source |= tidy(source.pop("options"))
    if "base_url" in source:
        source["url"] = source.pop("base_url")
    return source | {"type": source_type(str(source.get("type", "local_json")))}


def _checks(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {
        str(name): {"enabled": check} if isinstance(check, bool) else _command(check)
        for name, check in value.items()
        if check is not None
    }


def _validation(value: Any) -> Any:
    settings = {"enabled": value} if isinstance(value, bool) else _as_meant(tidy(value))
    if isinstance(settings, dict) and (auth := section(settings, "auth")):
        settings["auth"] = {
            key: _listed(each) if key == "login_trigger" else each
            for key, each in auth.items()
            if key not in _AGENT_FIX_SESSION_CACHE
        }
    return settings


def _from_agent_fix(values: Values) -> Values:
    """Its other keys, such as naming conventions and skills, are for its prompts."""
    paths, monorepo = section(values, "paths"), section(values, "monorepo")
    ours = {key: values[key] for key in values.keys() & _our_keys()}
    shared = [_listed(paths.get(key, [])) for key in ("shared_packages", "shared_components")]
    if not all(isinstance(each, list) for each in shared):
        ours["shared_paths"] = shared
    elif any(shared):
        ours["shared_paths"] = shared[0] + shared[1]
    if "workspaces" in monorepo:
        ours["workspaces"] = _listed(monorepo["workspaces"])
    if validation := section(ours, "behavior_validation"):
        if auth := section(validation, "auth"):
            validation["auth"] = section(values, "auth") | auth
        if "command" in section(ours, "dev_server"):  # the command names the workspace itself
            validation.pop("workspace", None)
        ours["behavior_validation"] = validation
    main = monorepo.get("main_workspace", _MAIN_WORKSPACE)
    return {key: _with_workspace(value, str(main)) for key, value in ours.items()}


def _with_workspace(value: Any, main: str) -> Any:
    if isinstance(value, dict):
        return {key: _with_workspace(each, main) for key, each in value.items()}
    return value.replace(_MAIN_WORKSPACE, main) if isinstance(value, str) else value
