"""The argument parser of every command: help that fits the terminal, and errors that stay text."""

import re
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from typing import NoReturn

from bug_hunter.core.terminal import inert, printable

_INDENT = "  "


class Parser(ArgumentParser):
    def format_help(self) -> str:
        """Prose is wrapped. An indented line is a command, and stays whole so it can be copied."""
        from shutil import get_terminal_size

        width = get_terminal_size().columns - len(_INDENT)
        blocks = (self.description or "").strip().split("\n\n")
        self.description = "\n\n".join(_fitted(block, width) for block in blocks)
        tables = (self.get_default("help_tables") or {}).items()
        self.epilog = "\n\n".join(_listing(title, table) for title, table in tables)
        self.formatter_class = RawDescriptionHelpFormatter
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        """It quotes arguments, and one may be a key."""
        from bug_hunter.redaction import redact_text

        super().error(inert(printable(redact_text(message))))


def _listing(title: str, table: str) -> str:
    from pkgutil import resolve_name

    rows = resolve_name(f"bug_hunter.{table}").items()
    lines = (f"{_INDENT}{getattr(row, 'usage', name):<20}{row.summary}" for name, row in rows)
    return "\n".join([f"{title}:", *lines])


def _fitted(block: str, width: int) -> str:
    import textwrap

    if f"\n{_INDENT}" not in block:
        parts = re.split(r"\n(?=Exit status)", block)
        return "\n".join(textwrap.fill(part, width, break_on_hyphens=False) for part in parts)
    heading, *rows = block.split("\n")
    if all(len(row) <= width for row in rows):
        return block
    lines = [heading]
    for row in rows:
        command, _, remark = row.strip().partition(_INDENT)
        if " " not in command:  # a name in a list, and no example
            hanging = " " * (len(row) - len(remark.lstrip()))
            lines += textwrap.wrap(row, width, subsequent_indent=hanging)
            continue
        comment = f"{_INDENT}# "
        lines += textwrap.wrap(
            remark.strip(), width, initial_indent=comment, subsequent_indent=comment
        )
        lines.append(_INDENT + command)
    return "\n".join(lines)
