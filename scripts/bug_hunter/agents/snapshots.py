"""A read-only, redacted copy of the reviewed code, without the files that configure an agent."""

import os
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from bug_hunter.agents.protocol import AgentError
from bug_hunter.agents.workspace import Workspace
from bug_hunter.core.processes import scratch_folder

Overlay = Mapping[str, bytes | None]

# Settings, hooks, MCP servers, skills and instructions, at any depth and in any letter case.
_CLIENT_CONFIG = re.compile(
    r"(?:^|/)(?:\.git|\.bug-hunter|\.claude|\.claude-plugin|\.codex|\.agents|\.cursor|\.gemini"
    r"|\.mcp\.json|\.cursorrules|\.ignore|\.rgignore|\.gitignore|copilot-instructions\.md"
    r"|(?:claude|agents|gemini)(?:\.local|\.override)?\.md)(?:/|$)",
    re.IGNORECASE,
)
_ESCAPING = re.compile(r"(?:^|/)\.{0,2}(?:/|$)|[\0\\]|^[A-Za-z]:")


def is_allowed(name: str) -> bool:
    """A plain relative path that no client would load by itself."""
    return not (_CLIENT_CONFIG.search(name) or _ESCAPING.search(name))


class Snapshot(Workspace):
    """Files are read and redacted when asked for. Only `folder` and `write_to` write any."""

    def __init__(self, root: Path | None, overlay: Overlay, cleanup: ExitStack) -> None:
        super().__init__(root or Path())
        self._has_checkout, self._overlay, self._cleanup = root is not None, overlay, cleanup
        self._lock = threading.Lock()

    @cached_property
    def _paths(self) -> dict[str, None]:
        names = set(self._overlay)
        if self._has_checkout:
            names = names.union(super().paths()) - self.encrypted
        return dict.fromkeys(
            name
            for name in sorted(names)
            if self._overlay.get(name, b"") is not None and is_allowed(name)
        )

    def paths(self) -> list[str]:
        return list(self._paths)

    def raw(self, path: str) -> bytes | None:
        if path not in self._paths:
            return None
        return self._overlay[path] if path in self._overlay else super().raw(path)

    @property
    def folder(self) -> Path:
        with self._lock:
            return self._written

    @cached_property
    def _written(self) -> Path:
        """It is a temporary folder, so a client that looks upwards finds no project above it."""
        try:
            folder = self._cleanup.enter_context(scratch_folder()) / "code"
            self.write_to(folder)
        except OSError as error:
            raise AgentError("failed", f"cannot write the snapshot: {error.strerror}") from error
        return folder

    def write_to(self, folder: Path) -> None:
        folder.mkdir()
        # The overlay comes first, so that it wins where a file and a folder share a name.
        for path in sorted(self._paths, key=lambda path: path not in self._overlay):
            if (text := self.text(path)) is not None:
                _write_read_only(folder / path, text)


def _write_read_only(target: Path, text: str) -> None:
    # A diff file may name a path that cannot exist beside the checkout's. It is in the prompt.
    with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(target, "xb", opener=lambda name, flags: os.open(name, flags, 0o400)) as stream:
            stream.write(text.encode())


@contextmanager
def snapshot(root: Path | None, overlay: Overlay | None = None) -> Iterator[Snapshot]:
    """The checkout at `root`, if any, with `overlay` over it; None there removes a file."""
    with ExitStack() as cleanup:
        yield Snapshot(root, overlay or {}, cleanup)
