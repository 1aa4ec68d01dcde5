"""A snapshot on disk. A big one is kept for the next run, which rewrites only what changed.

It lies in the temporary folder, where a client that walks up finds no project above it. A run
claims the kept one by renaming it, so no two runs share a folder and none waits for another.
"""

# ruff: noqa: PTH103 (pathlib would double the time)

import hashlib
import json
import math
import os
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from bug_hunter import __version__, redaction
from bug_hunter.agents.programs import python_command
from bug_hunter.agents.workspace import Workspace, shown
from bug_hunter.core import processes
from bug_hunter.core.files import write_bytes

KEEP_FROM_FILES = 500  # fewer are copied in no time
FILES_PER_WORKER = 1000
SETTLED_NANOSECONDS = 2 * 10**9  # a file system's clock may be this coarse
_MOST_WORKERS, _MOST_KEPT = 8, 4
_ABANDONED_SECONDS = 24 * 3600
_KEPT = "kept-"

Stamps = dict[str, list[str]]  # by path: the source's, and the copy's ("" if it is left out)


@contextmanager
def mirror(source: Workspace, paths: Sequence[str], overlay: Mapping[str, bytes]) -> Iterator[Path]:
    """A folder with the redacted text of `overlay`, and of `paths` in `source`."""
    store = _private_store() if len(paths) >= KEEP_FROM_FILES else None
    home = Path(tempfile.mkdtemp(prefix="bug-hunter-", dir=store)).resolve()
    kept = store and store / f"{_KEPT}{_key(source.root)}"
    try:
        if kept:
            with suppress(OSError):  # there is none, or another run has it
                for part in ("stamps", "code"):
                    (kept / part).rename(home / part)
        _update(home, source, paths, overlay)
        yield home / "code"
        if kept:
            remove(kept)
            with suppress(OSError):  # another run was sooner
                home.rename(kept)
            _prune(kept.parent)
    finally:
        remove(home)


def _update(
    home: Path, source: Workspace, paths: Sequence[str], overlay: Mapping[str, bytes]
) -> None:
    (folder := home / "code").mkdir(exist_ok=True)
    (home / "stamps").touch()  # so that `home` is never empty
    known, present = _stamps(home), dict(_walk(str(folder)))
    settled = time.time_ns() - SETTLED_NANOSECONDS
    current = {path: _stamp(f"{source.root}/{path}", settled) for path in paths}
    valid = {
        path: known[path]
        for path, stamp in current.items()
        if stamp and known.get(path) == [stamp, present.get(path, "")]
    }
    for path in present.keys() - valid.keys():
        remove(folder / path)
        with suppress(OSError):  # a file may take the place of a folder that is now empty
            os.removedirs((folder / path).parent)
    folder.mkdir(exist_ok=True)
    for path, data in overlay.items():
        _write(str(folder), path, data)
    stale = [path for path in paths if path not in valid]
    _copy_all(source, folder, stale)
    if len(paths) >= KEEP_FROM_FILES:
        fresh = {path: [current[path], _stamp(f"{folder}/{path}")] for path in stale}
        write_bytes(home / "stamps", json.dumps(valid | fresh).encode())


def _copy_all(source: Workspace, folder: Path, paths: list[str]) -> None:
    """Redacting is most of the work, and takes a whole core."""
    workers = min(os.cpu_count() or 1, _MOST_WORKERS, len(paths) // FILES_PER_WORKER)
    if workers < 2:
        _copy(source, str(folder), paths)
        return
    command = python_command(__name__, str(source.root), str(folder))

    def delegate(share: list[str]) -> None:
        names = json.dumps(share).encode()
        if (done := processes.run(command, cwd=folder, timeout=None, stdin=names)).status:
            raise OSError(0, done.stderr.strip().rpartition("\n")[2] or "a worker was ended")

    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(delegate, (paths[n::workers] for n in range(workers))))


def main(root: str, folder: str) -> None:
    """A worker of `_copy_all`."""
    _copy(Workspace(Path(root)), folder, json.load(sys.stdin.buffer))


def _copy(source: Workspace, folder: str, paths: Sequence[str]) -> None:
    for path in paths:
        if (data := source.raw(path)) is not None:
            _write(folder, path, data)


def _write(folder: str, path: str, data: bytes) -> None:
    if (text := shown(data, path)) is None:
        return
    target = f"{folder}/{path}"
    # A diff file may name a path that cannot exist beside the checkout's. It is in the prompt.
    with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
        os.makedirs(target.rpartition("/")[0], exist_ok=True)
        with open(target, "xb", opener=lambda name, flags: os.open(name, flags, 0o400)) as stream:
            stream.write(text.encode())


def _walk(folder: str, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each file's stamp, and a stamp that matches nothing for an empty folder."""
    entries = list(os.scandir(folder))
    if prefix and not entries:
        yield prefix.removesuffix("/"), "empty"
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name, _stamp(entry.path)


def _stamp(path: str, settled: float = math.inf) -> str:
    """Empty for a file that is missing, or so new that it could change and keep its stamp."""
    try:
        status = os.lstat(path)
    except OSError:
        return ""
    if max(status.st_mtime_ns, status.st_ctime_ns) > settled:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _stamps(home: Path) -> Stamps:
    try:
        stamps: Stamps = json.loads((home / "stamps").read_bytes())
    except (OSError, ValueError):  # a first run, or a cleaner of old files has been here
        return {}
    return stamps


def _key(root: Path) -> str:
    """A better redactor must not serve what an older one let through."""
    modules = sorted(Path(redaction.__file__).parent.glob("*.py"))
    parts = (root, __version__, [module.stat().st_mtime_ns for module in modules])
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _private_store() -> Path | None:
    """None if somebody else has taken the name, or could look inside."""
    user = "" if sys.platform == "win32" else os.getuid()
    store = Path(tempfile.gettempdir()).resolve() / f"bug-hunter-snapshots{user}"
    with suppress(FileExistsError):
        store.mkdir(mode=0o700)
    status = store.lstat()
    private = user == "" or (status.st_uid == user and not status.st_mode & 0o077)
    return store if private and stat.S_ISDIR(status.st_mode) else None


def _prune(store: Path) -> None:
    with suppress(FileNotFoundError):  # another run is pruning
        ages = {each: time.time() - each.stat().st_mtime for each in store.iterdir()}
        kept = sorted((each for each in ages if each.name.startswith(_KEPT)), key=ages.__getitem__)
        for each in {*kept[_MOST_KEPT:], *(e for e in ages if ages[e] > _ABANDONED_SECONDS)}:
            remove(each)


def remove(path: Path) -> None:
    if sys.platform == "win32":  # where a read-only file cannot be deleted
        for each in filter(Path.is_file, [path, *path.rglob("*")]):
            each.chmod(stat.S_IWRITE)
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
