"""The kinds of thing that `begin` puts into a file. Each is a pair of functions on its text."""

import hashlib
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from json import dumps
from typing import Any, Protocol

from bug_hunter.core.errors import InputError
from bug_hunter.integrations.begin.json_editing import newline_of

SERVER = "bug-hunter"
TAG = "# added by bug-hunter begin"
_SIGNATURE = re.compile(r"(.*)<!-- bug-hunter begin (\w+) -->\n", re.DOTALL)


@dataclass
class File:
    """`notes` last from `begin` to its undoing. They say what the text alone cannot."""

    name: str
    text: str
    notes: set[str]


class Part(Protocol):
    def add(self, file: File) -> str: ...

    def remove(self, file: File) -> str: ...


@dataclass(frozen=True)
class Page:
    """A whole file of ours. Once the user has edited it, it is theirs."""

    body: str

    def add(self, file: File) -> str:
        signed = f"{self.body}<!-- bug-hunter begin {_digest(self.body)} -->\n"
        return self.remove(file) or signed

    def remove(self, file: File) -> str:
        found = _SIGNATURE.fullmatch(file.text.replace("\r\n", "\n"))
        return "" if found and found[2] == _digest(found[1]) else file.text


def _digest(body: str) -> str:
    return hashlib.sha256(body.encode(errors="replace")).hexdigest()[:12]


def without_our_lines(text: str) -> str:
    """Each goes with the line break before it, and so a last line keeps or lacks its own."""
    ours = rf"\r?\n[^\r\n]*{TAG}(?![^\r\n])"
    return re.sub(r"\A\r?\n", "", re.sub(ours, "", f"\n{text}"))


@dataclass(frozen=True)
class TomlServer:
    """The MCP server in Codex's config."""

    command: Sequence[str]

    def add(self, file: File) -> str:
        servers = _toml(file.text, file.name).get("mcp_servers", {})
        if isinstance(servers, Mapping) and SERVER in servers:
            return self._updated(file.text)
        text = file.text.rstrip("\r\n")
        newline = newline_of(file.text)
        lines = [f"[mcp_servers.{SERVER}]", *self._settings().values()]
        block = newline.join(f"{line} {TAG}" for line in lines)
        merged = (f"{text}{newline}{block}" if text else f"{block}{newline}") + file.text[
            len(text) :
        ]
        _toml(merged, f"{file.name}, with a table for bug-hunter,")
        return merged

    def _settings(self) -> dict[str, str]:
        values = {"command": self.command[0], "args": self.command[1:]}
        return {key: f"{key} = {dumps(value, ensure_ascii=False)}" for key, value in values.items()}

    def _updated(self, text: str) -> str:
        """A moved installation is followed, unless the user has given the server arguments."""
        if f'"mcp"] {TAG}' not in text:
            return text
        ours = rf"(?m)^(command|args) = .* {TAG}"
        return re.sub(ours, lambda line: f"{self._settings()[line[1]]} {TAG}", text)

    def remove(self, file: File) -> str:
        if TAG not in file.text:
            return file.text
        server = _toml(file.text, file.name).get("mcp_servers", {}).get(SERVER, {})
        # Keys that the user added would fall into the table above.
        is_ours = server.keys() == self._settings().keys() and f'"mcp"] {TAG}' in file.text
        return without_our_lines(file.text) if is_ours else file.text


def _toml(text: str, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name} is not valid TOML: {error}",
            remedy="Mend it, and run this again. No file was changed.",
        ) from error
