"""Putting text into sentences, and keeping it short."""


def sentences(parts: list[str]) -> str:
    return " ".join([part if part.endswith((".", "?", "!")) else f"{part}." for part in parts])


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def some_of(names: list[str], most: int, total: int | None = None) -> str:
    more = (len(names) if total is None else total) - len(names[:most])
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


def clip_line(text: str, width: int) -> str:
    """The text on one line of at most `width` characters."""
    return clip(" ".join(text.split()), max(2, width))
