"""Time redaction in CPU seconds: a large diff of real source, many short texts, hostile lines."""

import argparse
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

from bug_hunter.redaction import redact_diff, redact_many

MEGABYTE = 1_000_000
SOURCE_SUFFIXES = {".py", ".js", ".ts", ".go", ".rs", ".java", ".yml", ".toml", ".md"}
HOSTILE_UNITS = (
    *(b"a", b"password", b"password=", b'password="', b'token="x",', b"key:[", b"://a:", b"curl "),
    *(b"eyJ", b"eyJaaaaaaaaaaaaaaaa-", b"--BEGIN PRIVATE " + b"KEY--", b"\x1b[m", b"data:\n"),
    *(b"password:\n", b"Zq8/" * 16 + b"\n", b"diff --git a b\n", b"--- a\n", b"a.b(c,d);"),
)
FIRST_CALL = """
import re, time, typing, bug_hunter.core
started = time.process_time()
from bug_hunter.redaction import redact_text
redact_text("The loop skips the last order, so the token count is wrong")
print(time.process_time() - started)
"""


def file_diffs(projects: list[Path]) -> Iterator[bytes]:
    for path in sorted(path for root in projects for path in root.rglob("*")):
        if path.suffix in SOURCE_SUFFIXES and path.is_file():
            lines = path.read_bytes().splitlines()
            header = f"diff --git a/{path} b/{path}\n--- /dev/null\n+++ b/{path}\n"
            hunk = f"@@ -0,0 +1,{len(lines)} @@\n"
            yield (header + hunk).encode() + b"".join(b"+%s\n" % line for line in lines)


def large_diff(projects: list[Path], size: int) -> bytes:
    diff = bytearray()
    for part in cycle(file_diffs(projects)):
        diff += part
        if len(diff) >= size:
            break
    return bytes(diff)


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+", type=Path, help="source for the large diff")
    parser.add_argument("--megabytes", type=int, default=50)
    args = parser.parse_args()

    first = float(subprocess.check_output([sys.executable, "-c", FIRST_CALL]))
    print(f"import and first call: {first * 1000:.1f} ms")
    texts = [f"The loop in handler_{n} skips the last order of each batch" for n in range(30_000)]
    print(f"30,000 distinct short texts: {seconds(partial(redact_many, texts)):.3f} s")
    diff = large_diff(args.projects, args.megabytes * MEGABYTE)
    print(f"{len(diff) / MEGABYTE:.0f} MB diff: {seconds(partial(redact_diff, diff)):.2f} s")
    tracemalloc.start()
    redact_diff(diff)
    print(f"  memory beyond the input: {tracemalloc.get_traced_memory()[1] / MEGABYTE:.0f} MB")
    tracemalloc.stop()
    for unit in HOSTILE_UNITS:
        inputs = (unit * (size // len(unit)) for size in (MEGABYTE // 4, MEGABYTE))
        quarter, whole = (seconds(partial(redact_diff, data)) for data in inputs)
        print(f"{unit[:24]!r} repeated: {quarter:.2f} s for 0.25 MB, {whole:.2f} s for 1 MB")


if __name__ == "__main__":
    main()
