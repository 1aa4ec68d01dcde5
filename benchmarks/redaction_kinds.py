"""Fills the templates in redaction_cases.txt with random characters, for scoring and for tests."""

import re
import string
from collections.abc import Iterator
from pathlib import Path
from random import Random

BASE62 = string.ascii_letters + string.digits
ALPHABETS = {
    "a": BASE62,
    "b": BASE62 + "+/",
    "c": string.ascii_uppercase + "234567",
    "d": string.digits,
    "h": string.hexdigits[:16],
    "l": string.ascii_lowercase,
    "p": BASE62 + "!#%&*+-=?@^_",
    "u": BASE62 + "-_",
}
CASES = Path(__file__).with_name("redaction_cases.txt")


def fill(rng: Random, template: str) -> str:
    """The template's text, with each secret part between « and »."""

    def draw(match: re.Match[str]) -> str:
        run = "".join(rng.choices(ALPHABETS[match[2]], k=int(match[3])))
        return run if match[1] else f"«{run}»"

    return re.sub(r"<(\.?)([a-z])(\d+)>", draw, template.replace("~", "").replace("¶", "\n"))


def cases(rng: Random, source: Path = CASES) -> Iterator[tuple[str, str, str]]:
    """(kind, file name, text); the kind is the template."""
    for group in source.read_text(encoding="utf-8").split("\n== ")[1:]:
        name, *templates = group.splitlines()
        for template in templates:
            yield template, name, fill(rng, template)
