"""Edits of the user's files by `apply`. Each is made for the reviewed code, so they are merged."""

import shutil
from collections.abc import Callable
from pathlib import Path

from bug_hunter.core.digests import digest
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import write_bytes
from bug_hunter.core.patches import Files, Reader, make_patch, merged, patched
from bug_hunter.core.state import state_dir, state_path
from bug_hunter.redaction import redact_diff
from bug_hunter.redaction.paths import on_disk, read_inside

_FOLDER = "applied"


class CheckoutEdits:
    """For each file that it writes, it keeps a patch that leads back, for the next `apply`."""

    def __init__(self, root: Path, review_id: str) -> None:
        self._root = root.resolve()
        self._undo_folder = state_path(self._root) / _FOLDER / digest(review_id)
        self._planned: dict[str, bytes | None] = {}

    def add(self, edit: Callable[[Reader], Files], replacing: Files | None = None) -> list[str]:
        """Plan an edit, and return the files that it changes. Raises ConflictError.

        `replacing` are earlier edits that this one may overwrite.
        """
        changed = {}
        for path, wanted in edit(self.original).items():
            self._require_plain(path)
            now = self._planned[path] if path in self._planned else read_inside(self._root, path)
            is_replaced = replacing is not None and replacing.get(path, ...) == now
            if (new := wanted if is_replaced else merged(self.original(path), now, wanted)) != now:
                changed[path] = new
        self._planned |= changed
        return list(changed)

    def original(self, path: str) -> bytes | None:
        """The file without our edits. If the user has edited it since, it is taken as it is."""
        now = read_inside(self._root, path)
        if not (undo := self._undo_file(path, now)).exists():
            return now
        files = patched({path: now}.get, undo.read_bytes(), "--unidiff-zero")
        return (files or {}).get(path, now)

    def write(self) -> None:
        for other in (state_dir(self._root) / _FOLDER).glob("*"):
            if other != self._undo_folder:
                shutil.rmtree(other)
        for path, content in self._planned.items():
            undo = make_patch({path: content}.get, {path: self.original(path)}, context=0)
            if redact_diff(undo) == undo:  # a secret that a fix removes must not live on here
                write_bytes(self._undo_file(path, content), undo)
            _replace(on_disk(self._root, path), content)

    def _undo_file(self, path: str, content: bytes | None) -> Path:
        return self._undo_folder / digest(ascii([path, content and digest(content)]))

    def _require_plain(self, path: str) -> None:
        target = on_disk(self._root, path)
        if target.resolve() != target or (target.exists() and not target.is_file()):
            raise InputError(f"{path} is not a regular file inside {self._root}")


def _replace(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink(missing_ok=True)
    else:
        write_bytes(path, content, keep_mode=True)
