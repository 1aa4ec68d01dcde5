"""The cases of review_eval.py: real commits, each laid out with nothing that came after it.

A case with a `bug` brought in a fault that its project's maintainers later mended in `fix`. The
sentence that describes the fault is model-labelled. History shows no fix for the other cases.
"""

import subprocess
from pathlib import Path
from typing import NamedTuple

from bug_hunter.core import json_text
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_bytes, remove
from bug_hunter.core.state import state_path

MANIFEST = Path(__file__).with_suffix(".json")


class Case(NamedTuple):
    id: str
    repo: str
    commit: str
    set: str = "dev"
    bug: str = ""


def load_cases(manifest: Path) -> list[Case]:
    try:
        rows = json_text.loads(read_bytes(manifest))
        return [Case(**{key: row[key] for key in Case._fields if key in row}) for row in rows]
    except (ValueError, TypeError) as error:
        raise InputError(f"{manifest} is no list of cases: {error}") from error


def lay_out(case: Case, source: str, folder: Path) -> Path:
    """A repository whose branch `change` is the commit, and whose `main` is its parent.

    It is kept, so that its dependencies can be installed for proofs. What a review learned is not.
    """
    root = (folder / case.id).resolve()
    if not (root / ".git/refs/heads/change").exists():
        root.mkdir(parents=True, exist_ok=True)
        for words in (
            ("init", "--quiet", "--initial-branch=unborn"),
            ("fetch", "--quiet", "--depth=2", "--", source.format(repo=case.repo), case.commit),
            ("branch", "--force", "main", "FETCH_HEAD^"),
            ("checkout", "--quiet", "--force", "-b", "change", "FETCH_HEAD"),
        ):
            # The user's own git, since a download may need their proxy or login.
            if subprocess.run(["git", *words], cwd=root, check=False).returncode:
                raise InputError(f"could not get {case.commit[:8]} of {case.repo}")
    remove(state_path(root))
    return root
