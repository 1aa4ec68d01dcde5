"""CPU time to merge and vote on generated findings, in ordinary and in hostile shapes."""

import argparse
import random
import time
from collections.abc import Callable

from bug_hunter.core.contracts import PERSONAS, Finding
from bug_hunter.stages.semantic_bucket import semantic_bucket
from bug_hunter.stages.weighted_vote import weighted_vote

FILES = 500
_BUGS = (
    "`{0}` may be None when {1} returns early, so reading its fields crashes the {2} request",
    "The loop over {0} stops one short, and {1} never sees the last {2} in the batch",
    "{1} builds a SQL query from {0} without escaping it, which allows injection by any {2}",
    "The lock on {0} is released before {1} has finished, so two threads can update one {2}",
    "{1} reads {0} from the database once for each {2}; fetch them in one query",
)
_NOUNS = ("order", "user", "cache", "token", "session", "invoice", "queue", "page", "file", "row")


def describe(chance: random.Random) -> str:
    first, second, third = chance.sample(_NOUNS, 3)
    names = f"{first}_{chance.randrange(300)}", f"load_{second}_{chance.randrange(300)}()"
    return chance.choice(_BUGS).format(*names, third)


def finding(chance: random.Random, file: str, line: int, text: str, agent: str = "") -> Finding:
    persona = chance.choice(PERSONAS)
    return {
        "file": file,
        "line": line,
        "type": persona.remit[0],
        "severity": chance.choice(("critical", "major", "minor")),
        "description": text,
        "confidence": round(chance.uniform(0.3, 1), 2),
        "agent": agent or persona.name,
    }


Shape = Callable[[random.Random, int], Finding]
SHAPES: dict[str, Shape] = {
    "spread over 500 files": lambda c, n: finding(
        c, f"src/m{n % FILES}.py", c.randint(1, 400), describe(c)
    ),
    "500 files, four reports a bug": lambda c, n: finding(
        c,
        f"src/m{n // 4 % FILES}.py",
        n // (4 * FILES) * 20 + c.randint(1, 3),
        f"{describe(random.Random(n // 4))} ({c.choice(_NOUNS)} path)",
    ),
    "500 files, all within 20 lines": lambda c, n: finding(
        c, f"src/m{n % FILES}.py", c.randint(1, 20), describe(c)
    ),
    "a hundred on each line": lambda c, n: finding(c, f"src/m{n // 100}.py", 1, describe(c)),
    "one line, one text": lambda c, _: finding(c, "a.py", 1, _BUGS[0]),
    "one line, all different": lambda c, _: finding(c, "a.py", 1, describe(c)),
    "one line, a reviewer each": lambda c, n: finding(c, "a.py", 1, describe(c), f"r{n}"),
    "one line, one text, a reviewer each": lambda c, n: finding(c, "a.py", 1, _BUGS[0], f"r{n}"),
    "every line of one file": lambda c, n: finding(c, "a.py", n + 1, describe(c)),
    "every 1000th text of 5 MB": lambda c, n: finding(
        c, "a.py", n * 5 + 1, describe(c) + "x" * (0 if n % 1000 else 5_000_000)
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--findings", type=int, default=10_000)
    count = parser.parse_args().findings
    for seed, (name, shape) in enumerate(SHAPES.items()):
        chance = random.Random(seed)
        findings = [shape(chance, number) for number in range(count)]
        start = time.process_time()
        buckets = semantic_bucket({"findings": findings})
        merged = time.process_time()
        weighted_vote(buckets)
        voted = time.process_time()
        times = f"merge {merged - start:.2f} s, vote {voted - merged:.2f} s"
        print(f"{name:38}{times}, {len(buckets['buckets']):,} buckets")


if __name__ == "__main__":
    main()
