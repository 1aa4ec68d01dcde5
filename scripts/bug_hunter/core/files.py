"""Reading users' files, and writing ours so that a crash leaves the old one or the new one."""

import codecs
import json
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from bug_hunter.core.errors import InputError

MAX_INPUT_BYTES = 1 << 30
MAX_SOURCE_BYTES = 8 << 20
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_PIECE_BYTES = 1 << 20


def source_name(source: Path | None) -> str:
    """An input's name for messages and artifacts, even if the name is not UTF-8."""
    return "standard input" if source is None else os.fsencode(source).decode(errors="replace")


def read_bytes(source: Path | None) -> bytes:
    """The content of a named input, or of standard input for None."""
    try:
        if source is None:
            return _read_all(sys.stdin.buffer, source, 0)
        _check_size(source, size := source.stat().st_size)
        with source.open("rb") as stream:
            return _read_all(stream, source, size)
    except OSError as error:
        raise InputError(f"cannot read {source_name(source)}: {error.strerror}") from error


def _read_all(stream: BinaryIO, source: Path | None, expected: int) -> bytes:
    """A pipe has no size, and one read up to the limit would reserve that much memory."""
    pieces, size = [], 0
    while piece := stream.read(max(expected - size, _PIECE_BYTES)):
        pieces.append(piece)
        _check_size(source, size := size + len(piece))
    return b"".join(pieces)


def _check_size(source: Path | None, size: int) -> None:
    if size > MAX_INPUT_BYTES:
        raise InputError(
            f"{source_name(source)} is over the limit of {MAX_INPUT_BYTES >> 20} MiB",
            remedy="Split it, and run each part on its own.",
        )


def decode(data: bytes, name: str) -> str:
    """The text of a UTF-8, UTF-16 or UTF-32 file, without its byte order mark."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name} is not valid {error.encoding} at byte {error.start}",
            remedy="Save it as UTF-8.",
        ) from error


def read_text(source: Path | None) -> str:
    return decode(read_bytes(source), source_name(source))


def read_regular_file(root: Path, relative: str) -> bytes | None:
    """A source file of an untrusted checkout.

    None if it is missing, over the size limit, not a regular file, part of `.git`, or reached
    through a symbolic link or `..`. `root` must be a resolved path.
    """
    try:
        info = os.lstat(f"{root}/{relative}")  # first, since it settles most cases cheaply
        if not stat.S_ISREG(info.st_mode) or info.st_size > MAX_SOURCE_BYTES:
            return None
        path = root / relative
        if path.resolve() != path or not path.is_relative_to(root):
            return None
        return None if ".git" in relative.lower().split("/") else path.read_bytes()
    except (OSError, ValueError, RuntimeError):  # a NUL in the name, a loop of links
        return None


@contextmanager
def open_output(target: Path | None) -> Iterator[BinaryIO]:
    """A stream that replaces `target` in one step once it is complete; stdout for None."""
    if target is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    try:
        if target.is_dir() and not target.is_symlink():
            raise InputError(f"cannot write {target}: it is a folder", remedy="Name a file.")
        if target.is_char_device() or target.is_fifo() or target == Path("/dev/stdout"):
            with target.open("wb") as stream:  # a rename would replace the device itself
                yield stream
        else:
            with _replacing(target) as stream:
                yield stream
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from error


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.urandom(4).hex()}.partial")
    try:
        with partial.open("xb") as stream:
            yield stream
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def remove_partials(target: Path) -> None:
    """Delete the partial files of killed writers. The caller's lock must keep other writers out."""
    for partial in target.parent.glob(f".{target.name}.*.partial"):
        partial.unlink(missing_ok=True)


def remove(path: Path) -> None:
    """Delete a file, a link or a whole folder, also one that holds read-only files."""
    from shutil import rmtree  # most commands need none of the modules that it loads

    if sys.platform == "win32":  # where a read-only file cannot be deleted
        for each in filter(Path.is_file, [path, *path.rglob("*")]):
            each.chmod(stat.S_IWRITE)
    if path.is_dir() and not path.is_symlink():
        rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def write_bytes(target: Path | None, data: bytes, *, keep_mode: bool = False) -> None:
    with open_output(target) as stream:
        if keep_mode and target and target.exists():  # before it holds what others may not read
            Path(stream.name).chmod(stat.S_IMODE(target.stat().st_mode))
        stream.write(data)


def write_text(target: Path | None, text: str) -> None:
    write_bytes(target, text.encode(errors="replace"))


def make_self_ignoring(folder: Path) -> None:
    """Create a folder whose content git does not see."""
    marker = folder / ".gitignore"
    if not marker.exists():
        write_text(marker, "*\n")
