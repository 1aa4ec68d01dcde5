"""Writing and reading the timestamps of artifacts, imported files and servers."""

from datetime import UTC, datetime

_LATEST_SECONDS = 253e9  # near the year 9999, the last that `datetime` can hold


def now(precision: str = "seconds") -> str:
    """In UTC. Pass "microseconds" where timestamps decide the order of records."""
    return datetime.now(UTC).isoformat(timespec=precision)


def timestamp_of(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def seconds_of(value: object) -> float | None:
    """Seconds since 1970, from such a number or from ISO 8601 text. None for anything else.

    A time without a zone is in UTC, so that a file means the same on every machine.
    """
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value.strip().upper())
        except ValueError:
            return None
        value = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 < value < _LATEST_SECONDS else None
