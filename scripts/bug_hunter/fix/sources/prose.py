"""The text of trackers' issues: Jira's document trees, and the sections of a bug report."""

import re
from typing import Any

from bug_hunter.fix.sources.issue import named_fields

_DEEPEST = 100
_HEADING = re.compile(
    r"^(?:(?:#{1,6}|h[1-6]\.) +([^\n]{1,80})|\*{1,2}([^*\n]{1,80})\*{1,2}:?|([\w ]{1,30}):)[ \t]*$",
    re.MULTILINE,
)
_STEP_MARK = re.compile(r"^[ \t]*(?:\d+[.)]|[-*#])[ \t]+", re.MULTILINE)
_REPORT_FIELDS = ("reproduction_steps", "expected", "actual")
_INLINE = {"paragraph": "{}\n", "codeBlock": "```\n{}\n```\n", "tableRow": "| {}\n"}


def report_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """Those of `fields` that are steps, expected or actual, under whichever name."""
    named = named_fields({name: value for name, value in fields.items() if value})
    return {key: named[key] for key in _REPORT_FIELDS if key in named}


def sections(text: str) -> dict[str, Any]:
    """Steps, expected and actual, where a report has headings for them."""
    parts = _HEADING.split(text.replace("\r\n", "\n"))[1:]  # three titles, then the text
    titled = {
        "".join(filter(None, parts[at : at + 3])): parts[at + 3].strip()
        for at in range(0, len(parts), 4)
    }
    found = report_fields(
        {title: body for title, body in titled.items() if body != "_No response_"}
    )
    if "reproduction_steps" in found:
        found["reproduction_steps"] = _STEP_MARK.sub("", found["reproduction_steps"])
    return found


def jira_text(node: Any, depth: int = 0) -> str:
    """Data Center has strings. Cloud has trees, with mentions and links in their attributes."""
    if depth > _DEEPEST:
        return "…"
    if isinstance(node, list):
        return "".join(jira_text(each, depth + 1) for each in node)
    if not isinstance(node, dict):
        return "" if node is None else str(node)
    kind, attributes = node.get("type", ""), node.get("attrs") or {}
    children = [jira_text(each, depth + 1) for each in node.get("content") or ()]
    inner = "".join(children)
    match kind:
        case "text":
            return _with_links(node)
        case "hardBreak" | "rule":
            return "\n"
        case "heading":
            return f"## {inner}\n"
        case "orderedList":
            return "".join(f"{number}. {item}" for number, item in enumerate(children, 1))
        case "bulletList" | "taskList":
            return "".join(f"- {item.rstrip()}\n" for item in children)
        case "tableCell" | "tableHeader":
            return f"{' '.join(inner.split())} | "
        case "media" | "mediaInline":
            return f"[attachment {attributes.get('alt', '')}]\n"
    named = (attributes.get(key) for key in ("text", "url", "shortName", "timestamp"))
    return _INLINE.get(kind, "{}").format(inner or next(filter(None, named), ""))


def _with_links(node: dict[str, Any]) -> str:
    text = str(node.get("text", ""))
    links = [(mark.get("attrs") or {}).get("href") for mark in node.get("marks") or ()]
    return text + "".join(f" ({link})" for link in links if link and link != text)
