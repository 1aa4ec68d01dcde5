"""The kinds of thing that `begin` puts into a file. Each is a pair of functions on its text."""

import hashlib
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from json import dumps
from typing import Any, Protocol

from bug_hunter.core.errors import InputError
from bug_hunter.integrations.install.json_editing import Document, Node, newline_of
from bug_hunter.integrations.invocation import HOOK_ENTRY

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


_SEED = "{}\n"
_ADDED_VERSION, _HAD_HOOKS = "added the version", "had hooks without a version"


@dataclass(frozen=True)
class Hooks:
    entries: Mapping[str, Mapping[str, Any]]  # by event
    version: int | None = None  # Cursor wants one

    def add(self, file: File) -> str:
        document = _opened(file, [("hooks",), *(("hooks", event) for event in self.entries)])
        if self.version and not document.container(()).child("version"):
            file.notes.add(_HAD_HOOKS if _has_hooks(document) else _ADDED_VERSION)
            document.append(document.root, self.version, "version")
        for event, entry in self.entries.items():
            path = ("hooks", event)
            command = entry.get("hooks", [entry])[0]["command"]
            found = _our_hooks(document.container(path, list))
            if [hook.value["command"] for _, hook in found] != [command]:
                _remove_hooks(document, path)
                document.append(document.container(path, list), entry)
        return document.text

    def remove(self, file: File) -> str:
        if "bug_hunter" not in file.text:
            return file.text
        document = Document(file.text, file.name)
        for path in reversed([("hooks", event) for event in self.entries]):
            if _remove_hooks(document, path):
                _prune(document, path, file)
        # Hooks that the user has added since rely on the version.
        is_spare = _ADDED_VERSION in file.notes and not _has_hooks(document)
        if (version := document.find(["version"])) and (is_spare or _HAD_HOOKS in file.notes):
            document.remove(document.root, version)
        return _closed(document, file)


def _has_hooks(document: Document) -> bool:
    return bool((hooks := document.find(["hooks"])) and hooks.children)


def _our_hooks(event: Node | None) -> list[tuple[Node, Node]]:
    """Each with the list that holds it: Cursor's stand alone, the others' in groups."""
    if event is None:
        return []
    lists = [event, *filter(None, (group.child("hooks") for group in event.children))]
    return [(each, hook) for each in lists for hook in each.children if _is_our_hook(hook.value)]


def _is_our_hook(value: object) -> bool:
    return isinstance(value, dict) and HOOK_ENTRY in str(value.get("command"))


def _remove_hooks(document: Document, path: Sequence[str]) -> bool:
    """A group goes with our hook, unless the user has added one of their own to it."""
    removed = False
    while (event := document.find(path)) and (found := _our_hooks(event)):
        holder, hook = found[-1]
        if holder is not event and len(holder.children) == 1:
            holder, hook = event, next(g for g in event.children if g.child("hooks") is holder)
        document.remove(holder, hook)
        removed = True
    return removed


@dataclass(frozen=True)
class JsonServer:
    """An entry that the user wrote, or gave arguments, is left as it is."""

    command: Sequence[str]

    def add(self, file: File) -> str:
        document = _opened(file, [("mcpServers",)])
        wanted = {"command": self.command[0], "args": list(self.command[1:])}
        servers = document.container(["mcpServers"])
        if entry := servers.child(SERVER):
            if entry.value == wanted or not _is_our_server(entry.value):
                return file.text
            document.remove(servers, entry)
        document.append(document.container(["mcpServers"]), wanted, SERVER)
        return document.text

    def remove(self, file: File) -> str:
        if SERVER not in file.text:
            return file.text
        document = Document(file.text, file.name)
        entry = document.find(["mcpServers", SERVER])
        if not (entry and _is_our_server(entry.value)):
            return file.text
        document.remove(document.container(["mcpServers"]), entry)
        _prune(document, ("mcpServers",), file)
        return _closed(document, file)


def _is_our_server(value: object) -> bool:
    match value:
        case {"command": _, "args": [*_, str(program), "mcp"], **others} if not others:
            return program.endswith(("bug_hunter", "run.py"))
    return False


def _opened(file: File, paths: Sequence[tuple[str, ...]]) -> Document:
    """Notes what is empty before we fill it, which undoing must then leave."""
    if not file.text.strip():
        return Document(_SEED + file.text, file.name)
    document = Document(file.text, file.name)
    for path in [(), *paths]:
        if (node := document.find(path)) and not node.children:
            file.notes.add(_was_empty(path))
    return document


def _was_empty(path: Sequence[str]) -> str:
    return f"was empty: /{'/'.join(path)}"


def _prune(document: Document, path: tuple[str, ...], file: File) -> None:
    node = document.find(path)
    if path and node and _is_bare(document, node) and _was_empty(path) not in file.notes:
        document.remove(document.container(path[:-1]), node)
        _prune(document, path[:-1], file)


def _is_bare(document: Document, node: Node) -> bool:
    """With nothing in it, not even a comment."""
    return not document.text[node.opening + 1 : node.end - 1].strip()


def _closed(document: Document, file: File) -> str:
    is_seed = document.text != file.text and document.text.strip() == _SEED.strip()
    if is_seed and _was_empty(()) not in file.notes:
        return document.text.removeprefix(_SEED)
    return document.text
