"""Recording pytest runs: under `scan`, and ordinary ones in a repository that opted in."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bug_hunter.memory.recording.command import record
    from bug_hunter.memory.recording.spool import is_opted_in, opt_in, opt_out, pending_runs

__all__ = ["is_opted_in", "opt_in", "opt_out", "pending_runs", "record"]


def __getattr__(name: str) -> object:
    # Every pytest beside bug-hunter imports this package for `plugin`, so it loads nothing early.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{'command' if name == 'record' else 'spool'}"), name)
