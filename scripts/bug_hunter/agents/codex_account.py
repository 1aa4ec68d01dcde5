"""The part of a user's Codex config that says which model to reach, and how."""

import os
import tomllib
from pathlib import Path
from typing import Any

from bug_hunter.agents import programs
from bug_hunter.agents.options import Options
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_text

_CARRIED_OVER = (
    "analytics", "chatgpt_base_url", "cli_auth_credentials_store", "forced_chatgpt_workspace_id",
    "forced_login_method", "model", "model_context_window", "model_provider",
    "model_reasoning_effort", "openai_base_url", "service_tier",
)  # fmt: skip


def account(options: Options) -> tuple[dict[str, Any], dict[str, str]]:
    """Config values, which go on the command line and so hold no key, and the environment."""
    user = _user_config()
    config = {key: user[key] for key in _CARRIED_OVER if key in user}
    chosen = {"model": options.model, "openai_base_url": options.base_url}
    config |= {key: value for key, value in chosen.items() if value}
    provider = dict(user.get("model_providers", {}).get(config.get("model_provider"), {}))
    named = [provider.get("env_key", ""), *provider.get("env_http_headers", {}).values()]
    cloud = ["AWS_"] if "bedrock" in config.get("model_provider", "") else []
    own = ["OPENAI_", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", *named, *cloud]
    env = programs.environment([*own, *options.pass_env])
    if options.key_env:
        env["CODEX_API_KEY"] = os.environ.get(options.key_env, "")
    if provider:
        env |= _move_keys_out(provider)
        config["model_providers"] = {config["model_provider"]: provider}
    return config, env


def _user_config() -> dict[str, Any]:
    path = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    try:
        return tomllib.loads(read_text(path)) if path.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error


def _move_keys_out(provider: dict[str, Any]) -> dict[str, str]:
    env = {}
    if token := provider.pop("experimental_bearer_token", None):
        env[provider.setdefault("env_key", "CODEX_PROVIDER_KEY")] = token
    for number, (header, value) in enumerate(provider.pop("http_headers", {}).items()):
        env[name := f"CODEX_HEADER_KEY_{number}"] = value
        provider.setdefault("env_http_headers", {})[header] = name
    return env
