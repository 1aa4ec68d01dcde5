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
from bug_hunter.reviewers.models.options import Effort

_BUILT_IN = {"security": SECURITY, "logic": LOGIC, "performance": PERFORMANCE}
_LEAD = "logic"
_ASSIGNMENT = re.compile(r"([\w-]+)=(.*)", re.DOTALL)


class Persona(NamedTuple):
    key: str
    name: str
    remit: Sequence[FindingType]
    brief: str
    paths: Sequence[str] = ()
    passes: int | None = None
    backend: str | None = None  # named by the config, so it needs approval
    instructions: str = ""  # the user's own, after the built-in brief
    is_lead: bool = False  # it looks for every kind of bug, since it may be the only reader
    lead: "Persona | None" = None  # where that one reads, this one reads only what holds a cue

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


def panel_of(
    settings: Mapping[str, Any], change: Change, effort: Effort, typed: Sequence[str] | None = None
) -> list[tuple[Persona, list[str]]]:
    """Who reads at this effort, and on which of the `typed` back ends. An agent names none."""
    personas = _personas_of(settings, change)
    specs = _backends_for(personas, typed or ())
    personas = [each for each in personas if typed is None or specs[each.key]]
    if effort == "low":
        personas = [_all_in_one(personas)]
    elif effort == "normal":
        personas = _with_lead(personas)
    return [(each, specs[each.key]) for each in personas]


def _with_lead(personas: list[Persona]) -> list[Persona]:
    """No cue tells what a user's own instructions apply to, so such a persona reads everything."""
    if not (lead := next((each for each in personas if each.key == _LEAD), None)):
        return personas

    def in_role(persona: Persona) -> Persona:
        if persona is lead:
            return persona._replace(is_lead=True)
        is_specialist = "logic" not in persona.remit and not (persona.instructions or persona.paths)
        return persona._replace(lead=lead) if is_specialist else persona

    return list(map(in_role, personas))


def _all_in_one(personas: list[Persona]) -> Persona:
    first = min(personas, key=lambda each: each.key != _LEAD)
    instructions = (
        f"In {', '.join(each.paths)}: {each.instructions}" if each.paths else each.instructions
        for each in personas
        if each.instructions
    )
    paths = [path for each in personas for path in each.paths]
    return first._replace(
        remit=list(dict.fromkeys(kind for each in (first, *personas) for kind in each.remit)),
        instructions="\n\n".join(instructions),
        paths=paths if all(each.paths for each in personas) else (),
        is_lead=True,
    )


def _personas_of(settings: Mapping[str, Any], change: Change) -> list[Persona]:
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
    from_file = _prompt_file(entry["prompt_file"], change) if entry.get("prompt_file") else ""
    instructions = f"{from_file}\n{entry.get('prompt', '')}".strip()
    if not (known or instructions):
        raise InputError(f"{CONFIG_NAME}: the persona {key!r} needs a `prompt` or a `prompt_file`")
    return Persona(
        key,
        entry.get("name", known.name if known else key),
        entry.get("remit", known.remit if known else FINDING_TYPES),
        read_text(BUNDLE / "subskills/personas" / f"{key}.md") if known else "",
        entry.get("paths", ()),
        entry["passes"],
        entry.get("backend"),
        instructions,
    )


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


def _backends_for(personas: Sequence[Persona], typed: Sequence[str]) -> dict[str, list[str]]:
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
