"""The files that carry events from pytest to bug-hunter.

Only bug-hunter can redact a message. Events are therefore masked with a key that is never
written down: what a killed scan leaves in the temporary folder cannot be read.
"""

from __future__ import annotations

import hashlib
import json
import os
import struct
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterator

    Event = dict[str, Any]

SUFFIX = ".events"
_LENGTH = struct.Struct("<I")


def _mask(data: bytes, key: str, name: str, offset: int) -> bytes:
    pad = hashlib.shake_128(f"{key}/{name}/{offset}".encode()).digest(len(data))
    masked = int.from_bytes(data, "little") ^ int.from_bytes(pad, "little")
    return masked.to_bytes(len(data), "little")


class Writer:
    """Events reach the file before the next test starts, so a crash in a test loses none."""

    def __init__(self, folder: Path, key: str) -> None:
        self.path = folder / f"{time.time_ns()}-{os.getpid()}{SUFFIX}"
        self._name = self.path.name
        self._stream = self.path.open("xb", buffering=0)
        self._key = key
        self._offset = 0
        self._waiting: list[Event] = []
        # Tests replace `json.dumps`, and a test that forks leaves a second copy of this object.
        self._encode = json.JSONEncoder(separators=(",", ":")).encode
        self._getpid = os.getpid
        self._owner = os.getpid()

    def send(self, event: Event, *, wait: bool = False) -> None:
        """With `wait`, the event goes out with the next one, which saves a write."""
        self._waiting.append(event)
        if wait or self._getpid() != self._owner or self._stream.closed:
            return
        events, self._waiting = self._waiting, []
        data = _mask(self._encode(events).encode(), self._key, self._name, self._offset)
        try:
            self._offset += self._stream.write(_LENGTH.pack(len(data)) + data)
        except OSError:  # A full disk must not fail the tests. The last event will be missed.
            self.close()

    def close(self) -> None:
        self._stream.close()


def read(path: Path, key: str) -> Iterator[Event]:
    """The complete events of a file."""
    data, offset = path.read_bytes(), 0
    while offset + _LENGTH.size <= len(data):
        start = offset + _LENGTH.size
        end = start + _LENGTH.unpack_from(data, offset)[0]
        if end > len(data):
            return
        yield from json.loads(_mask(data[start:end], key, path.name, offset).decode())
        offset = end
