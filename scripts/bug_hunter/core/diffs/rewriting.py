"""A file's diff, told again as the removal of all its old lines and the addition of all its new."""

from collections.abc import Sequence
from io import BytesIO

from bug_hunter.core.diffs.headers import quoted
from bug_hunter.core.diffs.model import FileDiff
from bug_hunter.core.diffs.parse import parse_diff


def rewriting(parts: Sequence[FileDiff], old: bytes, new: bytes) -> FileDiff:
    """One part for all of `parts`. It keeps the old name, on which a file's privacy may hang."""
    source, target = parts[0].old_path, parts[-1].path
    before, after = quoted(f"a/{source}"), quoted(f"b/{target}")
    header = f"diff --git {before} {after}\n"
    if source != target:
        verb = "copy" if parts[0].status == "copied" else "rename"
        header += f"{verb} from {quoted(source)}\n{verb} to {quoted(target)}\n"
    removed, added = _marked(b"-", old), _marked(b"+", new)
    header += f"--- {before}\n+++ {after}\n"
    header += f"@@ -{int(bool(removed))},{len(removed)} +1,{len(added)} @@\n"
    return parse_diff(b"".join([header.encode(), *removed, *added])).files[0]


def _marked(marker: bytes, text: bytes) -> list[bytes]:
    lines = [marker + line for line in BytesIO(text)]
    if lines and not text.endswith(b"\n"):
        lines[-1] += b"\n\\ No newline at end of file\n"
    return lines
