"""Copying an issue's attachments. One that cannot be had is noted, and the issue goes on."""

import re
from collections.abc import Sequence
from functools import partial
from os.path import normpath
from pathlib import Path, PurePosixPath
from typing import Any

from bug_hunter.change.encryption import encrypted_files
from bug_hunter.core.errors import BugHunterError, InputError
from bug_hunter.core.files import decode, read_inside, write_bytes
from bug_hunter.fix.config import FixConfig
from bug_hunter.fix.sources.issue import Attachment, as_list, as_text
from bug_hunter.fix.sources.protocol import Attached
from bug_hunter.fix.sources.remote import without_credentials
from bug_hunter.redaction import redact_text

MAX_ATTACHMENT_BYTES = 5 << 20  # what the models take
MAX_ATTACHMENTS = 10
_LONGEST_NAME = 80
_IMAGES = {
    rb"\x89PNG": ".png",
    rb"\xff\xd8\xff": ".jpg",
    rb"GIF8": ".gif",
    rb"RIFF.{4}WEBP": ".webp",
}


def save_attachments(
    attached: Sequence[Attached], folder: Path, config: FixConfig
) -> tuple[Attachment, ...]:
    saved = []
    for number, (name, read, description) in enumerate(attached, 1):
        name = _safe(name, config)
        label = _safe(description, config) or name
        try:
            if number > MAX_ATTACHMENTS:
                raise InputError(f"only the first {MAX_ATTACHMENTS} attachments are read")
            kind, path = _save(read(), folder / f"{number}-{_file_name(name)}", config)
            saved.append(Attachment(kind, str(path.absolute()), label))
        except BugHunterError as error:
            saved.append(Attachment(description=label, skipped=_safe(str(error), config)))
    return tuple(saved)


def check_size(size: int) -> None:
    if size > MAX_ATTACHMENT_BYTES:
        raise InputError(f"it is over the limit of {MAX_ATTACHMENT_BYTES >> 20} MiB")


def _safe(text: str, config: FixConfig) -> str:
    return redact_text(without_credentials(text, config))


def _file_name(name: str) -> str:
    last = PurePosixPath(name.replace("\\", "/")).name
    return re.sub(r"[^A-Za-z0-9._-]+", "_", last)[-_LONGEST_NAME:].rstrip(".") or "attachment"


def _save(data: bytes, path: Path, config: FixConfig) -> tuple[str, Path]:
    """Images as they are, and text redacted. Anything else could not be redacted."""
    check_size(len(data))
    for signature, suffix in _IMAGES.items():
        if re.match(signature, data, re.DOTALL):
            write_bytes(path.with_suffix(suffix), data)
            return "screenshot", path.with_suffix(suffix)
    if path.suffix.lower() in (*_IMAGES.values(), ".jpeg"):  # a login page, for one
        raise InputError("it is not the image that its name says")
    try:
        text = decode(data, path.name)
    except InputError:
        text = "\0"
    if "\0" in text:
        raise InputError("it is neither an image nor Unicode text")
    write_bytes(
        path, redact_text(without_credentials(text, config), path.name).encode(errors="replace")
    )
    return "file", path


def listed_attachments(value: object, places: Sequence[Path]) -> list[Attached]:
    """Those that an issue file or a cell names. They must lie in one of `places`."""
    attached = []
    for item in as_list(value):
        entry: dict[str, Any] = item if isinstance(item, dict) else {"path": item}
        if name := as_text(entry.get("path") or entry.get("url")):
            description = as_text(entry.get("description"))
            attached.append(Attached(name, partial(_read_local, name, places), description))
    return attached


def _read_local(name: str, places: Sequence[Path]) -> bytes:
    if re.match(r"\w+://", name):
        raise InputError("links in an issue are not followed")
    for place in places:
        wanted = Path(normpath(place / name.replace("\\", "/")))
        for top in filter(wanted.is_relative_to, places):
            relative = wanted.relative_to(top)
            is_hidden = any(part.startswith(".") for part in relative.parts)  # .env and the like
            is_hidden = is_hidden or relative.as_posix() in encrypted_files(top)
            if not is_hidden and (data := read_inside(top, relative.as_posix())) is not None:
                return data
    raise InputError("it is missing, hidden, encrypted, too large, a link, or outside the project")
