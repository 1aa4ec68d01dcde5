"""The report at a terminal: compact, with the code in context."""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import dedent

from bug_hunter.core.contracts import Impact, Severity, Verdict
from bug_hunter.core.terminal import Style, Terminal, inert, plural
from bug_hunter.reports.entry import Entry
from bug_hunter.reports.phrases import clip, some_of
from bug_hunter.reports.proof import Block, ShownProof
from bug_hunter.reports.view import PREEXISTING, ReportView, ReviewerRow

_COLOURS: dict[Severity, Style] = {"critical": "red", "major": "yellow", "minor": "cyan"}
_MOST_SHOWN = 20
_MOST_NAMES = 4
_CONTEXT_LINES = 2
_MOST_FIX_LINES = 12
_LONGEST_DESCRIPTION = 600
_INDENT = "  "
_MOST_BLOCK_LINES = {"test": 20, "run": 10, "patch": 24}
_MOST_BLOCK_CHARACTERS = 3000
_RUN_STYLES: dict[str, Style] = {"failed": "red", "passed": "green"}
_ADVICE_STYLES: dict[str, Style] = {"stop": "red", "check": "yellow", "go": "green"}
_PATCH_STYLES: dict[str, Style] = {"+": "green", "-": "red"}


def render(view: ReportView) -> str:
    return _Screen(view, Terminal(sys.stdout)).draw()


def render_terminal(
    verdict: Verdict, terminal: Terminal, report: Path, model_hints: Sequence[str] = ()
) -> str:
    view = ReportView(verdict)
    hints = model_hints if view.no_model_note else ()
    return _Screen(view, terminal).draw([*hints, *_next_steps(view), f"Report: {report}"])


def _next_steps(view: ReportView) -> Iterator[str]:
    patched = [entry for entry in view.proven if entry.proof and entry.proof.has_tested_patch]
    if patched:
        yield f"Next: bug-hunter apply {_one_line(' '.join(e.id for e in patched[:_MOST_SHOWN]))}"
    if entries := [*view.accepted, *view.disputed]:
        first = _one_line(entries[0].id)
        yield f"Right or wrong? bug-hunter decide {first} accept|reject|duplicate"


