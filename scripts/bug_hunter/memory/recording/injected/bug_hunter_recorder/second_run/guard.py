"""Confining a process that is about to run changed code. There is no way back.

This stops accidents, such as a negated check before a deletion. It is no defence against code
that means harm: that code already ran, unconfined, in the user's own test run.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
import struct
import sys
import tempfile
from pathlib import Path
from typing import Any

from .clock import clock

MAX_COPIED_BYTES = 4 << 20
MAX_WRITTEN_BYTES = 64 << 20
MAX_MEMORY = 4 << 30
# These reach servers from native code, which no audit hook sees.
NATIVE_CLIENTS = {
    *("psycopg2", "psycopg", "MySQLdb", "_mysql_connector", "mariadb", "pyodbc", "pymssql"),
    *("cx_Oracle", "oracledb", "grpc", "pycurl", "zmq", "confluent_kafka", "uvloop"),
}
_NOT_COPIED = frozenset({"__pycache__", "node_modules", "site-packages"})
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_FORBIDDEN = {
    *("socket.connect", "socket.bind", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo"),
    *("socket.gethostbyname", "subprocess.Popen", "os.system", "os.exec", "os.fork", "os.forkpty"),
    *("os.posix_spawn", "os.spawn", "os.kill", "os.killpg", "webbrowser.open", "syslog.syslog"),
}
# For each event that changes files: where its paths are, each with its `dir_fd` if it has one.
_CHANGES: dict[str, tuple[tuple[int, int | None], ...]] = {
    **dict.fromkeys(("os.remove", "os.rmdir"), ((0, 1),)),
    **dict.fromkeys(("os.mkdir", "os.chmod"), ((0, 2),)),
    **dict.fromkeys(("os.chown", "os.utime"), ((0, 3),)),
    **dict.fromkeys(("os.rename", "os.link"), ((0, 2), (1, 3))),
    **dict.fromkeys(("os.truncate", "os.setxattr", "os.removexattr"), ((0, None),)),
    **dict.fromkeys(("shutil.rmtree", "sqlite3.connect"), ((0, None),)),
    "os.symlink": ((1, 2),),
}


def copy_project(root: Path, copy: Path, until: float) -> bool:
    """Copy all but hidden folders, environments and large files. False if time ran out."""
    for folder, folders, files in os.walk(root):
        source, target = Path(folder), copy / Path(folder).relative_to(root)
        if "pyvenv.cfg" in files or source == copy.parent:
            folders.clear()
            continue
        folders[:] = [name for name in folders if name[0] != "." and name not in _NOT_COPIED]
        target.mkdir(parents=True)
        for name in files:
            with contextlib.suppress(OSError):  # A test that needs this file is not perturbed.
                status = (source / name).lstat()
                if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_COPIED_BYTES:
                    shutil.copyfile(source / name, target / name)
        if clock() > until:
            return False
    return True


def confine(scratch: Path, folder: Path, keep: int) -> None:
    """Work in `folder`, write only under `scratch`, and start, signal and contact nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    sys.dont_write_bytecode = True
    tempfile.tempdir = os.environ["TMPDIR"] = str(scratch)
    _disconnect(keep)
    _limit_resources()
    if sys.platform == "linux":
        _landlock(scratch)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            allowed = not arguments[2] & _WRITING or _is_inside(scratch, arguments[0], None)
        elif event in _CHANGES:
            allowed = all(
                _is_inside(scratch, arguments[path], None if base is None else arguments[base])
                for path, base in _CHANGES[event]
            )
        else:
            allowed = event not in _FORBIDDEN
        if not allowed:
            raise PermissionError(f"bug-hunter does not let changed code do this: {event}")

    sys.addaudithook(audit)


def _is_inside(scratch: Path, path: Any, base: int | None) -> bool:
    if isinstance(path, int) or path == os.devnull:
        return True
    name = os.fsdecode(path)
    if base is not None and base >= 0:
        name = str(Path(f"/proc/self/fd/{base}", name))
    if name.startswith("file:"):  # SQLite's URIs
        return "mode=memory" in name or name.startswith("file::memory:")
    resolved = Path(os.path.realpath(name))
    return resolved == scratch or scratch in resolved.parents


def _disconnect(keep: int) -> None:
    """Let go of inherited connections and writable files. pytest's nameless captures stay."""
    import fcntl

    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in {int(path.name) for path in Path("/dev/fd").iterdir()} - {keep, null}:
        with contextlib.suppress(OSError):  # The listing's own descriptor is closed by now.
            status = os.fstat(descriptor)
            reads_only = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
            if not (stat.S_ISREG(status.st_mode) and (reads_only or not status.st_nlink)):
                os.dup2(null, descriptor)


def _limit_resources() -> None:
    import resource

    limits = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_FSIZE: MAX_WRITTEN_BYTES,
        resource.RLIMIT_DATA: MAX_MEMORY,
    }
    for kind, limit in limits.items():
        with contextlib.suppress(ValueError, OSError):  # It is lower already.
            resource.setrlimit(kind, (limit, limit))


def _landlock(scratch: Path) -> None:
    """Have the kernel refuse writes and TCP too, for native code. See landlock(7)."""
    try:
        import ctypes
    except ImportError:
        return
    create, add_rule, restrict, no_new_privileges, path_beneath = 444, 445, 446, 38, 1
    libc, size = ctypes.CDLL(None), ctypes.c_size_t
    version = libc.syscall(create, None, size(0), 1)
    if version < 2:  # Absent, or so old that it forbids every rename across folders.
        return
    write_file = 0x2 | (0x4000 if version >= 3 else 0)
    write_all = write_file | 0x3FF0
    tcp, signals_and_sockets = 0x3 * (version >= 4), 0x3 * (version >= 6)
    handled = struct.pack("=QQQ", write_all, tcp, signals_and_sockets)
    rules = libc.syscall(create, handled, size(len(handled)), 0)
    for path, rights in ((str(scratch), write_all), (os.devnull, write_file)):
        rule = struct.pack("=Qi", rights, os.open(path, os.O_PATH))
        libc.syscall(add_rule, rules, path_beneath, rule, 0)
    libc.prctl(no_new_privileges, size(1), size(0), size(0), size(0))
    libc.syscall(restrict, rules, 0)
