"""What a reviewer is given. A reviewer is a module with `review(request) -> Findings`."""

from dataclasses import dataclass

from bug_hunter.core.change import Change
from bug_hunter.core.config import Config


@dataclass(frozen=True)
class ReviewRequest:
    change: Change
    config: Config
