"""`shuffled_passes.json`, written as a stream: it is the diff several times over."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from bug_hunter.change.diff import Diff, FileDiff, parse_diff
from bug_hunter.core import json_text, schemas
from bug_hunter.core.artifacts import SCHEMA_VERSION, check_version
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import open_output, read_text, source_name

STRATEGY = "deterministic_file_and_hunk_shuffle"
_CHUNKS_A_WRITE = 256


class Pass(NamedTuple):
    pass_id: int
    seed: int
    preamble: memoryview
    files: list[FileDiff]

    def chunks(self) -> Iterator[memoryview]:
        return chain([self.preamble], chain.from_iterable(map(FileDiff.chunks, self.files)))

    def diff(self) -> Diff:
        return Diff(b"".join(self.chunks()), self.preamble, self.files)


def save_passes(target: Path | None, passes: list[Pass]) -> None:
    # By identity: every pass holds the same chunks.
    escaped = {id(chunk): _escape(chunk) for chunk in passes[0].chunks()}
    head = {
        "schema_version": SCHEMA_VERSION,
        "strategy": STRATEGY,
        "original_block_count": len(passes[0].files),
    }
    with open_output(target) as stream:
        stream.write(_left_open(head, "passes") + b"[")
        for each in passes:
            fields = {
                "pass_id": each.pass_id,
                "seed": each.seed,
                "file_order": [file.path for file in each.files],
                "block_count": len(each.files),
            }
            stream.write(b"\n" + _left_open(fields, "diff") + b'"')
            pieces = map(escaped.__getitem__, map(id, each.chunks()))
            while batch := list(islice(pieces, _CHUNKS_A_WRITE)):
                stream.write(b"".join(batch))
            stream.write(b'"}' if each is passes[-1] else b'"},')
        stream.write(b"\n]}\n")


def _left_open(fields: object, last_key: str) -> bytes:
    return f'{json.dumps(fields)[:-1]}, "{last_key}": '.encode()


def _escape(chunk: memoryview) -> bytes:
    text = str(chunk, "utf-8", "surrogateescape")
    # Only the standard library's JSON carries the lone surrogates that stand for stray bytes.
    return (json_text.dumps(text) if text.isascii() else json.dumps(text).encode())[1:-1]


def load_passes(source: Path | None) -> list[Pass]:
    name = source_name(source)
    try:
        artifact = json.loads(read_text(source))
        check_version(artifact, name)
        schemas.require(artifact, "passes", name)
        texts = [each["diff"].encode(errors="surrogateescape") for each in artifact["passes"]]
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name} is not valid JSON: {error}", remedy="It should be shuffle_diff.py's output."
        ) from error
    diffs = (parse_diff(text, name) for text in texts)
    return [
        Pass(each["pass_id"], each["seed"], diff.preamble, diff.files)
        for each, diff in zip(artifact["passes"], diffs, strict=True)
    ]