class _Screen:
    def __init__(self, view: ReportView, terminal: Terminal) -> None:
        self.view, self.width = view, terminal.width
        self.paint, self.wrap = terminal.paint, terminal.wrap

    def draw(self, pointers: Sequence[str] = ()) -> str:
        view = self.view
        blocks = [
            [self.wrap(view.scope, "bold")],
            *map(self._finding, view.accepted[:_MOST_SHOWN]),
            self._more(len(view.accepted)),
            *map(self._disputed, view.disputed[:_MOST_SHOWN]),
            self._more(len(view.disputed)),
            *self._preexisting(),
            self._overturned(),
            self._set_aside(),
            [
                *(self.wrap(line, "dim") for line in (*self._impact(), *self._coverage())),
                *(self.paint(line, "dim") for line in pointers),
            ],
            self._outcome(),
        ]
        text = "\n\n".join(filter(None, map("\n".join, blocks))) + "\n"
        return inert(text)

    def _finding(self, entry: Entry) -> Iterator[str]:
        label = entry.label.replace("proven", "PROVEN") if entry.is_proven else entry.label
        yield from self._statement(entry, self.paint(label, _COLOURS[entry.severity], "bold"))
        yield from self._code(entry)
        if entry.proof:
            yield from self._proof(entry.proof)
        yield from self._fix(entry)
        if entry.debate:
            yield self.wrap(clip(entry.debate_line, _LONGEST_DESCRIPTION), indent=_INDENT)
        if command := entry.next_command:
            yield f"{_INDENT}Next: {self.paint(command, 'cyan')}"
        # The failing test that raised a proven finding's rank is its own proof.
        reasons = [] if entry.is_proven else entry.item["rank_reasons"]
        facts = [some_of(entry.reporters, _MOST_NAMES), *reasons]
        yield self.wrap(" · ".join(facts), "dim", indent=_INDENT)

    def _proof(self, proof: ShownProof) -> Iterator[str]:
        yield ""
        yield self.wrap(f"{proof.title}: {proof.reason}", "bold", indent=_INDENT)
        if proof.evidence:
            yield self.wrap(proof.evidence, indent=_INDENT)
        yield from (self.wrap(each, "yellow", indent=_INDENT) for each in proof.caveats)
        for block in proof.blocks:
            yield from self._commands(block) if block.kind == "commands" else self._block(block)

    def _commands(self, block: Block) -> Iterator[str]:
        """They are never wrapped or cut, so that they can be copied."""
        title = f"{block.title}:"
        for line in block.text.split("\n"):
            yield f"{_INDENT}{self.paint(title, 'bold')} {self.paint(line, 'cyan')}"
            title = " " * len(title)

    def _block(self, block: Block) -> Iterator[str]:
        style = _RUN_STYLES.get(block.status, "bold")
        yield self.wrap(block.heading, style, indent=_INDENT)
        if block.kind == "patch":  # the next lines name the file again
            block = block._replace(text=re.sub(r"(?m)^(diff --git|index) .*\n", "", block.text))
        text = block.shortened(_MOST_BLOCK_LINES[block.kind], _MOST_BLOCK_CHARACTERS).text
        gutter = f"{_INDENT}  {self.paint('│', 'dim')}"
        for line in text.expandtabs(4).split("\n") if text else ():
            colour = _PATCH_STYLES.get(line[:1]) if block.kind == "patch" else None
            # The end of a long line of output is often the value that was wrong.
            row = clip(line, _LONGEST_DESCRIPTION if block.kind == "run" else self.width - 6)
            yield f"{gutter} {self.paint(row, *filter(None, [colour]))}".rstrip()

    def _preexisting(self) -> Iterator[Iterator[str]]:
        if entries := self.view.preexisting:
            yield iter([self.wrap(f"Preexisting. {PREEXISTING}", "bold")])
            yield from map(self._finding, entries[:_MOST_SHOWN])
            yield self._more(len(entries))

    def _fix(self, entry: Entry) -> Iterator[str]:
        if (fix := entry.shown_fix) is None:
            return
        lines = dedent(fix["fix_code"].expandtabs(4)).strip("\r\n").splitlines()
        label = f"{entry.fix_label.lower()}:"
        for line in lines[:_MOST_FIX_LINES] + ["…"] * (len(lines) > _MOST_FIX_LINES):
            yield self.paint(f"{_INDENT}{label} {clip(line, _LONGEST_DESCRIPTION)}", "green")
            label = "│".rjust(len(label))
        if entry.fix_note and not entry.edit:
            yield self.wrap(clip(entry.fix_note, _LONGEST_DESCRIPTION), "dim", indent=_INDENT)

    def _statement(self, entry: Entry, label: str) -> Iterator[str]:
        place = self.paint(_one_line(entry.place), "blue")
        yield f"{self.paint(entry.id, 'bold')}  {label}  {place}"
        if entry.title:
            yield self.wrap(entry.title, "bold", indent=_INDENT)
        for text in filter(None, [entry.explanation, entry.also_at_line]):
            yield self.wrap(clip(text, _LONGEST_DESCRIPTION), indent=_INDENT)
        if entry.unproven_line:
            yield self.wrap(entry.unproven_line, "yellow", indent=_INDENT)

    def _code(self, entry: Entry) -> Iterator[str]:
        marked = [line.number for line in entry.code if line.is_marked]
        near = [
            line
            for line in entry.code
            if any(abs(line.number - number) <= _CONTEXT_LINES for number in marked)
            and (line.is_marked or line.text.strip())
        ]
        texts = dedent("\n".join(_one_line(line.text.expandtabs(4)) for line in near)).split("\n")
        for line, text in zip(near, texts, strict=False):
            gutter = (
                f"{'>' if line.is_marked else ' '} {line.number:>{len(str(near[-1].number))}} │"
            )
            row = clip(f"{_INDENT}{gutter} {text}".rstrip(), self.width)
            yield self.paint(row, "bold" if line.is_marked else "dim")

    def _more(self, count: int) -> Iterator[str]:
        if count > _MOST_SHOWN:
            yield self.paint(f"… and {count - _MOST_SHOWN:,} more in the report", "dim")

    def _disputed(self, entry: Entry) -> Iterator[str]:
        yield from self._statement(entry, self.paint(f"disputed {entry.severity}", "yellow"))
        yield self.wrap(clip(entry.why, _LONGEST_DESCRIPTION), "dim", indent=_INDENT)

    def _overturned(self) -> Iterator[str]:
        for outcome, how in (("refuted", "Refuted by a debate"), ("dismissed", "Dismissed before")):
            entries = [each for each in self.view.rejected if each.item["outcome"] == outcome]
            if names := [f"{each.id} ({each.place})" for each in entries]:
                yield self.wrap(f"{how}: {some_of(names, _MOST_NAMES)}.", "dim")

    def _set_aside(self) -> Iterator[str]:
        for each in self.view.set_aside[:_MOST_SHOWN]:
            yield self.wrap(f"Set aside: {each['source']}: {'; '.join(each['problems'])}", "yellow")
        yield from self._more(len(self.view.set_aside))

    def _impact(self) -> Iterator[str]:
        if (impact := self.view.impact) and _is_about_code(impact):
            yield (
                f"Blast radius: {len(impact['changed']):,} changed, "
                f"{plural(impact['dependant_count'], 'dependant')}, "
                f"reached by {plural(impact['test_count'], 'known test')}"
                f"{' (in the code nearby)' if impact.get('is_partial') else ''}."
            )
            if (singularities := impact["singularities"]) and not self.view.proven:
                yield f"Touches a singularity: {some_of(singularities, _MOST_NAMES)}."

    def _coverage(self) -> Iterator[str]:
        view = self.view
        if working := [_reviewer(row) for row in view.reviewers if row.files != ()]:
            yield f"Reviewers: {some_of(working, _MOST_SHOWN)}."
        if view.skipped:
            yield f"Skipped: {some_of(view.skipped, _MOST_NAMES)}."
        if view.unreviewed:
            yield f"Not read for bugs: {some_of(view.unreviewed, _MOST_NAMES)}."
        if view.relaxed:
            yield f"Test code, with some rules off: {some_of(view.relaxed, _MOST_NAMES)}."
        yield from filter(None, [view.spent_line, *view.remarks])

    def _outcome(self) -> Iterator[str]:
        view, gate = self.view, self.view.gate
        yield self.wrap(view.headline, "bold")
        if view.gate_line:
            passed: Style = "yellow" if view.unread_phrase else "green"
            yield self.wrap(view.gate_line, "red" if gate.blocking else passed, "bold")
        if advice := view.advice:
            yield self.wrap(advice.text, _ADVICE_STYLES[advice.level], "bold")
        if gate.incomplete:
            yield self.wrap("This review is incomplete:", "yellow", "bold")
        for reason in gate.incomplete[:_MOST_SHOWN]:
            yield self.wrap(f"- {reason}", "yellow", indent=_INDENT)
        yield from self._more(len(gate.incomplete))


def _is_about_code(impact: Impact) -> bool:
    """A document or a settings file is a node too, but its blast radius is not worth a line."""
    has_function = any("::" in node for node in impact["changed"])
    return has_function or bool(impact["dependant_count"] or impact["test_count"])


def _reviewer(row: ReviewerRow) -> str:
    detail = row.status if row.status != "ok" else row.files and plural(len(row.files), "file")
    return f"{row.name} ({detail})" if detail else row.name


def _one_line(text: str) -> str:
    return text.replace("\n", " ")
