"""A self-contained web page: a template, its styles, its scripts and its data in one file."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from bug_hunter.core import json_text
from bug_hunter.core.templates import environment
from bug_hunter.core.terminal import plural, printable

_WEB = Path(__file__).parent / "web"


def asset(name: str) -> str:
    return (_WEB / name).read_text("utf-8")


def render_page(name: str, scripts: Sequence[str], data: object, **context: object) -> str:
    """`web/NAME.html.j2` with `NAME.css`. The scripts find `data` as `DATA`, and only they run."""
    scripts = [asset("page.js"), *scripts]
    hashes = (b64encode(sha256(script.encode()).digest()).decode() for script in scripts)
    templates = environment(_WEB, plural=plural)
    templates.finalize = lambda value: printable(value) if type(value) is str else value
    return templates.get_template(f"{name}.html.j2").render(
        allowed_scripts=" ".join(f"'sha256-{each}'" for each in hashes),
        style=asset("page.css") + asset(f"{name}.css"),
        scripts=scripts,
        data=json_text.dumps(data).replace(b"<", b"\\u003c").decode(),  # it cannot end its element
        **context,
    )
