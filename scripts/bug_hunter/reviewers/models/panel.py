"""Who reviews: the personas, and the back end that answers for each."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bug_hunter.change.model import Change
from bug_hunter.change.skipping import matches
from bug_hunter.core.config import CONFIG_NAME
from bug_hunter.core.contracts import (
    FINDING_TYPES,
    LOGIC,
    PERFORMANCE,
    SECURITY,
    FindingType,
    ReviewerRecord,
)
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import decode, read_text
from bug_hunter.core.resources import BUNDLE

_BUILT_IN = {"security": SECURITY, "logic": LOGIC, "performance": PERFORMANCE}
_ASSIGNMENT = re.compile(r"([\w-]+)=(.*)", re.DOTALL)


class Persona(NamedTuple):
    key: str
    name: str
    remit: Sequence[FindingType]
    brief: str
    paths: Sequence[str] = ()
    passes: int | None = None
    backend: str | None = None  # named by the config, so it needs approval

    def reads(self, path: str) -> bool:
        return not self.paths or matches(path, self.paths)


def record_of(agent: str, remit: Sequence[FindingType], files: Sequence[str]) -> ReviewerRecord:
    return {
        "name": agent,
        "kind": "model",
        "remit": sorted(remit),
        "files": sorted(files),
        "status": "ok",
    }


def personas_of(settings: Mapping[str, Any], change: Change) -> list[Persona]:
    """The built-in personas as the config leaves them, then its own."""
    configured = {key.lower(): each for key, each in settings.get("personas", {}).items()}
    entries: dict[str, Mapping[str, Any]] = {key: {} for key in _BUILT_IN}
    entries |= configured
    personas = [
        _persona(key, {"passes": settings.get("passes"), **entry}, change)
        for key, entry in entries.items()
        if entry.get("enabled", True)
    ]
    if not personas:
        raise InputError(f"{CONFIG_NAME} switches off every persona, so no model would review")
    if len({persona.name.lower() for persona in personas}) < len(personas):
        raise InputError(f"{CONFIG_NAME} gives two personas the same name")
    return personas


def _persona(key: str, entry: Mapping[str, Any], change: Change) -> Persona:
    known = _BUILT_IN.get(key)
    return Persona(
        key,
        entry.get("name", known.name if known else key),
        entry.get("remit", known.remit if known else FINDING_TYPES),
        _brief(key, entry, change),
        entry.get("paths", ()),
        entry["passes"],
        entry.get("backend"),
    )


def _brief(key: str, entry: Mapping[str, Any], change: Change) -> str:
    """A persona's instructions. Those in the config are added to the built-in ones."""
    texts = [read_text(BUNDLE / "subskills/personas" / f"{key}.md")] if key in _BUILT_IN else []
    if path := entry.get("prompt_file"):
        texts.append(_prompt_file(path, change))
    texts.append(entry.get("prompt", ""))
    if not (brief := "\n".join(texts).strip()):
        raise InputError(f"{CONFIG_NAME}: the persona {key!r} needs a `prompt` or a `prompt_file`")
    return brief


def _prompt_file(path: str, change: Change) -> str:
    from bug_hunter.agents.workspace import listed_files, shown

    path = path.replace("\\", "/").removeprefix("./")
    # An ignored file, such as `.env`, must not reach a model by being called a prompt.
    is_listed = path in change.by_path or (change.root and path in listed_files(change.root))
    if not is_listed or (data := change.trusted_file(path)) is None:
        raise InputError(
            f"{CONFIG_NAME}: the prompt_file {path} is missing, or git ignores it",
            remedy="In CI mode it must be in the base of the change.",
        )
    return shown(decode(data, path).replace("\r\n", "\n").encode(), path) or ""


def split_assignment(typed: str) -> tuple[str | None, str]:
    """`security=claude` gives one persona its back end; `claude` is for them all."""
    found = _ASSIGNMENT.fullmatch(typed)
    return (found[1].lower(), found[2]) if found else (None, typed)


def backends_for(personas: Sequence[Persona], typed: Sequence[str]) -> dict[str, list[str]]:
    """Each persona's back ends: its own from the flags, else from the config, else the common."""
    chosen: dict[str | None, list[str]] = {}
    for key, spec in map(split_assignment, typed):
        chosen.setdefault(key, []).append(spec)
    keys = [persona.key for persona in personas]
    if unknown := [key for key in chosen if key and key not in keys]:
        raise InputError(
            f"there is no persona {unknown[0]!r}", remedy=f"The personas are: {', '.join(keys)}."
        )
    for_all = chosen.get(None, [])
    return {
        each.key: chosen.get(each.key) or ([each.backend] if each.backend and for_all else for_all)
        for each in personas
    }
