"""Text for people at a terminal: colour, wrapping and progress."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, TextIO

Style = Literal["bold", "dim", "red", "green", "yellow", "blue", "cyan"]
_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "cyan": 36}
# Escape sequences and direction overrides in users' text would rewrite the screen.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# CI runners obey lines of a job's log: `::name::` at the start, `##[name]` or `##vso[` anywhere.
_RUNNER_COMMAND = r"(?im)(^[^\S\n]*:(?=:)|##(?:vso|teamcity)?(?=\[))"
COLOUR_CODE = r"\x1b\[[0-9;?]*[A-Za-z]"  # it also matches the codes that move the cursor or erase
PROGRESS_THREAD = "bug-hunter progress"
_WIDEST, _NARROWEST = 110, 40
_FIRST_MESSAGE_SECONDS = 1.0
_LOG_INTERVAL_SECONDS = 30.0
_ERASE_LINE = "\r\x1b[K"

_drawn: set[object] = set()  # the progress lines that a message has to replace


def printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def without_colour(text: str) -> str:
    return re.sub(COLOUR_CODE, "", text)


def inert(text: str) -> str:
    """Text that a CI runner will not take for a command."""
    return re.sub(_RUNNER_COMMAND, r"\1 ", text) if "::" in text or "##" in text else text


class Terminal:
    """How to draw on one stream."""

    def __init__(self, stream: TextIO) -> None:
        wanted = bool(os.environ.get("FORCE_COLOR")) or _takes_escapes(stream)
        self.colour = wanted and not os.environ.get("NO_COLOR")
        self.width = max(_NARROWEST, min(_WIDEST, _columns(stream)))

    def paint(self, text: str, *styles: Style) -> str:
        """Make text safe to print, and style it if the stream takes colour."""
        text = printable(text)
        if not (self.colour and styles):
            return text
        return f"\x1b[{';'.join(str(_CODES[style]) for style in styles)}m{text}\x1b[0m"

    def wrap(self, text: str, *styles: Style, indent: str = "") -> str:
        import textwrap

        lines = textwrap.wrap(
            text, self.width - len(indent), break_long_words=False, break_on_hyphens=False
        )
        return "\n".join(indent + self.paint(line, *styles) for line in lines)


def _takes_escapes(stream: TextIO) -> bool:
    """Windows' old console prints them as they are. Its successors set one of these variables."""
    is_old_console = os.name == "nt" and not {"WT_SESSION", "TERM", "TERM_PROGRAM"} & {*os.environ}
    return stream.isatty() and os.environ.get("TERM") != "dumb" and not is_old_console


def _columns(stream: TextIO) -> int:
    if (columns := os.environ.get("COLUMNS", "")).isdecimal():
        return int(columns)
    return (stream.isatty() and os.get_terminal_size(stream.fileno()).columns) or _WIDEST


def say(message: str) -> None:
    """Print a message for people. Standard output is for programs, so it goes to stderr."""
    erase = _ERASE_LINE if _drawn else ""
    # One write, so that the lines of two threads do not run together.
    print(f"{erase}{inert(printable(message))}\n", end="", file=sys.stderr, flush=True)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress(activity: str) -> Iterator[None]:
    """Say what is going on once it has taken a second, and keep saying so."""
    import threading
    import time

    done, started, live = threading.Event(), time.monotonic(), _takes_escapes(sys.stderr)

    def tick() -> None:
        pause = _FIRST_MESSAGE_SECONDS
        while not done.wait(pause):
            elapsed = f" … {time.monotonic() - started:.0f} s"
            if live:  # a line that wraps cannot be erased
                room = _columns(sys.stderr) - len(elapsed) - 1
                line = printable(activity).replace("\n", " ")[:room] + elapsed
                _drawn.add(done)
                print(_ERASE_LINE + line, end="", file=sys.stderr, flush=True)
            else:
                say(activity + elapsed)
            pause = 1.0 if live else _LOG_INTERVAL_SECONDS
        if done in _drawn:
            _drawn.discard(done)
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)

    ticker = threading.Thread(target=tick, name=PROGRESS_THREAD, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()
