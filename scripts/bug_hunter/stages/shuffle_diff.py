"""Write a diff in several orders, one for each review pass. Redact it first.

A reviewer attends most to what it reads first. Every order still applies with `git apply`, and
gives the same tree.

example:
  shuffle_diff.py redacted.diff --passes 4 -o shuffled_passes.json
"""

import hashlib
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from random import Random

from bug_hunter.change.diff import Diff, FileDiff, Hunk
from bug_hunter.change.passes import Pass
from bug_hunter.stages.arguments import (
    add_passes,
)
from bug_hunter.stages.review import Review

_SEED_BITS = 31
_LARGEST_DRIFT = 8  # lines; longer searches for repeats would buy little more shuffling
_TRIES_FOR_A_NEW_ORDER = 8


def configure(parser: ArgumentParser) -> None:
    add_passes(parser)
    parser.add_argument("--seed", type=int, metavar="N", help="default: a hash of the diff")


def run(redacted: bytes, review: Review, *, seed: int | None = None) -> list[Pass]:
    return shuffle_diff(review.parsed(redacted), passes=review.options.passes, seed=seed)


def shuffle_diff(diff: Diff, *, passes: int = 4, seed: int | None = None) -> list[Pass]:
    if seed is None:
        seed = int.from_bytes(hashlib.sha256(diff.data).digest()[:8])
    seeds = Random(seed)
    files = [*diff.files[:-1], *map(_with_final_newline, diff.files[-1:])]
    groups = [list(_interchangeable(file.hunks)) for file in files]
    bound = _bound_to_their_order(files)
    result: list[Pass] = []
    used: list[list[int]] = []
    for pass_id in range(1, passes + 1):
        for _ in range(_TRIES_FOR_A_NEW_ORDER):
            random = Random(pass_seed := seeds.getrandbits(_SEED_BITS))
            if (order := _file_order(len(files), bound, random)) not in used:
                break
        used.append(order)
        shuffled = [files[i]._replace(hunks=_shuffled(groups[i], random)) for i in order]
        result.append(Pass(pass_id, pass_seed, diff.preamble, shuffled))
    return result


def _with_final_newline(file: FileDiff) -> FileDiff:
    """The diff's last line may end up in the middle."""
    last = [chunk for chunk in file.chunks() if chunk][-1]
    if last[-1] == ord("\n"):
        return file
    if file.hunks and last is file.hunks[-1].raw:
        closed = file.hunks[-1]._replace(raw=memoryview(bytes(last) + b"\n"))
        return file._replace(hunks=[*file.hunks[:-1], closed])
    return file._replace(tail=memoryview(bytes(file.tail) + b"\n"))


def _bound_to_their_order(files: list[FileDiff]) -> set[int]:
    """Blocks that share a path (a type change, a patch series) build on one another."""
    uses = Counter(path for file in files for path in {file.path, file.old_path})
    return {i for i, file in enumerate(files) if max(uses[file.path], uses[file.old_path]) > 1}


def _file_order(count: int, bound: set[int], random: Random) -> list[int]:
    in_turn = iter(sorted(bound))
    return [next(in_turn) if i in bound else i for i in random.sample(range(count), count)]


def _shuffled(groups: list[list[Hunk]], random: Random) -> list[Hunk]:
    hunks: list[Hunk] = []
    draw = random.random  # sorting by it is several times faster than `sample` on short lists
    for group in groups:
        hunks += sorted(group, key=lambda _: draw()) if len(group) > 1 else group
    return hunks


def _interchangeable(hunks: list[Hunk]) -> Iterator[list[Hunk]]:
    """Runs of hunks that apply in any order.

    git looks for a hunk where the hunks above it would have put it, and takes the nearest match.
    A hunk applied before those has drifted from there, and could land on similar lines.
    """
    group: list[Hunk] = []
    drift = 0
    for hunk in hunks:
        if drift and not _is_nearest_match(hunk, drift):
            yield group
            group, drift = [], 0
        group.append(hunk)
        drift += abs(hunk.new_count - hunk.old_count)
    yield group


def _is_nearest_match(hunk: Hunk, drift: int) -> bool:
    """A nearer match would overlap the right one, so the hunk's old lines would repeat."""
    if drift > _LARGEST_DRIFT or 2 * drift >= hunk.old_count:
        return False
    _, first, rest = bytes(hunk.raw).split(b"\n", 2)
    if not first.startswith(b"+") and first[1:].strip() not in rest:
        return True
    body = [first, *rest.split(b"\n")[:-1]]
    old = [line[1:].strip() for line in body if not line or line[0] not in b"+\\"]
    if old[0] not in old[1:]:
        return True
    return all(old[shift:] != old[:-shift] for shift in range(1, 2 * drift + 1))
