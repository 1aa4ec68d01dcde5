"""Which changed files have source code, and so need a reviewer."""

from collections.abc import Callable

from bug_hunter.change.file import ChangedFile
from bug_hunter.change.patching import NEW
from bug_hunter.core.files import UTF16_MARKS
from bug_hunter.languages.lookalikes import is_source_code


def has_code_to_read(file: ChangedFile, read: Callable[[str], bytes | None]) -> bool:
    """A deletion, a plain move or a new mode leaves nothing to read."""
    if file.status == "deleted":
        return False
    if file.skip_reason == "encrypted":
        has_text = True
    elif file.kind == "binary":  # git calls UTF-16 text binary too
        has_text = (read(file.path) or b"").startswith(UTF16_MARKS)
    else:
        has_text = file.kind == "text" and (file.is_new_code or any(p.hunks for p in file.parts))
    return has_text and is_source(file)


def is_source(file: ChangedFile) -> bool:
    return is_source_code(
        file.path,
        first_line=lambda: b"".join(file.first_lines(NEW, 1)),
        text=lambda: b"".join(file.known_lines.values()),
    )
