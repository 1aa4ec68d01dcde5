"""The second run of pytest. It collects its tests as before, and we run some of them."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ..project_code import ProjectCode
from .evidence import gather
from .rerunning import Rerunner

if TYPE_CHECKING:
    from ..reporting import Wrapper

# Options that would spread the tests, stop for a person, or overwrite the first run's files.
_NEUTRAL: dict[str, Any] = {
    **dict.fromkeys(("xmlpath", "report_log", "htmlpath", "allure_report_dir", "debug")),
    **dict.fromkeys(("lf", "stepwise", "cacheclear", "testmon", "distload", "looponfail"), False),
    **{"numprocesses": 0, "dist": "no", "tx": [], "log_file": os.devnull, "pastebin": None},
}


def main(plan: dict[str, Any]) -> None:
    pytest.main(plan["arguments"], plugins=[SecondRun(plan)])
    sys.exit(1)  # A complete second run leaves through `_exit_quietly`.


class SecondRun:
    def __init__(self, plan: dict[str, Any]) -> None:
        self._plan = plan
        self._project = ProjectCode(Path(plan["root"]))
        self._scratch = Path(plan["folder"]).resolve() / str(os.getpid())
        self._scratch.mkdir()
        self._runner = Rerunner(self._project)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Wrapper:
        for name, value in _NEUTRAL.items():
            if hasattr(config.option, name):
                setattr(config.option, name, value)
        config.option.basetemp = str(self._scratch / "pytest")
        config.pluginmanager.register(self._runner)
        if sys.dont_write_bytecode:
            self._rewrite_failing_modules_only(config.pluginmanager.rewrite_hook)
        yield

    def _rewrite_failing_modules_only(self, hook: Any) -> None:
        """With no bytecode cache, rewriting assertions is most of the cost of collection."""
        failing = [key for key, _, outcome, _ in self._plan["results"] if outcome == "failed"]
        names = {Path(nodeid.partition("::")[0]).name for nodeid in failing}
        hook._should_rewrite = lambda _module, file, _state: Path(file).name in names

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> None:
        for folder in sys.path:
            self._project.add_alias(str(folder))
        items = {item.nodeid: item for item in session.items}
        gather(self._plan, items, self._runner, self._project)
        _exit_quietly(session.config)


def _exit_quietly(config: Any) -> None:
    """Clean up, but skip `pytest_sessionfinish`, where plugins would overwrite their reports."""
    gc.freeze()
    config._ensure_unconfigure()
    atexit._run_exitfuncs()
    os._exit(0)
