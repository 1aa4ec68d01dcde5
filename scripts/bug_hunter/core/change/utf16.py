"""Text that Windows tools saved as UTF-16. git calls it binary, and shows no lines of it."""

from collections.abc import Iterator

from bug_hunter.core import git
from bug_hunter.core.change.file import ChangedFile
from bug_hunter.core.change.model import Change
from bug_hunter.core.diffs import parse_diff
from bug_hunter.core.files import UTF16_MARKS


def utf16_files(change: Change) -> Iterator[ChangedFile]:
    """Each such file of the change, as if its old text had been replaced by its new, in UTF-8."""
    for file in change.files:
        new = change.read_checkout(file.path) if file.kind == "binary" else None
        if new and new.startswith(UTF16_MARKS) and (added := _lines(new)):
            removed = _lines(_in_base(change, file.old_path))
            hunk = f"@@ -{int(bool(removed))},{len(removed)} +1,{len(added)} @@\n"
            body = [*(f"-{line}\n" for line in removed), *(f"+{line}\n" for line in added)]
            (part,) = parse_diff(f"--- a\n+++ a\n{hunk}{''.join(body)}".encode()).files
            yield ChangedFile(
                [part._replace(path=file.path, old_path=file.old_path)], lambda _: None
            )


def _in_base(change: Change, path: str) -> bytes:
    name = f"{change.base}:{path}"
    return (
        git.read_blobs(change.root, [name]).get(name, b"") if change.root and change.base else b""
    )


def _lines(data: bytes) -> list[str]:
    text = data.decode("utf-16", "replace")
    return text.removesuffix("\n").split("\n") if text else []
