"""Runs a module or script in a project's own interpreter, and writes down who called whom.

usage: python graph_tracer.py OUTPUT MODULE_OR_SCRIPT [ARGUMENTS]
"""

import json
import runpy
import sys
import threading
from pathlib import Path
from types import FrameType

ROOT = f"{Path.cwd()}/"
calls: set[tuple[str, int, str, int, bool]] = set()


def is_own(frame: FrameType) -> bool:
    name = frame.f_code.co_filename
    return name.startswith(ROOT) and "site-packages" not in name


def on_event(frame: FrameType, event: str, _: object) -> None:
    if event != "call" or not is_own(frame):
        return
    caller = frame.f_back
    while caller and not is_own(caller):
        caller = caller.f_back
    if caller:
        source, target = caller.f_code, frame.f_code
        places = source.co_filename, source.co_firstlineno, target.co_filename
        calls.add((*places, target.co_firstlineno, caller is frame.f_back))


def main() -> None:
    output, sys.argv = Path(sys.argv[1]), sys.argv[2:]
    is_script = sys.argv[0].endswith(".py")
    sys.path.insert(0, str(Path(sys.argv[0]).resolve().parent) if is_script else ROOT)
    threading.setprofile(on_event)
    sys.setprofile(on_event)
    try:
        (runpy.run_path if is_script else runpy.run_module)(sys.argv[0], run_name="__main__")
    finally:
        sys.setprofile(None)
        skip = len(ROOT)
        rows = [((a[skip:], m), (b[skip:], n), direct) for a, m, b, n, direct in list(calls)]
        output.write_text(json.dumps(rows), encoding="utf-8")


if __name__ == "__main__":
    main()
