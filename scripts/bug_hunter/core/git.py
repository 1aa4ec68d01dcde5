"""Running git so that neither the user's settings nor the repository's change the answer."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from bug_hunter.core.errors import InputError

OLDEST = (2, 34)
_SETTINGS = (
    "color.ui=false",
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "core.ignoreStat=false",
    "core.quotePath=true",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "diff.suppressBlankEmpty=false",
    "log.showSignature=false",
    "safe.bareRepository=explicit",  # or a folder of plain files could pose as a repository
)
# A hook inherits these for its own repository, which need not be the one we are asked about.
_UNSET = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_DIFF_OPTS")
_ENVIRONMENT = {
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


class GitError(InputError):
    """git is missing, or a git command failed."""


def git(repo: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    inherited = {name: value for name, value in os.environ.items() if name not in _UNSET}
    try:
        _require_recent_git()
        # Not `processes.run`: the output is bytes, and git must get Ctrl-C to release its locks.
        done = subprocess.run(
            ["git", "-C", str(repo), *settings, *args],
            input=stdin,
            capture_output=True,
            env={**inherited, **_ENVIRONMENT, **(env or {})},
            check=False,
        )
    except FileNotFoundError as error:
        raise GitError("git is not on PATH", remedy="Install git.") from error
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip()
        raise GitError(f"git {args[0]} failed in {repo}: {reason}")
    return done.stdout


@cache
def _require_recent_git() -> None:
    """Not a GitError, which `ask` would take for an answer."""
    said = subprocess.run(["git", "--version"], capture_output=True, check=False).stdout
    if (found := re.search(rb"(\d+)\.(\d+)", said)) and (int(found[1]), int(found[2])) < OLDEST:
        raise InputError(
            f"git {found[0].decode()} is too old",
            remedy=f"Install git {OLDEST[0]}.{OLDEST[1]} or later.",
        )


def ask(repo: Path, *args: str) -> str | None:
    """What a git command prints, or None if it fails or prints nothing."""
    try:
        return os.fsdecode(git(repo, *args)).strip() or None
    except GitError:
        return None


def paths(repo: Path, *args: str, env: Mapping[str, str] | None = None) -> list[str]:
    """The names that a command prints with `-z`."""
    return os.fsdecode(git(repo, *args, env=env)).split("\0")[:-1]


def top_level(path: Path) -> Path | None:
    found = ask(path, "rev-parse", "--show-toplevel")
    return Path(found).resolve() if found else None


def common_folder(worktree: Path) -> Path | None:
    """The git folder that all worktrees of a repository share."""
    found = ask(worktree, "rev-parse", "--path-format=absolute", "--git-common-dir")
    return Path(found) if found else None


def checkout_at(folder: Path) -> Path:
    """The top of the repository that holds `folder`; without one, the folder itself."""
    return top_level(folder) or folder.resolve()


def commit_of(repo: Path, revision: str) -> str | None:
    return ask(
        repo, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}"
    )


def read_blobs(
    repo: Path, names: Iterable[str], env: Mapping[str, str] | None = None
) -> dict[str, bytes]:
    """The files named `REVISION:path` that exist, read with one process."""
    wanted = [name for name in names if "\n" not in name]
    if not wanted:
        return {}
    request = os.fsencode("".join(f"{name}\n" for name in wanted))
    output = git(repo, "cat-file", "--batch=%(objecttype) %(objectsize)", stdin=request, env=env)
    blobs, position = {}, 0
    for name in wanted:
        header_end = output.index(b"\n", position)
        kind, _, size = output[position:header_end].rpartition(b" ")
        position = header_end + 1
        if size.isdigit():
            if kind == b"blob":
                blobs[name] = output[position : position + int(size)]
            position += int(size) + 1
    return blobs
