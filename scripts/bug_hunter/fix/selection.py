"""Which issues a batch holds."""

import csv
import re
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path

from bug_hunter.core.artifacts import parse_json
from bug_hunter.core.errors import InputError
from bug_hunter.core.files import read_text
from bug_hunter.fix.names import checked_id
from bug_hunter.fix.origins import source_config
from bug_hunter.fix.project import Project
from bug_hunter.fix.sources import search_issues
from bug_hunter.fix.sources.issue import field_columns
from bug_hunter.reviewers.models.options import Shard

MAX_ISSUES = 10_000
_COMMENT = re.compile(r"(?:^|\s)#(?!\d+\b).*")  # `#12` is an issue
_SEPARATOR = re.compile(r"[,;\t](?![^\[]*\])")  # not among a test's parameters
_ROWS_ABOVE_HEADING = 10


def ids_in(text: str) -> list[str]:
    """One to a line or separated by commas, as people type and export them."""
    cells = (
        cell for line in text.splitlines() for cell in _SEPARATOR.split(_COMMENT.sub("", line))
    )
    return list(filter(None, (cell.strip().strip('"') for cell in cells)))


def ids_in_file(path: Path) -> list[str]:
    text = read_text(path)
    if text.lstrip().startswith("["):
        return [str(each) for each in parse_json(text, str(path))]
    lines = [line for line in text.splitlines() if not line.startswith("```")]
    column = _column_of_ids(lines)
    return ids_in("\n".join(lines)) if column is None else column


def _column_of_ids(lines: Sequence[str]) -> list[str] | None:
    """Of a table with a heading such as `Issue key`. Its other columns are not ids."""
    for start, line in enumerate(lines[:_ROWS_ABOVE_HEADING]):
        delimiter = max(",;\t", key=line.count)
        if at := field_columns(next(csv.reader([line], delimiter=delimiter)), {}).get("issue_id"):
            if delimiter not in line:
                return ids_in("\n".join(lines[start + 1 :]))
            rows = csv.reader(lines[start + 1 :], delimiter=delimiter)
            return [row[at[0]] for row in rows if row[at[0] :] and row[at[0]].strip()]
    return None


def select(
    project: Project, named: Iterable[str], query: str | None = None, shard: Shard | None = None
) -> list[str]:
    found = [] if query is None else search_issues(query, source_config(project))
    ids = list(dict.fromkeys(map(checked_id, [*named, *found])))
    if not ids:
        raise InputError("no issue was named" if query is None else "no issue matches the query")
    if len(ids) > MAX_ISSUES:
        raise InputError(f"{len(ids):,} issues are over the limit of {MAX_ISSUES:,} in a batch")
    return _share(ids, shard, is_searched=bool(found)) if shard else ids


def _share(ids: Sequence[str], shard: Shard, *, is_searched: bool) -> list[str]:
    """A list is dealt out evenly. Each shard's search may find others, so there the id decides."""
    places = {
        issue_id: int.from_bytes(sha256(issue_id.encode()).digest()) if is_searched else place
        for place, issue_id in enumerate(sorted(ids))
    }
    return [each for each in ids if places[each] % shard.total == shard.number - 1]
