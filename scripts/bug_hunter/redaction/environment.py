"""The environment for programs that must not see our credentials."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

# The variables of bug-hunter's own integrations, and those that name the real checkout.
_INTEGRATIONS = re.compile(
    r"(?:GITHUB|GH|GITLAB|GL|CI|ACTIONS|JIRA|ATLASSIAN|GOOGLE|BUG_HUNTER|GIT|SSH)_|(?:OLD)?PWD$"
)
_SECRET = re.compile(
    r"TOKEN(?![A-Z])|SECRET|PASSW|CREDENTIAL|PRIVATE|COOKIE|WEBHOOK"
    r"|KEY(?:_|$)|(?:^|_)(?:PASS|PWD|PAT|DSN|AUTH|JWT)(?:_|$)"
)
_PASSWORD_IN_URL = re.compile(r"://[^/@\s]*:[^/@\s]+@")

withheld: set[str] = set()  # variables that a config names as credentials


def environment(keep: Sequence[str]) -> dict[str, str]:
    """Our environment without credentials. `keep` has names, or prefixes that end in `_`."""
    prefixes = tuple(name for name in keep if name.endswith("_"))
    env = {
        name: value
        for name, value in os.environ.items()
        if name in keep or name.startswith(prefixes) or not is_private(name, value)
    }
    # A relative entry would find programs among the reviewed files.
    return env | {"PATH": os.pathsep.join(str(Path(p).absolute()) for p in os.get_exec_path())}


def is_private(name: str, value: str) -> bool:
    if name in withheld:
        return True
    name = name.upper()
    if name.endswith("_PROXY"):  # with or without a password, it is the way to the model
        return False
    return bool(_INTEGRATIONS.match(name) or _SECRET.search(name) or _PASSWORD_IN_URL.search(value))
