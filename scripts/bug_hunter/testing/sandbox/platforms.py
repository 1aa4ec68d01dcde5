"""The command line of each system's sandbox."""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bug_hunter.core import processes


class View(NamedTuple):
    """The files that a command sees. The innermost entry decides; what has none is absent."""

    readable: Sequence[Path]
    writable: Sequence[Path]
    hidden: Sequence[Path]


class Confinement(NamedTuple):
    view: View
    env: dict[str, str]
    cwd: Path
    temporary: Path
    checkout: Path
    copy: Path


class Platform(NamedTuple):
    name: str
    wrapper: Callable[[Confinement], list[str]]
    remedy: str = ""


def _bubblewrap(inside: Confinement) -> list[str]:
    view = inside.view
    empty, temporary = ["--tmpfs"], ["--bind", str(inside.temporary)]
    mounts = {Path("/tmp"): temporary}
    mounts |= {path: ["--ro-bind-try", str(path)] for path in view.readable}
    mounts |= {path: ["--bind", str(path)] for path in view.writable}
    (blank := inside.temporary.with_name("blank")).touch()
    hidden = [*view.hidden, *_sockets_in(view)]
    mounts |= {path: empty if path.is_dir() else ["--ro-bind", str(blank)] for path in hidden}
    around = (mounts[p] for p in (inside.checkout, *inside.checkout.parents) if p in mounts)
    if next(around, empty) in (empty, temporary):  # the checkout's place is ours to fill
        mounts |= dict(_links(inside.checkout, inside.copy, mounts))
    # Not from the command's own PATH, which starts with the reviewed project's programs.
    program = shutil.which("bwrap", path=os.defpath) or shutil.which("bwrap") or "/usr/bin/bwrap"
    return [
        program, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL",
        "--proc", "/proc", "--dev", "/dev",
        *(word for path in sorted(mounts) for word in (*mounts[path], str(path))),
        "--remount-ro", "/", "--chdir", str(inside.cwd), "--",
    ]  # fmt: skip


def _links(
    original: Path, copy: Path, mounts: Collection[Path]
) -> Iterator[tuple[Path, list[str]]]:
    """Editable installs and linked packages name the checkout. These lead them to the copy."""
    prefix = f"{original}{os.sep}"
    below = (name.removeprefix(prefix) for name in map(str, mounts) if name.startswith(prefix))
    taken = {name.partition(os.sep)[0] for name in below}
    for entry in copy.iterdir():
        if entry.name not in taken:
            yield original / entry.name, ["--symlink", str(entry)]
        elif original / entry.name not in mounts and entry.is_dir() and not entry.is_symlink():
            yield from _links(original / entry.name, entry, mounts)


def _sockets_in(view: View) -> Iterator[Path]:
    """A socket can be connected to even in a read-only folder."""
    table = Path("/proc/net/unix")
    names = re.findall(rb"(?m) \d+ (/.*)$", table.read_bytes()) if table.exists() else []
    for path in {Path(os.path.realpath(os.fsdecode(name))) for name in set(names)}:
        innermost = next((p for p in path.parents if p in view.readable or p in view.hidden), None)
        if innermost and innermost not in view.hidden and os.access(path, os.W_OK):
            yield path


# Nothing here reaches the keychain, the clipboard, launchd or another process's environment.
_SEATBELT = """\
(version 1)
(deny default)
(allow process-exec process-fork file-read-metadata pseudo-tty)
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.max") (sysctl-name-prefix "sysctl.") (sysctl-name-prefix "vm.")
  (sysctl-name "kern.argmax" "kern.boottime" "kern.hostname" "kern.ipc.somaxconn" "kern.ngroups"
    "kern.secure_kernel" "kern.usrstack64" "kern.version"))
(deny process-info*)
(allow signal process-info* (target same-sandbox))
(allow ipc-posix-sem ipc-posix-shm)
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.PowerManagement.control"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (literal "/dev/dtracehelper")
  (subpath "/dev/fd"))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))"""
_SEATBELT_RULES = {
    "readable": "(allow file-read* {0})\n(deny file-write* {0})",
    "writable": "(allow file-read* file-write* {0})\n"
    "(allow network-bind network-inbound (local unix-socket {0}))\n"
    "(allow network-outbound (remote unix-socket {0}))",
    "hidden": "(deny file-read* file-write* {0})",
}


def seatbelt_profile(view: View, listeners: str) -> str:
    """The last rule that matches wins. macOS has one loopback, so the ports in use are closed."""
    kinds = {path.resolve(): kind for kind, paths in view._asdict().items() for path in paths}
    files = (
        _SEATBELT_RULES[kinds[path]].format(
            f"(subpath {json.dumps(str(path), ensure_ascii=False)})"
        )
        for path in sorted(kinds)
    )
    ports = re.findall(r"(?m)^(?:tcp|udp)\S*\s+\d+\s+\d+\s+\S+\.(\d+)\s+\*\.\*", listeners)
    closed = (f'(deny network-outbound (remote ip "localhost:{p}"))' for p in sorted(set(ports)))
    return "\n".join([_SEATBELT, *files, *closed])


def _seatbelt(inside: Confinement) -> list[str]:
    listeners = processes.run(["/usr/sbin/netstat", "-an"], cwd=inside.cwd, timeout=30).stdout
    return ["/usr/bin/sandbox-exec", "-p", seatbelt_profile(inside.view, listeners)]


BUBBLEWRAP = Platform(
    "bubblewrap",
    _bubblewrap,
    "Install bubblewrap, and let it create user namespaces: Docker and Ubuntu's AppArmor forbid "
    "that by default.",
)
SEATBELT = Platform("sandbox-exec", _seatbelt, "Start bug-hunter outside any other sandbox.")
UNCONFINED = Platform("none (disposable machine)", lambda inside: [])


def native() -> Platform | None:
    return {"linux": BUBBLEWRAP, "darwin": SEATBELT}.get(sys.platform)
