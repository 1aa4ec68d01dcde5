"""The Markdown report."""

from pathlib import Path

from bug_hunter.core.templates import environment
from bug_hunter.core.terminal import plural
from bug_hunter.reports.entry import LONGEST_DESCRIPTION, CodeLine
from bug_hunter.reports.markdown_text import cell, code, fenced, inline, language_of
from bug_hunter.reports.phrases import clip, some_of
from bug_hunter.reports.view import ReportView

_MOST_WHEN_SHORTENED = 512


def render_within(view: ReportView, most_bytes: int) -> str:
    """The report with as many entries of each list as fit; empty if it is too long with none."""
    most = _MOST_WHEN_SHORTENED
    while len((text := render(view, most)).encode(errors="replace")) > most_bytes:
        if not most:
            return ""
        most //= 2
    return text


def render(view: ReportView, most: int | None = None) -> str:
    templates = environment(
        Path(__file__).parent / "templates",
        text=lambda text: inline(clip(text, LONGEST_DESCRIPTION)),
        cell=cell,
        code=code,
        fenced=fenced,
        language=language_of,
        listing=_listing,
        plural=plural,
        some_of=some_of,
    )
    return templates.get_template("report.md.j2").render(view=view, most=most)


def _listing(lines: list[CodeLine]) -> str:
    width = len(str(lines[-1].number))
    rows = (
        f"{'>' if line.is_marked else ' '} {line.number:>{width}} | {line.text}" for line in lines
    )
    return "\n".join(row.rstrip() for row in rows)
