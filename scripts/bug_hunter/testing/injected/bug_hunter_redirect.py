"""Makes tests in a copy of a project import that copy.

An editable install points at the original, so without this both sides of a comparison would
test the same code. This file runs in the project's own Python, which need not have bug-hunter.

PYTEST_DONT_REWRITE, or pytest warns that it was imported already, and a warning may be an error.
"""

import atexit
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from typing import Any

_EDITABLE = re.compile("editable|RedirectingFinder", re.IGNORECASE)


class _CopyFinder:
    """Some editable installs bypass `sys.path` with a finder. This one corrects their answers."""

    def __init__(self, original: Path, copy: Path, finders: "list[Any]") -> None:
        self._original, self._copy, self._finders = original, copy, finders

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> "ModuleSpec | None":
        specs = (finder.find_spec(name, path, target) for finder in self._finders)
        origin = next((Path(s.origin).resolve() for s in specs if s and s.origin), Path())
        if self._original not in origin.parents or self._copy in origin.parents:
            return None
        twin = self._copy / origin.relative_to(self._original)
        if twin.exists():
            return spec_from_file_location(name, twin)
        if twin.suffix == ".py" and twin.parent.exists():  # The copy is meant to lack it.
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return None


def redirect(original: Path, copy: Path) -> None:
    # A virtual environment inside the project is not copied, and so keeps its place.
    places = (Path(entry).resolve() for entry in sys.path)
    twins = [
        copy / place.relative_to(original)
        for place in places
        if original in (place, *place.parents)
    ]
    first = [str(folder) for folder in (*twins, copy / "src", copy) if folder.is_dir()]
    sys.path[:0] = first
    if finders := [each for each in sys.meta_path if _EDITABLE.search(repr(each))]:
        sys.meta_path.insert(0, _CopyFinder(original, copy, finders))
    inherited = os.environ.get("PYTHONPATH", "")
    os.environ["PYTHONPATH"] = os.pathsep.join([*first, inherited])  # for the tests' subprocesses


def pytest_load_initial_conftests(early_config: Any) -> "Iterator[None]":
    """Keeps pytest-cov from starting. Its report can take longer than the chosen tests."""
    early_config.known_args_namespace.cov_source = []
    yield


# As `pytest.hookimpl` would mark it. unittest loads this file too, perhaps without pytest.
vars(pytest_load_initial_conftests)["pytest_impl"] = {"hookwrapper": True}


def list_imported(copy: Path, report: str) -> None:
    """Names the modules from outside the copy, so that a run of other code can be told."""
    with suppress(Exception), open(report, "a", encoding="utf-8") as lines:  # noqa: PTH123
        for module in list(sys.modules.values()):
            with suppress(AttributeError):  # not by getattr, which would load a lazy module
                file = object.__getattribute__(module, "__dict__").get("__file__")
                if (
                    isinstance(file, str)
                    and file.endswith(".py")
                    and not file.startswith(f"{copy}{os.sep}")
                ):
                    lines.write(f"{os.path.realpath(file)}\n")


if "BUG_HUNTER_IMPORTED" in os.environ:
    atexit.register(
        list_imported, Path(os.environ["BUG_HUNTER_COPY"]), os.environ["BUG_HUNTER_IMPORTED"]
    )
if "BUG_HUNTER_COPY" in os.environ:
    redirect(Path(os.environ["BUG_HUNTER_ORIGINAL"]), Path(os.environ["BUG_HUNTER_COPY"]))
