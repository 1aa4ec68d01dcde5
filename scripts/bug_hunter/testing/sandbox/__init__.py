"""Runs code that nobody has vouched for: the change under review, and a model's tests.

with open_sandbox(root, disposable=False) as sandbox:
    done = sandbox.run(["pytest"], cwd=copy, timeout=60, env=env, writable=[copy])
"""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from bug_hunter.core import processes
from bug_hunter.core.errors import InputError
from bug_hunter.testing.sandbox import platforms
from bug_hunter.testing.sandbox.caches import BuildCaches
from bug_hunter.testing.sandbox.forks import refuse_privileged_fork
from bug_hunter.testing.sandbox.home import private_environment
from bug_hunter.testing.sandbox.platforms import Confinement
from bug_hunter.testing.sandbox.visibility import Visibility, history_protected

_LEAST_FREE_BYTES = 256 << 20
# No core dumps, no file over 4 GiB, and 4,096 processes, for which dash has another letter.
_LIMITS = '{ ulimit -c 0; ulimit -f 8388608; ulimit -u 4096 || ulimit -p 4096; } 2>&-; exec "$@"'


class _DiskFullError(Exception):
    pass


class Sandbox:
    """Made by `open_sandbox`. Its runs share build caches, and may go on in several threads."""

    def __init__(
        self, root: Path, platform: platforms.Platform, scratch: Path, *, disposable: bool
    ) -> None:
        self.root, self.name, self.disposable = root.resolve(), platform.name, disposable
        self.confines = platform is not platforms.UNCONFINED
        self._platform, self._visibility = platform, Visibility(self.root)
        self._caches = BuildCaches(scratch)

    def add_repository(self, scratch: Path) -> None:
        """Let git work in the worktrees of a scratch repository, as in those of the checkout."""
        self._visibility.add_repository(scratch)

    def run(
        self,
        command: processes.Command,
        *,
        cwd: Path,
        timeout: float | None,
        env: Mapping[str, str],
        writable: Sequence[Path],
        readable: Sequence[Path] = (),
    ) -> processes.Finished:
        """The status is None if a limit on time, output or disk ended it; 127 if it is missing.

        Besides `writable` and `readable`, it sees `cwd`, the system, the tools on its PATH, and
        the packages that are installed in the checkout. It does not see the checkout's code.
        """
        is_bubblewrap = self._platform is platforms.BUBBLEWRAP
        with self.confinement(cwd, env, writable, readable) as inside:
            if os.name != "nt":
                words = ["/bin/sh", "-c", command] if isinstance(command, str) else command
                command = [*self._platform.wrapper(inside), "/bin/sh", "-c", _LIMITS, "sh", *words]
            try:
                return processes.run(
                    command,
                    # Started in the copy, bwrap itself could load a library from there.
                    cwd=inside.temporary if is_bubblewrap else cwd,
                    timeout=timeout,
                    env=inside.env,
                    max_output=processes.MAX_OUTPUT_BYTES,
                    supervised=not is_bubblewrap,  # which dies with us
                    watch=_disk_watcher([inside.temporary, cwd]),
                )
            except (processes.TooMuchOutputError, _DiskFullError) as error:
                return processes.Finished(None, "", f"It was ended because it {error}.", 0.0)

    @contextmanager
    def confinement(
        self,
        cwd: Path,
        env: Mapping[str, str],
        writable: Sequence[Path],
        readable: Sequence[Path] = (),
    ) -> Iterator[Confinement]:
        """What `run` enforces. An agent that has a sandbox of its own is given the same."""
        cwd, writable = cwd.resolve(), [path.resolve() for path in writable]
        copy = next((path for path in (*writable, *readable) if cwd.is_relative_to(path)), cwd)
        with (
            processes.scratch_folder() as scratch,
            self._caches.lent(cwd, writable, scratch / "home") as caches,
            history_protected(writable),
        ):
            own = [scratch, *writable, *caches.folders]
            view = self._visibility.view(env, cwd, own, readable)
            variables = private_environment(env, scratch) | caches.variables
            yield Confinement(view, variables, cwd, Path(variables["TMPDIR"]), self.root, copy)


def _disk_watcher(places: Sequence[Path]) -> Callable[[bytes], None]:
    floors = {place: min(_LEAST_FREE_BYTES, shutil.disk_usage(place).free // 2) for place in places}

    def check(_output: bytes) -> None:
        if any(p.exists() and shutil.disk_usage(p).free < floor for p, floor in floors.items()):
            raise _DiskFullError("was filling the disk")

    return check


@contextmanager
def open_sandbox(root: Path, *, disposable: bool) -> Iterator[Sandbox]:
    """For copies of the checkout `root`. Raises InputError where their code must not run."""
    refuse_privileged_fork()
    with processes.scratch_folder() as scratch:
        platform = platforms.native()
        problem = "this system has none that bug-hunter can use"
        if platform:
            sandbox = Sandbox(root, platform, scratch, disposable=disposable)
            problem = _problem(sandbox, platform, scratch)
        if problem and not disposable:
            raise InputError(
                f"running the change's code needs a sandbox, and {problem}",
                remedy=f"{platform.remedy if platform else ''} If this machine is thrown away "
                "afterwards and holds no secrets, pass --disposable-machine.".strip(),
            )
        yield Sandbox(root, platforms.UNCONFINED, scratch, disposable=True) if problem else sandbox


def _problem(sandbox: Sandbox, platform: platforms.Platform, scratch: Path) -> str:
    """Containers and AppArmor often deny a sandbox that is installed."""
    try:
        done = sandbox.run("exit 0", cwd=scratch, timeout=30, env={}, writable=[])
    except OSError:
        return f"{platform.name} is not installed"
    return "" if done.status == 0 else f"{platform.name} does not start here: {done.stderr.strip()}"
