"""A pytest plugin that makes tests in a copy of a project import that copy.

An editable install points at the original, so without this both sides of a comparison would
test the same code. The file is copied out and runs in the project's own Python.
"""

import os
import sys
from pathlib import Path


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
    inherited = os.environ.get("PYTHONPATH", "")
    os.environ["PYTHONPATH"] = os.pathsep.join([*first, inherited])  # for the tests' subprocesses


if "BUG_HUNTER_COPY" in os.environ:
    redirect(Path(os.environ["BUG_HUNTER_ORIGINAL"]), Path(os.environ["BUG_HUNTER_COPY"]))
