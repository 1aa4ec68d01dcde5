"""What a reviewer is given. A reviewer is a module with `review(request) -> Findings`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bug_hunter.change.model import Change
from bug_hunter.change.passes import Pass
from bug_hunter.core.config import Config

if TYPE_CHECKING:
    from bug_hunter.graph.records import Records


@dataclass(frozen=True)
class ReviewRequest:
    change: Change
    config: Config
    passes: Sequence[Pass] = ()  # of the redacted diff
    secrets: Collection[str] = ()  # what redaction took out of it
    trust_config: bool = False  # use its commands and endpoints without an approval
    is_in_project: bool = True  # False: a diff file, read in a folder that nobody named
    records: "Callable[[], Records] | None" = None  # of the graph, where later stages share them
