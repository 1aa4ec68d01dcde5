"""The Markdown report."""

from collections.abc import Callable
from pathlib import Path

from bug_hunter.core.templates import environment
from bug_hunter.core.terminal import plural
from bug_hunter.reports.entry import LONGEST_DESCRIPTION, CodeLine
from bug_hunter.reports.markdown_text import cell, code, fenced, inline, language_of
from bug_hunter.reports.phrases import clip, some_of
from bug_hunter.reports.proof import ShownProof
from bug_hunter.reports.view import PREEXISTING, ReportView

_MOST_WHEN_SHORTENED = 512
_MOST_BLOCK_LINES = 400
_LONGEST_BLOCK = 40_000
_LANGUAGES = {"run": "text", "commands": "sh", "patch": "diff"}
_SIGNS = {"failed": "❌ ", "passed": "✅ "}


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
        proof=render_proof,
        some_of=some_of,
    )
    return templates.get_template("report.md.j2").render(
        view=view, most=most, preexisting=PREEXISTING
    )


def render_proof(
    proof: ShownProof,
    longest: int = _LONGEST_BLOCK,
    text: Callable[[str], str] = inline,
    fence: Callable[[str, str], str] = fenced,
) -> str:
    """`text` and `fence` make untrusted text safe. No block is longer than `longest`."""
    parts = [f"**{proof.title}:** {text(proof.reason)} {text(proof.evidence)}".rstrip()]
    parts += [f"> {caveat}" for caveat in proof.caveats]
    for block in proof.blocks:
        about = code(block.name) if block.name else text(block.note)
        parts.append(f"{_SIGNS.get(block.status, '')}**{block.title}:** {about}".rstrip())
        if block.text:
            shown = block.shortened(_MOST_BLOCK_LINES, longest).text
            parts.append(fence(shown, _LANGUAGES.get(block.kind) or language_of(block.name)))
    return "\n\n".join(parts)


def _listing(lines: list[CodeLine]) -> str:
    width = len(str(lines[-1].number))
    rows = (
        f"{'>' if line.is_marked else ' '} {line.number:>{width}} | {line.text}" for line in lines
    )
    return "\n".join(row.rstrip() for row in rows)
