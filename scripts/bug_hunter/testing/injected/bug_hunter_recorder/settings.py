"""The environment variables that load the recorder into test runners, and their removal."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Mapping, MutableMapping

VARIABLE = "BUG_HUNTER_RECORDER"
PLUGIN_NAME = "bug-hunter-scan"
FOLDER = str(Path(__file__).parent.parent)
_SITE = str(Path(FOLDER, "bug_hunter_site"))
_PLUGIN = "bug_hunter_recorder.startup"
_PRELOAD = "--require " + json.dumps(
    str(Path(FOLDER, "bug_hunter_node", "preload.cjs")), ensure_ascii=False
)


def python_path(given: str) -> str:
    """Our `sitecustomize` must come before any other, and the recorder may come last."""
    return os.pathsep.join(filter(None, [_SITE, given, FOLDER]))


def inject(environment: Mapping[str, str], settings: Mapping[str, Any]) -> dict[str, str]:
    own = dict(environment)
    withdraw(own)
    return {
        **own,
        "PYTHONPATH": python_path(own.get("PYTHONPATH", "")),
        "PYTEST_PLUGINS": ",".join(filter(None, [own.get("PYTEST_PLUGINS"), _PLUGIN])),
        "NODE_OPTIONS": " ".join(filter(None, [own.get("NODE_OPTIONS"), _PRELOAD])),
        VARIABLE: json.dumps({**settings, "preload": _PRELOAD}),
    }


def withdraw(environment: MutableMapping[str, str]) -> None:
    """channel.cjs does the same in Node."""
    folder = json.loads(environment.pop(VARIABLE, "{}")).get("folder")
    shims = [e for e in environment.get("PATH", "").split(os.pathsep) if folder and folder in e]
    _remove(environment, "PATH", os.pathsep, *shims)
    _remove(environment, "PYTHONPATH", os.pathsep, _SITE, FOLDER)
    _remove(environment, "PYTEST_PLUGINS", ",", _PLUGIN)
    _remove(environment, "NODE_OPTIONS", " ", _PRELOAD)


def _remove(environment: MutableMapping[str, str], name: str, separator: str, *ours: str) -> None:
    text = before = f"{separator}{environment.get(name, '')}{separator}"
    for entry in ours:
        while f"{separator}{entry}{separator}" in text:
            text = text.replace(f"{separator}{entry}{separator}", separator)
    if text == separator:
        del environment[name]
    elif text != before:
        environment[name] = text[1:-1]
