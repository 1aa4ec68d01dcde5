"""What `begin` inserts into agents' files. Each kind can add itself to a text and remove itself."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from json import dumps
from typing import Any, Protocol

from bug_hunter.core.digests import digest
from bug_hunter.core.errors import InputError
from bug_hunter.integrations.install.json_editing import SYNTAX_REMEDY, Document, Node, newline_of
from bug_hunter.integrations.invocation import HOOK_ENTRY

SERVER = "bug-hunter"
TAG = "# added by bug-hunter begin"
_EMPTY_OBJECT = "{}\n"
# These notes are stored: do not reword them.
_ADDED_VERSION, _HAD_HOOKS = "added the version", "had hooks without a version"
_SIGNATURE = re.compile(r"(.*)<!-- bug-hunter begin (\w+) -->\n", re.DOTALL)


@dataclass
class EditedFile:
    """A file being edited. `notes` are stored facts that undoing cannot read from the text."""

    name: str
    text: str
    notes: set[str]


class Insertion(Protocol):
    def add(self, file: EditedFile) -> str: ...

    def remove(self, file: EditedFile) -> str: ...


@dataclass(frozen=True)
class SignedFile:
    """A whole file, signed with a digest. Once the user has edited it, it is left alone."""

    body: str

    def add(self, file: EditedFile) -> str:
        signed = f"{self.body}<!-- bug-hunter begin {_digest(self.body)} -->\n"
        return self.remove(file) or signed

    def remove(self, file: EditedFile) -> str:
        found = _SIGNATURE.fullmatch(file.text.replace("\r\n", "\n"))
        return "" if found and found[2] == _digest(found[1]) else file.text


def _digest(body: str) -> str:
    return digest(body.encode(errors="replace"), 12)


def without_our_lines(text: str) -> str:
    """Removes each tagged line with the line break before it, so the file ends as it did."""
    ours = rf"\r?\n[^\r\n]*{TAG}(?![^\r\n])"
    return re.sub(r"\A\r?\n", "", re.sub(ours, "", f"\n{text}"))


@dataclass(frozen=True)
class TomlServer:
    """The MCP server in Codex's config."""

    command: Sequence[str]

    def add(self, file: EditedFile) -> str:
        servers = _toml(file.text, file.name).get("mcp_servers", {})
        if isinstance(servers, Mapping) and SERVER in servers:
            return self._updated(file.text)
        text = file.text.rstrip("\r\n")
        newline = newline_of(file.text)
        lines = [f"[mcp_servers.{SERVER}]", *self._settings().values()]
        block = newline.join(f"{line} {TAG}" for line in lines)
        ending = file.text[len(text) :]
        merged = (f"{text}{newline}{block}" if text else f"{block}{newline}") + ending
        _toml(merged, f"{file.name}, with a table for bug-hunter,")
        return merged

    def _settings(self) -> dict[str, str]:
        values = {"command": self.command[0], "args": self.command[1:]}
        return {key: f"{key} = {dumps(value, ensure_ascii=False)}" for key, value in values.items()}

    def _updated(self, text: str) -> str:
        """Points the entry at this installation, unless the user has added arguments to it."""
        if f'"mcp"] {TAG}' not in text:
            return text
        ours = rf"(?m)^(command|args) = .* {TAG}"
        return re.sub(ours, lambda line: f"{self._settings()[line[1]]} {TAG}", text)

    def remove(self, file: EditedFile) -> str:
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
            remedy=SYNTAX_REMEDY,
        ) from error


