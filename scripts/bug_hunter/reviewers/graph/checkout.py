"""The files around a change."""

from pathlib import Path
from typing import NamedTuple

from bug_hunter.core import git
from bug_hunter.graph.facts import digest
from bug_hunter.graph.languages import language_of
from bug_hunter.graph.project import load_records
from bug_hunter.graph.records import Records, facts_of, record_of


class Checkout(NamedTuple):
    root: Path
    records: Records
    texts: dict[str, bytes]  # where they differ from the files on disk


def load_checkout(root: Path, *, staged: bool, commit: str | None = None) -> Checkout:
    """With `staged`, as it will be committed: a caller that is mended but not staged is broken.

    With `commit`, as that has it, whatever is checked out.
    """
    records = load_records(root)
    if not staged:
        return Checkout(root, records, {})
    if commit:
        tracked = git.paths(root, "ls-tree", "-r", "--name-only", "-z", commit)
        edited = git.paths(root, "diff-index", "--name-only", "-z", commit, "--")
    else:
        tracked = git.paths(root, "ls-files", "-z")
        edited = git.paths(root, "ls-files", "-z", "--modified")
    prefix = f"{commit or ':0'}:"
    blobs = git.read_blobs(root, (prefix + path for path in edited if language_of(path)))
    texts = {name.removeprefix(prefix): text for name, text in blobs.items()}
    records = {path: records[path] for path in tracked if path in records}
    records |= {path: record_of(facts_of(path, text), digest(text)) for path, text in texts.items()}
    return Checkout(root, records, texts)
