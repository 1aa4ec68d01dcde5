"""Users' text in Markdown: it keeps its `code spans`, and is otherwise never markup."""

import re

from bug_hunter.core.terminal import printable

_SPAN = (
    r"(?<!`)(?P<ticks>`{1,8})(?!`)(?:[^`]|(?<!`)(?!(?P=ticks)(?!`))`+(?!`)){1,400}?(?P=ticks)(?!`)"
)
_ACTIVE = r"[`*\[\]<~$|]|(?<![^\W_])_|_(?![^\W_])|\\(?!\w)|\\(?=_)|&(?=#?\w+;)"
_SPAN_OR_ACTIVE = re.compile(rf"(?=[^a-z ])(?:{_SPAN}|{_ACTIVE})")
# A quick look that passes the two common harmless cases: snake_case, and "this & that".
_MAY_BE_ACTIVE = re.compile(r"[`*\[\]<~$|_\\&](?<![^\W_]_(?=[^\W_]))(?<!&(?= ))")
_BLOCK_START = re.compile(r"\d*(?=[.)](?: |$))(?<=\d)|(?=[#>+=-])")
_ENTITIES = {"<": "&lt;", "&": "&amp;"}


def inline(text: str) -> str:
    """Text on one line, safe in a paragraph or a list item."""
    text = " ".join(text.split())
    text = text if text.isprintable() else printable(text)
    if _MAY_BE_ACTIVE.search(text):
        text = _SPAN_OR_ACTIVE.sub(_escape, text)
    start = _BLOCK_START.match(text)
    return f"{start[0]}\\{text[start.end() :]}" if start else text


def _escape(match: re.Match[str]) -> str:
    return match[0] if match["ticks"] else _ENTITIES.get(match[0], f"\\{match[0]}")


def cell(markdown: str) -> str:
    """Inline Markdown in a table, where a pipe ends the cell even inside a code span."""
    return markdown.replace("\\|", "|").replace("|", "\\|")


def code(text: str) -> str:
    text = printable(text).replace("\n", " ")
    if "`" not in text:
        return f"`{text}`"
    ticks = _longer_run_than_in(text, 1)
    return f"{ticks} {text} {ticks}"


def fenced(text: str, language: str = "") -> str:
    ticks = _longer_run_than_in(text, 3)
    return f"{ticks}{language}\n{printable(text).strip(chr(10))}\n{ticks}"


def language_of(path: str) -> str:
    """The language of a code block. Forges accept a file's suffix as its name."""
    ending = path.rpartition(".")[2]
    return ending.lower() if "." in path and ending.isalnum() and ending != "suggestion" else ""


def _longer_run_than_in(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])
