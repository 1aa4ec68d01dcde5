"""Print the table of letter pairs in `redaction/randomness.py`, from Python's standard library.

The table in use was made with the Python version below. Another one may change a few digits.
"""

import math
import re
import sysconfig
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from string import ascii_lowercase

PYTHON_VERSION = (3, 11, 7)
MOST_BITS = 9  # so that each entry is one digit
ROWS_PER_LINE = 3


def surprise_table() -> list[str]:
    """For each letter, the bits of surprise at each letter that may follow it in a word."""
    words: Counter[str] = Counter()
    for module in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        words.update(re.findall(r"[a-z]{4,}", module.read_text("utf-8", errors="replace")))
    weights: defaultdict[tuple[str, str], float] = defaultdict(lambda: 1.0)  # none is impossible
    for word, count in words.items():
        for pair in pairwise(word):
            weights[pair] += math.sqrt(count)  # or `self` and `return` would outweigh all else
    rows = []
    for first in ascii_lowercase:
        row = [weights[first, second] for second in ascii_lowercase]
        bits = (round(math.log2(sum(row) / weight)) for weight in row)
        rows.append("".join(str(min(MOST_BITS, each)) for each in bits))
    return rows


def main() -> None:
    rows = surprise_table()
    for start in range(0, len(rows), ROWS_PER_LINE):
        print("   ", *rows[start : start + ROWS_PER_LINE])


if __name__ == "__main__":
    main()
