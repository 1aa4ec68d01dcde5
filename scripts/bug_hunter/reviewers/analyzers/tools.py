"""Running ruff and ast-grep on scratch copies, out of reach of the project's own settings."""

import json
import os
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from bug_hunter.core.errors import IncompleteError
from bug_hunter.reviewers.analyzers.source import SUFFIXES, Source

TIMEOUT_SECONDS = 600
CODE_FOLDER = "code"
_DISTRIBUTIONS = {"ruff": "ruff", "ast-grep": "ast-grep-cli"}


def find_tool(name: str) -> str:
    """The program that was installed with us. PATH may hold another version, or none."""
    if found := shutil.which(Path(sysconfig.get_path("scripts"), name)):
        return found
    from importlib import metadata  # slow, and needed only after `pip install --user` and the like

    for distribution in metadata.distributions(name=_DISTRIBUTIONS[name]):
        for file in distribution.files or ():
            if file.stem == name and (found := shutil.which(str(file.locate()))):
                return found
    raise IncompleteError(
        f"{name} is missing from bug-hunter's environment", remedy="Install bug-hunter again."
    )


@contextmanager
def scratch_folder(files: Mapping[str, bytes]) -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="bug-hunter-") as name:
            folder = Path(name).resolve()
            for path, content in files.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(content)
            yield folder
    except OSError as error:
        raise IncompleteError(f"cannot analyse in a temporary folder: {error}") from error


def scratch_path(index: int, source: Source) -> str:
    """Each copy has a numbered folder and keeps its path there, for rules that name paths."""
    parts = [part for part in source.path.replace("\\", "/").split("/") if part.strip(".")]
    path = PurePosixPath(CODE_FOLDER, str(index), *parts)
    if source.language and path.suffix not in SUFFIXES[source.language]:
        path = path.with_suffix(SUFFIXES[source.language][0])
    # Both tools report in JSON, which cannot hold a name that is not UTF-8.
    return str(path).encode(errors="replace").decode()


def index_of(reported: str, folder: Path) -> int:
    return int((folder / reported).relative_to(folder / CODE_FOLDER).parts[0])


def run_tool(name: str, arguments: Sequence[str], folder: Path) -> list[dict[str, Any]]:
    """The JSON lines that a tool prints. Variables such as RUFF_OUTPUT_FILE are kept from it."""
    try:
        done = subprocess.run(
            [find_tool(name), *arguments],
            cwd=folder,
            env={key: value for key, value in os.environ.items() if not key.startswith("RUFF_")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise IncompleteError(f"{name} could not run: {error}") from error
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip()
        raise IncompleteError(f"{name} failed with status {done.returncode}: {reason}")
    return [json.loads(line) for line in done.stdout.splitlines()]
