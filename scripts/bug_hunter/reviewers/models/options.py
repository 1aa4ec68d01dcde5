"""What the user asked of the models. Every review imports this, so it imports next to nothing."""

from pathlib import Path
from typing import NamedTuple

NO_DEBATE = "none"
DEFAULT_JOBS = 6


class Shard(NamedTuple):
    number: int  # from 1
    total: int


class ModelOptions(NamedTuple):
    debate: str | None = None  # a back end; by default the first that reviews
    shard: Shard | None = None
    prepared: Path | None = None  # the manifest of prompts that an agent has had answered
    max_tokens: int | None = None
    max_cost: float | None = None
    max_seconds: float | None = None
    jobs: int = DEFAULT_JOBS
    use_cache: bool = True

    @property
    def debates(self) -> bool:
        """Whether a back end was named for the debate itself."""
        return (self.debate or NO_DEBATE).lower() != NO_DEBATE
