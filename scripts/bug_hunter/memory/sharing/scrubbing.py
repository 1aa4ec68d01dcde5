"""Taking secrets and the paths of a machine out of text that will travel."""

import re
from collections.abc import Sequence
from pathlib import Path

from bug_hunter.core.redaction import redact_many, redact_text

_START = r"(?:file://|(?<![\w.…/\\)\]}~-])|(?<=\\[nt]))"
_PART = r"""[^\s/\\'"`<>|:;,()\[\]{}]+"""
_STEP = rf"(?:/|\\+){_PART}"
_DRIVE = r"/?[A-Za-z]:"
_SYSTEM_FOLDERS = (
    "home|Users|root|tmp|var|private|usr|opt|etc|srv|mnt|media|nix|Volumes|Library"
    "|builds?|github|workspaces?|__w"
)
# Code and the names of tests are full of routes such as /users/7, which must stay as they are.
_PERSONAL = re.compile(rf"{_START}(?:/home|/Users|{_DRIVE}\\+Users)(?:{_STEP}){{2,}}")
_ANY = re.compile(
    rf"{_START}(?:(?:/(?:{_SYSTEM_FOLDERS})|{_DRIVE}|\\\\{_PART})(?:{_STEP})+"
    rf"|(?:/{_PART}){{2,}}\.[A-Za-z]\w{{0,5}}\b)"
)


class Scrubber:
    """Text that was scrubbed once is not changed again, wherever the project lies."""

    def __init__(self, root: Path) -> None:
        # A folder such as /app is also a route. In messages it is known by its files.
        spellings = {str(root), root.as_posix(), repr(str(root))[1:-1]}
        self._root = re.compile(
            rf"{_START}(?:{'|'.join(map(re.escape, spellings))})(?:/|\\+|\b(?![.-]))"
        )
        self._is_distinctive = len(root.parts) > 2

    def prose(self, texts: Sequence[str]) -> list[str]:
        return [self._shortened(text, _ANY) for text in redact_many(texts)]

    def names(self, texts: Sequence[str]) -> list[str]:
        """A test must keep its name, or its next pass would not be known for one."""
        return [self._shortened(text, _PERSONAL) for text in redact_many(texts)]

    def diff(self, lines: Sequence[str], file: str) -> list[str]:
        code = redact_text("\n".join(line[1:].replace("\n", " ") for line in lines), file)
        pairs = zip(lines, code.split("\n"), strict=False)
        return [line[0] + self._shortened(text, _ANY) for line, text in pairs]

    def _shortened(self, text: str, paths: re.Pattern[str]) -> str:
        if "/" not in text and "\\" not in text:
            return text
        if self._is_distinctive:
            text = self._root.sub("./", text)
        return paths.sub(_last_part, text)


def _last_part(path: re.Match[str]) -> str:
    parts = re.split(r"[/\\]+", path[0])
    is_user = parts[-2] in ("home", "Users")
    return "…" if is_user else f"…/{parts[-1]}"
