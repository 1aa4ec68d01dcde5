"""The settings of one back end."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bug_hunter.agents.protocol import Usage

_MILLION = 1_000_000


@dataclass(frozen=True)
class Options:
    """schemas/config_backends.json describes each key."""

    name: str
    model: str = ""
    command: str = ""
    base_url: str = ""
    key_env: str = ""
    pass_env: Sequence[str] = ()
    price: Mapping[str, float] | None = None
    max_turns: int | None = None
    max_output_tokens: int | None = None

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        if self.price is None:
            return None
        return (
            input_tokens * self.price["input"] + output_tokens * self.price["output"]
        ) / _MILLION

    def usage(self, input_tokens: int, output_tokens: int) -> Usage:
        return Usage(input_tokens, output_tokens, self.cost(input_tokens, output_tokens))


def identity(kind: str, *parts: object) -> str:
    """A digest, since a command or a URL may hold a secret."""
    return f"{kind}:{hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]}"
