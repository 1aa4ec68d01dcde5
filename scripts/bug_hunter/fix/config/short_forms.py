"""Expanding a config's short forms, such as `eslint: eslint .`, into what the schema describes."""

from typing import Any

from bug_hunter.core.config import Values, normalise_keys, section
from bug_hunter.fix.config.model import source_type

_SESSION_CACHE_KEYS = ("storage_state_path", "state_ttl_hours")  # ignored: we store no session
_NUMBERS = ("port", "timeout")


def expand(values: Values) -> Values:
    """A value of the wrong shape is left as it is, for the schema to report."""
    forms = {
        "issue_source": _issue_source,
        "quality_checks": _checks,
        "dev_server": _command,
        "behavior_validation": _validation,
        "shared_paths": _as_list,
        "workspaces": _as_list,
        "fix": normalise_keys,
    }
    return {key: forms[key](value) if key in forms else value for key, value in values.items()}


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _command(value: Any) -> Any:
    return _repaired({"command": value} if isinstance(value, str) else normalise_keys(value))


def _repaired(values: Any) -> Any:
    """Accept numbers in quotes, and the no-break spaces of a command copied from a web page."""
    if not isinstance(values, dict):
        return values
    numbers = {key: int(values[key]) for key in _NUMBERS if str(values.get(key)).isdecimal()}
    if isinstance(command := values.get("command"), str):
        values = values | {"command": command.replace("\xa0", " ")}
    return values | numbers


def _issue_source(value: Any) -> Any:
    source = {"type": value} if isinstance(value, str) else normalise_keys(value)
    if not isinstance(source, dict):
        return source
    if isinstance(source.get("options"), dict):
        source |= normalise_keys(source.pop("options"))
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
    settings = {"enabled": value} if isinstance(value, bool) else _repaired(normalise_keys(value))
    if isinstance(settings, dict) and (auth := section(settings, "auth")):
        settings["auth"] = {
            key: _as_list(each) if key == "login_trigger" else each
            for key, each in auth.items()
            if key not in _SESSION_CACHE_KEYS
        }
    return settings
