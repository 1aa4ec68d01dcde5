"""The Markdown report."""

from pathlib import Path

from bug_hunter.core.templates import environment
from bug_hunter.core.terminal import plural
from bug_hunter.reports.markdown_text import cell, code, fenced, inline, language_of
from bug_hunter.reports.view import LONGEST_DESCRIPTION, CodeLine, ReportView, clip, some_of


def render(view: ReportView) -> str:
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
    return templates.get_template("report.md.j2").render(view=view)


def _listing(lines: list[CodeLine]) -> str:
    width = len(str(lines[-1].number))
    rows = (
        f"{'>' if line.is_marked else ' '} {line.number:>{width}} | {line.text}" for line in lines
    )
    return "\n".join(row.rstrip() for row in rows)
