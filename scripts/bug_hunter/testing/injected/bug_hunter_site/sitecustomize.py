"""Python imports this at start-up. It brings the recorder to runners that have no plugins."""

import os
import sys
from importlib.machinery import PathFinder

# Every Python that the command starts runs this, however old, and pays for its imports.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The module of the recorder to load, after each of these has been imported.
_HOOKS = {"unittest": "unittest_hook", "tox": "wrappers", "nox": "wrappers"}
_OLDEST = 0x03080000


class _AfterImport:
    def find_spec(self, name: str, path: "Any" = None, _target: "Any" = None) -> "Any":
        spec: Any = PathFinder.find_spec(name, path) if name in _HOOKS else None
        if spec is None or not hasattr(spec.loader, "path"):  # Only a file has its own loader.
            return None
        loader = spec.loader

        def exec_module(module: "Any") -> None:
            del loader.exec_module
            loader.exec_module(module)
            _install(name)

        loader.exec_module = exec_module
        return spec


def _install(name: str) -> None:
    hook = _HOOKS.pop(name, None)
    if hook and sys.hexversion >= _OLDEST and "BUG_HUNTER_RECORDER" in os.environ:
        ours = os.path.dirname(os.path.dirname(__file__))  # noqa: PTH120
        sys.path += [] if ours in sys.path else [ours]
        __import__(f"bug_hunter_recorder.{hook}", fromlist=["install"]).install()


def _run_the_one_we_hide() -> None:
    here = os.path.dirname(__file__)  # noqa: PTH120
    sys.path[:] = [entry for entry in sys.path if entry != here]
    if PathFinder.find_spec(__name__):
        del sys.modules[__name__]
        __import__(__name__)


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, _AfterImport())
    for _name in _HOOKS.keys() & sys.modules.keys():
        _install(_name)
    _run_the_one_we_hide()
    if "BUG_HUNTER_COPY" in os.environ:  # Last, since that one may add a finder or a folder.
        __import__("bug_hunter_redirect")