@dataclass(frozen=True)
class Hooks:
    entries: Mapping[str, Mapping[str, Any]]  # by event
    version: int | None = None  # Cursor wants one

    def add(self, file: EditedFile) -> str:
        document = _parse_and_note_empty(
            file, [("hooks",), *(("hooks", event) for event in self.entries)]
        )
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

    def remove(self, file: EditedFile) -> str:
        if "bug_hunter" not in file.text:
            return file.text
        document = Document(file.text, file.name)
        for path in reversed([("hooks", event) for event in self.entries]):
            if _remove_hooks(document, path):
                _remove_if_empty(document, path, file)
        # Hooks that the user has added since rely on the version.
        is_unneeded = _ADDED_VERSION in file.notes and not _has_hooks(document)
        if (version := document.find(["version"])) and (is_unneeded or _HAD_HOOKS in file.notes):
            document.remove(document.root, version)
        return _final_text(document, file)


def _has_hooks(document: Document) -> bool:
    return bool((hooks := document.find(["hooks"])) and hooks.children)


def _our_hooks(event: Node | None) -> list[tuple[Node, Node]]:
    """Pairs of a list and our hook in it. Cursor lists hooks directly, the others in groups."""
    if event is None:
        return []
    lists = [event, *filter(None, (group.child("hooks") for group in event.children))]
    return [(each, hook) for each in lists for hook in each.children if _is_our_hook(hook.value)]


def _is_our_hook(value: object) -> bool:
    return isinstance(value, dict) and HOOK_ENTRY in str(value.get("command"))


def _remove_hooks(document: Document, path: Sequence[str]) -> bool:
    """Also removes our hook's group, unless the user has added a hook to that."""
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
    """The MCP server in a JSON config. An entry that the user wrote or changed is left alone."""

    command: Sequence[str]

    def add(self, file: EditedFile) -> str:
        document = _parse_and_note_empty(file, [("mcpServers",)])
        wanted = {"command": self.command[0], "args": list(self.command[1:])}
        servers = document.container(["mcpServers"])
        if entry := servers.child(SERVER):
            if entry.value == wanted or not _is_our_server(entry.value):
                return file.text
            document.remove(servers, entry)
        document.append(document.container(["mcpServers"]), wanted, SERVER)
        return document.text

    def remove(self, file: EditedFile) -> str:
        if SERVER not in file.text:
            return file.text
        document = Document(file.text, file.name)
        entry = document.find(["mcpServers", SERVER])
        if not (entry and _is_our_server(entry.value)):
            return file.text
        document.remove(document.container(["mcpServers"]), entry)
        _remove_if_empty(document, ("mcpServers",), file)
        return _final_text(document, file)


def _is_our_server(value: object) -> bool:
    match value:
        case {"command": _, "args": [*_, str(program), "mcp"], **others} if not others:
            return program.endswith(("bug_hunter", "run.py"))
    return False


def _parse_and_note_empty(file: EditedFile, paths: Sequence[tuple[str, ...]]) -> Document:
    """Parses the file, and notes which containers were empty, so that undoing keeps them."""
    if not file.text.strip():
        return Document(_EMPTY_OBJECT + file.text, file.name)
    document = Document(file.text, file.name)
    for path in [(), *paths]:
        if (node := document.find(path)) and not node.children:
            file.notes.add(_was_empty_note(path))
    return document


def _was_empty_note(path: Sequence[str]) -> str:
    return f"was empty: /{'/'.join(path)}"


def _remove_if_empty(document: Document, path: tuple[str, ...], file: EditedFile) -> None:
    node = document.find(path)
    if path and node and _is_empty(document, node) and _was_empty_note(path) not in file.notes:
        document.remove(document.container(path[:-1]), node)
        _remove_if_empty(document, path[:-1], file)


def _is_empty(document: Document, node: Node) -> bool:
    """Whether it holds nothing, not even a comment."""
    return not document.text[node.opening + 1 : node.end - 1].strip()


def _final_text(document: Document, file: EditedFile) -> str:
    """The edited text, without the outer braces if we added them and they are empty again."""
    is_emptied = document.text != file.text and document.text.strip() == _EMPTY_OBJECT.strip()
    if is_emptied and _was_empty_note(()) not in file.notes:
        return document.text.removeprefix(_EMPTY_OBJECT)
    return document.text
