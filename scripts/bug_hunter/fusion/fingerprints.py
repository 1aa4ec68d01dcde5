"""Names for findings that stay the same from one review to the next."""

from collections.abc import Sequence
from hashlib import blake2b

from bug_hunter.core.contracts import Bucket


def fingerprints(buckets: Sequence[Bucket]) -> list[str]:
    keys = (f"{b['file']}{b['line']}{b['findings'][0]['description']}" for b in buckets)
    return [blake2b(key.encode(), digest_size=8).hexdigest() for key in keys]
