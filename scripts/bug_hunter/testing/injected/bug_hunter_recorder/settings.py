"""The environment variables that load the recorder into pytest, and their removal."""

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
_ADDITIONS = (
    ("PYTHONPATH", os.pathsep, FOLDER),
    ("PYTEST_PLUGINS", ",", "bug_hunter_recorder.startup"),
)


def inject(environment: Mapping[str, str], settings: Mapping[str, Any]) -> dict[str, str]:
    injected = dict(environment)
    withdraw(injected)
    for name, separator, ours in _ADDITIONS:
        injected[name] = separator.join(filter(None, [injected.get(name), ours]))
    return {**injected, VARIABLE: json.dumps(settings)}


def withdraw(environment: MutableMapping[str, str]) -> None:
    environment.pop(VARIABLE, None)
    for name, separator, ours in _ADDITIONS:
        entries = environment.get(name, "").split(separator)
        if entries == [ours]:
            del environment[name]
        elif ours in entries:
            environment[name] = separator.join(entry for entry in entries if entry != ours)
