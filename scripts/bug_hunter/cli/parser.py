"""The argument parser of every command: help that fits the terminal, and errors that stay text."""

import re
from argparse import ArgumentParser, HelpFormatter
from typing import NoReturn

from bug_hunter.core.terminal import inert, printable

_INDENT = "  "


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """It quotes arguments, and one may be a key."""
        from bug_hunter.redaction import redact_text

        super().error(inert(printable(redact_text(message))))


class Formatter(HelpFormatter):
    """Prose is wrapped. An indented line is a command, which stays whole so it can be copied."""

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        blocks = text.strip().split("\n\n")
        return "\n\n".join(_fitted(block, width) for block in blocks)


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
        comment = f"{_INDENT}# "
        lines += textwrap.wrap(
            remark.strip(), width, initial_indent=comment, subsequent_indent=comment
        )
        lines.append(_INDENT + command)
    return "\n".join(lines)
