"""Copying an issue's attachments. One that cannot be read is listed with the reason."""

import re
from collections.abc import Sequence
from functools import partial
from os.path import normpath
from pathlib import Path, PurePosixPath
from typing import Any

from bug_hunter.change.encryption import encrypted_files
from bug_hunter.core.errors import BugHunterError, InputError
from bug_hunter.core.files import decode, write_bytes
from bug_hunter.fix.sources.issue import Attachment, as_list, as_text
from bug_hunter.fix.sources.protocol import AttachmentLink
from bug_hunter.redaction.paths import read_inside
from bug_hunter.redaction.scrub import scrubbed

MAX_ATTACHMENT_BYTES = 5 << 20  # the most that the model APIs accept
MAX_ATTACHMENTS = 10
_LONGEST_NAME = 80
_IMAGES = {
    rb"\x89PNG": ".png",
    rb"\xff\xd8\xff": ".jpg",
    rb"GIF8": ".gif",
    rb"RIFF.{4}WEBP": ".webp",
}


def save_attachments(
    attached: Sequence[AttachmentLink], folder: Path, credentials: Sequence[str]
) -> tuple[Attachment, ...]:
    saved, clean = [], partial(scrubbed, credentials=credentials)
    for number, (name, read, description) in enumerate(attached, 1):
        name = clean(name)
        label = clean(description) or name
        try:
            if number > MAX_ATTACHMENTS:
                raise InputError(f"only the first {MAX_ATTACHMENTS} attachments are read")
            kind, path = _save(read(), folder / f"{number}-{_file_name(name)}", credentials)
            saved.append(Attachment(kind, str(path.absolute()), label))
        except BugHunterError as error:
            saved.append(Attachment(description=label, skipped=clean(str(error))))
    return tuple(saved)


def check_size(size: int) -> None:
    if size > MAX_ATTACHMENT_BYTES:
        raise InputError(f"it is over the limit of {MAX_ATTACHMENT_BYTES >> 20} MiB")


def _file_name(name: str) -> str:
    last = PurePosixPath(name.replace("\\", "/")).name
    return re.sub(r"[^A-Za-z0-9._-]+", "_", last)[-_LONGEST_NAME:].rstrip(".") or "attachment"


def _save(data: bytes, path: Path, credentials: Sequence[str]) -> tuple[str, Path]:
    """Saves an image unchanged and text redacted. Other files cannot be redacted."""
    check_size(len(data))
    for signature, suffix in _IMAGES.items():
        if re.match(signature, data, re.DOTALL):
            write_bytes(path.with_suffix(suffix), data)
            return "screenshot", path.with_suffix(suffix)
    if path.suffix.lower() in (*_IMAGES.values(), ".jpeg"):  # it may be a login page
        raise InputError("it is not the image that its name says")
    try:
        text = decode(data, path.name)
    except InputError:
        text = "\0"
    if "\0" in text:
        raise InputError("it is neither an image nor Unicode text")
    write_bytes(path, scrubbed(text, credentials=credentials, path=path.name).encode())
    return "file", path


def listed_attachments(value: object, places: Sequence[Path]) -> list[AttachmentLink]:
    """The attachments that an issue file or a cell names. They must lie in one of `places`."""
    attached = []
    for item in as_list(value):
        entry: dict[str, Any] = item if isinstance(item, dict) else {"path": item}
        if name := as_text(entry.get("path") or entry.get("url")):
            description = as_text(entry.get("description"))
            attached.append(AttachmentLink(name, partial(_read_local, name, places), description))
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
