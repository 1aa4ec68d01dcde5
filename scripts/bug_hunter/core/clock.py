"""Writing and reading ISO 8601 timestamps."""

from datetime import UTC, datetime


def now(precision: str = "seconds") -> str:
    """In UTC. Pass "microseconds" where timestamps decide the order of records."""
    return datetime.now(UTC).isoformat(timespec=precision)


def seconds_of(timestamp: str) -> float | None:
    """Seconds since 1970, or None if the text is no timestamp. Without a zone, it is in UTC."""
    try:
        moment = datetime.fromisoformat(timestamp.strip().upper())
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
