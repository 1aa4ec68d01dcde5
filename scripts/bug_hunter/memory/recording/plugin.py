"""The pytest plugin that records ordinary runs in a repository that has opted in.

Every pytest beside bug-hunter loads this module, so until then it only looks for a few files.
"""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

# Names from core.state, spool and the recorder, which are too costly to import just for these.
_MARKERS = (".bug-hunter/record", ".git/bug-hunter/record")
_SCAN_PLUGIN = "bug-hunter-scan"
_IDLE_OPTIONS = ("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test")


def pytest_sessionstart(session: "pytest.Session") -> None:
    config = session.config
    root = _possible_root(config.rootpath)
    if root is None or config.pluginmanager.has_plugin(_SCAN_PLUGIN):
        return
    if any(config.getoption(name, False) for name in _IDLE_OPTIONS):
        return
    from bug_hunter.memory.recording.ordinary import start_recording

    start_recording(config, root)


def _possible_root(start: Path) -> Path | None:
    """The nearest project that may have opted in. Only git knows where a worktree's state is."""
    for folder in (start, *start.parents):
        if any((folder / marker).exists() for marker in _MARKERS) or (folder / ".git").is_file():
            return folder
        if (folder / ".git").exists():
            break
    return None
