"""A whole change: its diff, its files, and the checkout that they are in."""

from collections.abc import Collection
from functools import cached_property
from itertools import chain
from pathlib import Path

from bug_hunter.change.diff import Diff, FileDiff, parse_diff
from bug_hunter.change.encryption import decrypted_in, without_text
from bug_hunter.change.file import ChangedFile, Reader
from bug_hunter.core import git
from bug_hunter.core.config import CONFIG_NAME, is_config
from bug_hunter.core.contracts import ChangeSummary
from bug_hunter.core.files import UTF16_MARKS
from bug_hunter.core.terminal import printable
from bug_hunter.redaction import find_secrets, masked_path
from bug_hunter.redaction.paths import read_inside

_OWN_CONFIG = f", under a {CONFIG_NAME} that the change itself edits"
_SHORTEST_SECRET = 4


class Change:
    """An unredacted diff with the checkout around it. Nothing here may be written out as it is.

    With `distrust` (CI mode), the change cannot alter the settings of its own review.
    """

    def __init__(
        self,
        diff: Diff,
        description: str,
        root: Path | None,
        *,
        base: str | None = None,
        head: str | None = None,
        staged: bool = False,
        distrust: bool = False,
        read: Reader | None = None,
        commit: str | None = None,
        is_audit: bool = False,
    ) -> None:
        encrypted = decrypted_in(diff, root) if root else frozenset()
        self.encrypted = frozenset(map(masked_path, encrypted))  # their text is never read
        diff = without_text(diff, encrypted)
        self.diff, self.description, self.root = diff, description, root
        self.base, self.head, self.staged, self.distrust = base, head, staged, distrust
        self.commit = commit  # the new side, if that is neither work tree nor index
        self.is_audit = is_audit  # existing code, shown as if it were new
        read = self._without_encrypted(read or self.read_checkout)
        self.set_files([ChangedFile(parts, read) for parts in _by_file(diff)])

    def set_files(self, files: list[ChangedFile]) -> None:
        self.files, self.by_path = files, {file.path: file for file in files}

    def _without_encrypted(self, read: Reader) -> Reader:
        return lambda path: None if masked_path(path) in self.encrypted else read(path)

    def read_as_new(self, files: Collection[ChangedFile]) -> None:
        """Rewrite the diff so that it adds every line of these files."""
        renewed = {file: file.as_new_code() for file in files}
        chunks = {id(part): part.chunks() for part in self.diff.files}
        for file, new in renewed.items():
            if new is not file:
                chunks |= {id(part): [] for part in file.parts}
                chunks[id(file.parts[-1])] = new.parts[0].chunks()
        self.diff = parse_diff(b"".join(chain([self.diff.preamble], *chunks.values())))
        self.set_files([renewed.get(file, file) for file in self.files])

    @property
    def reviewable(self) -> list[ChangedFile]:
        return [file for file in self.files if not file.skip_reason and file.status != "deleted"]

    def read_checkout(self, path: str) -> bytes | None:
        if self.root is None or path in self.encrypted:
            return None
        if self.commit:
            name = f"{self.commit}:{path}"
            return git.read_blobs(self.root, [name]).get(name)
        return read_inside(self.root, path)

    def trusted_file(self, path: str) -> bytes | None:
        """A file of settings or rules. If the change is distrusted, this is the base's version."""
        if self.distrust and (key := path.casefold()) in self._before:
            before = self._before[key]
            return before.old_text if before else None
        if self.root and is_config(path):  # it is obeyed even if git stores it encrypted
            return read_inside(self.root, path)
        return self.read_checkout(path)

    def trusted_files(self, folder: str) -> dict[str, bytes]:
        """`trusted_file` for everything in a folder, or for one file."""
        if self.root is None or not (top := self.root / folder).resolve().is_relative_to(self.root):
            return {}
        paths = {path.relative_to(self.root).as_posix() for path in [top, *top.rglob("*")]}
        paths |= {f.old_path for f in self.files if Path(f.old_path).is_relative_to(folder)}
        return {p: text for p in sorted(paths) if (text := self.trusted_file(p)) is not None}

    @cached_property
    def _before(self) -> dict[str, ChangedFile | None]:
        """Each touched path and the file that had it. Some file systems ignore letter case."""
        before: dict[str, ChangedFile | None] = {file.path.casefold(): None for file in self.files}
        return before | {f.old_path.casefold(): f for f in self.files if f.status != "added"}

    def _has_code_to_read(self, file: ChangedFile) -> bool:
        """A deletion, a plain move or a new mode leaves nothing to read."""
        if file.status == "deleted":
            return False
        if file.skip_reason == "encrypted":
            has_text = True
        elif file.kind == "binary":  # git calls UTF-16 text binary too
            has_text = (self.read_checkout(file.path) or b"").startswith(UTF16_MARKS)
        else:
            is_edited = file.is_new_code or any(part.hunks for part in file.parts)
            has_text = file.kind == "text" and is_edited
        return has_text and file.is_source

    def summary(self) -> ChangeSummary:
        hunks = [hunk for file in self.diff.files for hunk in file.hunks]
        edits_config = any(map(is_config, self._before)) and not self.distrust
        summary: ChangeSummary = {
            "description": printable(self.description) + (_OWN_CONFIG if edits_config else ""),
            "base": self.base,
            "head": self.head,
            "files": [printable(file.path) for file in self.files],
            "source": [printable(file.path) for file in self.files if self._has_code_to_read(file)],
            "added": sum(hunk.new_count - hunk.context_count for hunk in hunks),
            "removed": sum(hunk.old_count - hunk.context_count for hunk in hunks),
            "skipped": [
                {"file": printable(file.path), "reason": file.skip_reason}
                for file in self.files
                if file.skip_reason
            ],
        }
        return {**summary, "audit": True} if self.is_audit else summary


def secrets_in(diff: Diff, redacted: Diff) -> set[str]:
    """What redaction took out. A reviewer may quote it with nothing around it to give it away."""
    values: set[str] = set()
    for file, clean in zip(diff.files, redacted.files, strict=True):
        for hunk, clean_hunk in zip(file.hunks, clean.hunks, strict=True):
            if bytes(hunk.raw) != bytes(clean_hunk.raw):
                text = b"".join(line.text for line in hunk.lines()).decode(errors="replace")
                values.update(secret.value for secret in find_secrets(text, file.path))
    return {value for value in values if len(value) >= _SHORTEST_SECRET}


def _by_file(diff: Diff) -> list[list[FileDiff]]:
    files: list[list[FileDiff]] = []
    latest: dict[str, list[FileDiff]] = {}
    for part in diff.files:
        parts = None if part.status == "copied" else latest.get(part.old_path)
        # In one commit, `a` to `b` and `b` to `c` are two files; in a series they are one.
        if parts and part.status == "renamed" and parts[-1].status == "renamed":
            parts = parts if diff.preamble else None
        if parts:
            del latest[part.old_path]
        else:
            files.append(parts := [])
        parts.append(part)
        latest[part.path] = parts
    return files
