"""Parsing one file, so that nothing in it can stall or fail the run.

The worker process loads this module, and a small review waits for that, so it imports little.
"""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from bug_hunter.core import worker
from bug_hunter.languages import read_facts
from bug_hunter.languages.facts import Facts, UnreadableSourceError, Wanted

BASE_SECONDS = 3.0  # of CPU time, which does not grow with the load on the machine
SECONDS_PER_BYTE = 15 / (1 << 20)
MAX_FRAMES = 5000  # a long chain of `+` or `else if` is as deep as it is long


@contextmanager
def collector_paused() -> Iterator[None]:
    """Syntax trees hold no cycles, yet searching them for some takes as long as parsing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def parse(path: str, source: bytes, wanted: Wanted) -> Facts:
    """The facts of a file of a known language. Without symbols, they say only what went wrong."""
    seconds = BASE_SECONDS + SECONDS_PER_BYTE * len(source)
    try:
        return worker.call(parse_here, path, source, wanted, seconds=seconds)
    except worker.GaveUpError as error:
        return Facts(problem=str(error), limit="work")


def parse_here(path: str, source: bytes, wanted: Wanted) -> Facts:
    """`parse` without a time limit, for code that already runs in the worker."""
    usual_frames = sys.getrecursionlimit()
    sys.setrecursionlimit(MAX_FRAMES)
    try:
        with collector_paused():
            return read_facts(path, source, wanted)
    except UnreadableSourceError as error:
        return Facts(problem=str(error), limit=error.limit)
    except (RecursionError, MemoryError):  # Python's parser raises either for deep nesting
        return Facts(problem="nested too deeply", limit="work")
    except ImportError:  # a broken installation is no fault of this file
        raise
    except Exception as error:  # noqa: BLE001
        return Facts(problem=f"its reader failed with {type(error).__name__}", limit="work")
    finally:
        sys.setrecursionlimit(usual_frames)
