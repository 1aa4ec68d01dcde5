"""Running ruff and ast-grep on scratch copies, out of reach of the project's own settings."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from bug_hunter.core import processes
from bug_hunter.core.errors import IncompleteError
from bug_hunter.reviewers.analyzers.source import SUFFIXES, Source

BASE_SECONDS = 20
SECONDS_PER_BYTE = 10 / (1 << 20)
MAX_MEMORY_BYTES = 4 << 30
MAX_OUTPUT_BYTES = 512 << 20
CODE_FOLDER = "code"
_DISTRIBUTIONS = {"ruff": "ruff", "ast-grep": "ast-grep-cli"}

Report = dict[str, Any]  # one match, as the tool prints it


class ToolFailedError(IncompleteError):
    """The tool started, but crashed or ran out of time. One of its files may be the cause."""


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
            (folder / CODE_FOLDER).mkdir()
            for path, content in files.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(content)
            yield folder
    except OSError as error:
        raise ToolFailedError(f"cannot analyse in a temporary folder: {error}") from error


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


def run_tool(name: str, arguments: Sequence[str], folder: Path, size: int) -> Iterator[Report]:
    """The JSON lines that a tool prints for `size` bytes of code."""
    command, seconds = [find_tool(name), *arguments], BASE_SECONDS + SECONDS_PER_BYTE * size
    # Variables such as RUFF_OUTPUT_FILE would steer it. Each thread's stack counts as memory.
    env = {key: value for key, value in os.environ.items() if not key.startswith("RUFF_")}
    env["RAYON_NUM_THREADS"] = "8"
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        try:
            with processes.started(command, cwd=folder, env=env, stdout=out, stderr=err) as process:
                _limit(process.pid)
                status = process.wait(seconds)
        except OSError as error:
            raise IncompleteError(f"{name} could not run: {error}") from error
        except subprocess.TimeoutExpired as error:
            raise ToolFailedError(f"{name} did not end within {seconds:.0f} s") from error
        if status:
            err.seek(0)
            reason = err.read().decode(errors="replace").strip()
            raise ToolFailedError(f"{name} failed with status {status}: {reason}")
        out.seek(0)
        yield from map(json.loads, out)


def _limit(pid: int) -> None:
    """Nested matches each repeat their code, so one file can ask for many gigabytes."""
    if sys.platform == "linux":
        import resource

        with suppress(OSError):  # it has ended, or its limits are lower already
            resource.prlimit(pid, resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (MAX_OUTPUT_BYTES, MAX_OUTPUT_BYTES))
