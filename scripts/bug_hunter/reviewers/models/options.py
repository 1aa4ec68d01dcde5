"""The user's options for models. Every review imports this module, so its imports are light."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

Effort = Literal["low", "normal", "high"]

NO_DEBATE = "none"
DEFAULT_JOBS = 6
DEFAULT_MAX_TOKENS = 10_000_000  # in tokens, since a price may be unknown


class Shard(NamedTuple):
    number: int  # from 1
    total: int


class ModelOptions(NamedTuple):
    effort: Effort = "normal"
    intent: str = ""  # what the user says that the change is for
    debate: str | None = None  # a back end; by default the first that reviews
    prove: bool = False
    fix: bool = False
    prover: str | None = None  # likewise
    shard: Shard | None = None
    prepared: Path | None = None  # the manifest of prompts that an agent has had answered
    max_tokens: int | None = None
    max_cost: float | None = None
    max_seconds: float | None = None
    jobs: int = DEFAULT_JOBS
    use_cache: bool = True

    def caps(
        self, settings: Mapping[str, Any], *, is_approved: bool
    ) -> tuple[int | None, float | None, float | None]:
        """Tokens, dollars and seconds. A cap on money replaces the default cap on tokens.

        A config that the user has not approved can lower that default, but not raise or replace it.
        """
        dollars = self.max_cost or settings.get("max_cost")
        tokens = settings.get("max_tokens", None if dollars else DEFAULT_MAX_TOKENS)
        if not (is_approved or self.max_cost):
            tokens = min(tokens or DEFAULT_MAX_TOKENS, DEFAULT_MAX_TOKENS)
        return self.max_tokens or tokens, dollars, self.max_seconds or settings.get("max_seconds")

    @property
    def debates(self) -> bool:
        """Whether a back end was named for the debate itself."""
        return (self.debate or NO_DEBATE).lower() != NO_DEBATE
