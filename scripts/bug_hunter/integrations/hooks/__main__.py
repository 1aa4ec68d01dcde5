"""The hook: an event on standard input, and JSON on standard output."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).resolve().parents[3]))  # it is run with -I -S
    from bug_hunter.integrations.hooks.responding import respond

    print(json.dumps(respond(sys.stdin.buffer.read())))
