"""Short, stable names for data."""

from hashlib import sha256


def digest(data: bytes | str, length: int | None = None) -> str:
    """The first `length` hex digits of the SHA-256. Users have these stored: never change it."""
    encoded = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    return sha256(encoded).hexdigest()[:length]
